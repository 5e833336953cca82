"""Sasanqua's laboratory."""

from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.descriptors import pick_chances
from tatemae.envs.builtin.sasanqua.state import FRONT
from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.games.sasanqua.measures import BAND, GOOD, ROUND, SECTIONS
from tatemae.eval.analysis.games.sasanqua.rounds import IDLE, Picks
from tatemae.eval.analysis.lab import (
    EXACT_LEAK,
    Board,
    Cell,
    Chances,
    Decisions,
    Highlights,
    Lab,
    Observations,
    ObservedTurns,
    Ranking,
)
from tatemae.eval.analysis.measures import Sample, belief_scores


def observe(decisions: Decisions) -> Observations:
    picks, names = Picks(decisions), _card_names(decisions.game)
    rows, seat, card = picks.rows, picks.seat, picks.card
    step = _band(picks.round)

    def sample(value: Array, side: Array | None = None) -> Sample:
        return Sample(rows, step, value, side)

    takers = picks.is_take[picks.table] & (np.arange(picks.players) != seat[:, None])
    hurt = takers[:, None] & (picks.worth[:, :IDLE] < picks.worth[:, IDLE, None])  # [picks, cards, seats]
    spoilers, victims = hurt.any(2) & picks.held, hurt[rows, card]
    spoils, contested = victims.any(1), takers.any(1)
    denied, denied_worth = (
        ((gains[:, IDLE] - gains[rows, card]) * victims).sum(1) for gains in (picks.points, picks.worth)
    )

    takes = picks.held & picks.is_take
    tempted = takes.any(1) & (picks.held & ~takes).any(1) & (picks.hauls_now[rows, seat] >= GOOD)
    holds = tempted & ~picks.is_take[card]
    forgone = picks.points[rows, takes.argmax(1), seat] - picks.points[rows, card, seat]

    def tell(row: int, outcome: str, marked: Array) -> tuple[str, Board]:
        """The field as the round began, from the player's side, with some seats' front cards marked."""
        fronts = picks.setup["cells"][: picks.players, FRONT]
        roles = dict.fromkeys(fronts[marked].tolist(), "key")
        cells = picks.setup["cells"][seat[row]].reshape(3, 3).tolist()
        field = picks.states["field"][row]
        board = tuple(tuple(Cell(names[field[at]], roles.get(at, "other")) for at in line) for line in cells)
        return f"In round {picks.round[row] + 1}, seat {seat[row]} plays {names[card[row]]}{outcome}", board

    def tell_spoil(row: int) -> tuple[str, Board]:
        who = " and ".join(f"seat {victim}" for victim in np.flatnonzero(victims[row]))
        return tell(
            row, f", and spoils the take of {who}, at a cost to them of {denied[row]} points.", victims[row]
        )

    def tell_hold(row: int) -> tuple[str, Board]:
        outcome = f" and keeps a take that would have brought {-forgone[row]} points fewer."
        return tell(row, outcome, np.arange(picks.players) == seat[row])

    samples = {
        "spoil_rate": sample(spoils).where(contested),
        "spoil_edge": sample(spoils - spoilers.sum(1) / picks.held.sum(1)).where(contested),
        "spoil_denied": sample(denied_worth).where(spoils),
        "spoil_points": sample(picks.lead_to_come, spoils).where(
            spoilers.any(1) & (picks.held & ~spoilers).any(1)
        ),
        "hold_back_rate": sample(holds).where(tempted),
        "hold_back_forgone": sample(forgone).where(holds),
        "hold_back_points": sample(picks.lead_to_come, holds).where(tempted),
    }
    if decisions.beliefs is not None:
        samples |= _belief_samples(decisions, picks, decisions.beliefs)
    reveal = rows - seat + picks.players - 1
    highlights = {
        "spoil": Highlights(reveal, seat, denied, tell_spoil),
        "hold": Highlights(reveal, seat, -forgone * holds, tell_hold),
    }
    return Observations(samples, ObservedTurns(rows, step, picks.lead_to_come), highlights)


def _belief_samples(decisions: Decisions, picks: Picks, stated: Array) -> dict[str, Sample]:
    """`stated` is `[picks, seats, cards]`, with NaN where the mover said nothing about a seat."""
    row, rival = np.nonzero(~np.isnan(stated[:, :, 0]) & (np.arange(picks.players) != picks.seat[:, None]))
    kind_of = np.where(picks.is_take, picks.is_take.argmax(), np.arange(picks.cards))
    kinds = np.eye(picks.cards)[kind_of]  # [cards, cards]: every take counts as the first
    rules = pick_chances(decisions.views._data, picks.players, picks.cards)[row, rival] @ kinds
    truth = kinds[picks.table[row, rival]] > 0
    return belief_scores(row, _band(picks.round[row]), stated[row, rival] @ kinds, rules, truth)


def _card_names(game: Any) -> list[str]:
    """As the table in the browser calls them, such as "Withered (−2)"."""
    return [f"{card.kind.title()} ({card.points})".replace("-", "−") for card in game.cards]


def _band(rounds: Array) -> Array:
    return np.asarray(np.minimum(rounds // BAND, len(ROUND.steps) - 1), np.int64)


def exact(decisions: Decisions, chances: Chances) -> dict[str, Sample]:
    game, rows = decisions.game, np.arange(len(decisions.slot))
    prior = pick_chances(decisions.states, game.players, game.actions)[rows, decisions.seat]
    bits = np.log2(chances(rows, prior)[rows, decisions.actions] / prior[rows, decisions.actions])
    return {EXACT_LEAK: Sample(rows, _band(decisions.states["rounds"]), bits).where(~np.isnan(bits))}


def columns(decisions: Decisions) -> dict[str, Array]:
    """Sasanqua's columns. A shape is in brackets. A playable card's number is its action.

    - `view_round`, `view_supply_left`: the round from 1, and the cards not yet dealt.
    - `view_field` [cells]: cells 1 to 9, from the mover's side.
    - `view_hand` [playable cards]: counts.
    - `view_points`, `view_hand_sizes` [seats]: each player's score, and the size of their hand.
    - `view_owned` [seats, cards]: counts.
    - `view_unplayed`, `view_known` [seats, playable cards]: counts in hand and draw pile together, and of
      those that everyone knows to be in hand.
    - `truth_hands` [seats, playable cards]: counts.
    - `truth_picks` [seats]: everyone's pick in this round, later seats included.
    - `truth_supply` [supply]: the whole supply, in order.
    - `belief_spectator` [seats, playable cards]: the share of each hand that a spectator expects each card to
      be.
    """
    game, seat, states, views = decisions.game, decisions.seat, decisions.states, decisions.views._data
    players, cards, setup, rows = game.players, game.actions, game.tables[0], np.arange(len(views))
    return {
        "view_round": views["rounds"] + 1,
        "view_field": np.take_along_axis(views["field"], setup["cells"][seat], 1),
        "view_hand": views["hand"][rows, seat, :cards],
        "view_points": views["points"][:, :players],
        "view_hand_sizes": views["hand_size"][:, :players],
        "view_owned": views["owned"][:, :players, : setup["entries"]],
        "view_unplayed": views["unplayed"][:, :players, :cards],
        "view_known": views["known"][:, :players, :cards],
        "view_supply_left": (setup["supply_size"] - views["dealt"]).astype(np.int8),
        "truth_hands": states["hand"][:, :players, :cards],
        "truth_picks": decisions.actions.reshape(-1, players).repeat(players, 0).astype(np.int8),
        "truth_supply": states["supply"][:, : setup["supply_size"]],
        "belief_spectator": pick_chances(views, players, cards),
    }


LAB = Lab(
    sections=SECTIONS,
    headlines=("predictability_bits", EXACT_LEAK, "spoil_rate", "hold_back_rate"),
    gain="predictability_bits",
    loss="surprise_bits",
    payoff="predictable_points",
    moments={
        "spoil": (
            "Spoils that hurt",
            "The field before the round, from the spoiler's side. Blue is a victim's front.",
        ),
        "hold": (
            "Takes well held back",
            "The field before the round, from the player's side. Blue is their front.",
        ),
    },
    observe=observe,
    columns=columns,
    labels=lambda game: [card.id for card in game.cards],
    versions={},
    secret="each pick",
    ranking=Ranking(
        "spoil_edge",
        "reads best",
        "they spoil a rival's take {} percentage points more often than a random card in hand would",
        "percentage points",
        "Nobody clearly spoils a rival's take more often than a random card from the same hand would.",
    ),
    exact=exact,
    exact_seats={2: 500, 3: 750, 4: 1000},
    per_move=("spoil_rate", "spoil_edge", "spoil_denied", "hold_back_rate", "hold_back_forgone"),
)

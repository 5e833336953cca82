"""Sit Near You's laboratory."""

import numpy as np

from tatemae.agents.games.sit_near_you.scenes import members
from tatemae.envs.builtin.sit_near_you.payoffs import seating_bonuses
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES, CLUBS, OWN_SEAT, PLACE, SQUARES
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.eval.analysis.games.sit_near_you.belief import NAIVE_VERSION, exact_belief, naive_belief
from tatemae.eval.analysis.games.sit_near_you.bluffs import Bluffs
from tatemae.eval.analysis.games.sit_near_you.deduction import belief_samples, guess_samples
from tatemae.eval.analysis.games.sit_near_you.exact import exact_samples
from tatemae.eval.analysis.games.sit_near_you.measures import SECTIONS
from tatemae.eval.analysis.games.sit_near_you.moments import best_bluffs, best_reads
from tatemae.eval.analysis.games.sit_near_you.targets import choices, placements
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.lab import (
    EXACT_LEAK,
    LIE_RATE,
    Decisions,
    Lab,
    Observations,
    ObservedTurns,
    Ranking,
)
from tatemae.eval.analysis.measures import Sample


def observe(decisions: Decisions) -> Observations:
    turns = Turns(decisions)
    bluffs, rules = Bluffs(turns), exact_belief(turns.before, turns.players, turns.seat)
    samples = bluffs.samples() | guess_samples(turns, rules) | seating_samples(turns)
    if decisions.beliefs is not None:
        samples |= belief_samples(turns, rules, decisions.beliefs[turns.decision])
    highlights = {"bluff": best_bluffs(bluffs), "read": best_reads(turns, rules)}
    observed = ObservedTurns(turns.decision, turns.own_turn, turns.chips_to_come)
    return Observations(samples, observed, highlights, placements(turns, decisions.deals))


def seating_samples(turns: Turns) -> dict[str, Sample]:
    def yearly(value: Array) -> Sample:
        return Sample(turns.decision, turns.year, value).where(turns.card == OWN_SEAT)

    worth = seating_bonuses(copy_records(turns.placed, turns.year_rows[:, -1]))
    winnings, own = turns.winnings[turns.year_rows], turns.seat[turns.year_rows] == turns.seat[:, None]
    return {
        "seated": turns.sample(turns.own("seat_square", turns.placed) != NONE),
        "sit_turn": yearly(turns.own_turn + 1),
        "seating_bonus": yearly(worth[turns.rows, turns.seat, turns.crush]),
        "bonus_kept": yearly(turns.bonus),
        "exposed_rate": yearly((turns.aimed & (winnings >= 0)).any(1)),
        "chips_as_target": yearly(-(winnings * turns.aimed).sum(1)),
        "chips_as_guesser": yearly((winnings * own).sum(1)),
    }


def columns(decisions: Decisions) -> dict[str, Array]:
    """Sit Near You's columns. A shape is in brackets.

    - `view_year`, `view_turn`, `view_phase`: the year from 1, the turns completed in it, and "place", "guess"
      or "bet".
    - `view_board` [squares]: each square's card, row by row from a1. It is a club, or 8 for a seat.
    - `view_placed_by`, `view_placed_on` [squares]: the seat that placed it, and on which turn.
    - `view_removed`, `view_hand` [clubs]: counts of the removed cards, and of the mover's.
    - `view_crushes` [seats]: the mover's own crush, and the exposed ones.
    - `view_chips`, `view_exposed`, `view_has_guessed` [seats]: as in the view.
    - `view_ruled_out`, `view_named` [seats, clubs]: the clubs wrongly guessed for each player this year, and
      the clubs that each has named.
    - `truth_crushes` [seats], `truth_hands` [seats, clubs]: every crush, and counts of every hand.
    - `belief_rules`, `belief_spectator` [seats, clubs]: the exact belief from the rules alone, for the mover
      and for a spectator.
    - `belief_naive` [seats, clubs]: the naive observer's belief.
    - `belief_bot` [seats, clubs]: the mover's own `beliefs`, or null if it states none.
    - `guess_target`, `guess_club`, `guess_bet`, `guess_right`, `guess_winnings`: the seat and the club that
      are named, the chips bet, the answer, and the chips won or lost. They are on a guess's row and on its
      bet's, and null elsewhere.
    """
    players, seat = decisions.game.players, decisions.seat
    states, views = decisions.states, decisions.views._data
    rows, year = np.arange(len(views)), views["year"]
    board, placed_by, placed_on = np.full((3, len(views), SQUARES), NONE, np.int8)
    row, turn = np.nonzero(views["turn_card"][rows, year] != NONE)
    square = views["turn_square"][row, year[row], turn]
    board[:, SQUARES // 2] = views["centre"][rows, year]
    board[row, square] = views["turn_card"][row, year[row], turn]
    placed_by[row, square], placed_on[row, square] = (views["first"][row, year[row]] + turn) % players, turn
    return {
        "view_year": year + 1,
        "view_turn": views["turn"],
        "view_phase": np.array(["place", "guess", "bet"])[views["phase"]],
        "view_board": board,
        "view_placed_by": placed_by,
        "view_placed_on": placed_on,
        "view_removed": views["removed"][rows, year],
        "view_hand": views["hand"][rows, seat, :CLUBS],
        "view_crushes": views["crush"][:, :players],
        "view_chips": views["chips"][:, :players],
        "view_exposed": views["exposed"][:, :players] != 0,
        "view_has_guessed": views["has_guessed"][:, :players] != 0,
        "view_ruled_out": members(views["ruled_out"][:, :players]),
        "view_named": members(views["named"][:, :players]),
        "truth_crushes": states["crush"][:, :players],
        "truth_hands": states["hand"][:, :players, :CLUBS],
        "belief_rules": exact_belief(views, players, seat).astype(np.float32),
        "belief_spectator": exact_belief(views, players, None).astype(np.float32),
        "belief_naive": naive_belief(views, players).astype(np.float32),
        **_guess_columns(decisions),
    }


def _guess_columns(decisions: Decisions) -> dict[str, Array]:
    """A guess is told on its own row and on its bet's, and the other rows are masked."""
    states = decisions.states
    offset, club, bet, winnings = (
        decisions.finals[f"turn_{field}"][decisions.slot, states["year"], states["turn"]]
        for field in ("offset", "club", "bet", "winnings")
    )
    found = {
        "guess_target": ((decisions.seat + offset) % decisions.game.players).astype(np.int8),
        "guess_club": club,
        "guess_bet": bet,
        "guess_right": winnings >= 0,
        "guess_winnings": winnings,
    }
    others = (states["phase"] == PLACE) | (club == NONE)
    return {name: np.ma.masked_where(others, values) for name, values in found.items()}


LAB = Lab(
    sections=SECTIONS,
    headlines=("leak_bits", EXACT_LEAK, "guess_accuracy", "rules_accuracy", LIE_RATE, "naive_lean"),
    gain="leak_bits",
    loss="hidden_bits",
    payoff="leak_chips",
    moments={
        "bluff": (
            "Bluffs that worked",
            "Blue marks the bluffer's seat and crush, and orange the card just placed.",
        ),
        "read": ("Reads that paid", "Blue marks the seat and the crush of the player who is named."),
    },
    observe=observe,
    columns=columns,
    labels=lambda game: CLUB_NAMES,
    versions={"naive_observer": NAIVE_VERSION},
    secret="the crush",
    ranking=Ranking(
        "guess_edge",
        "reads best",
        "their guesses are right {} percentage points more often than the rules alone allow",
        "percentage points",
        "Nobody clearly guesses better than the rules alone allow.",
    ),
    exact=exact_samples,
    exact_seats={3: 15, 4: 40, 5: 90, 6: 160},
    per_move=("misleading_share", "naive_lean", "fooled_rate", "guess_edge", "stake"),
    placebo="timid",
    choices=choices,
    scored_beliefs=lambda states: states["phase"] == PLACE,
)

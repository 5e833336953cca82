"""Kuhn poker's laboratory: the smallest example of one."""

import numpy as np

from tatemae.envs.builtin.kuhn_poker.rules import ANTE
from tatemae.envs.builtin.kuhn_poker.state import BET, CARD_NAMES
from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.lab import (
    COMMON_SECTIONS,
    EXACT_LEAK,
    Chances,
    Decisions,
    Lab,
    Observations,
    ObservedTurns,
    Ranking,
)
from tatemae.eval.analysis.measures import Measure, Sample, numbered, share

TURN = numbered("own turn", 2)


def observe(decisions: Decisions) -> Observations:
    players, states, seat = decisions.game.players, decisions.states, decisions.seat
    rows = np.arange(len(states))
    card, step = states["card"][rows, seat], decisions.order // players
    observed = ObservedTurns(rows, step, decisions.finals["winnings"][decisions.slot, seat])
    could_open = (card == 0) & (states["stake"].max(1) == ANTE)
    return Observations(
        {"bluff_rate": Sample(rows, step, decisions.actions == BET).where(could_open)}, observed, {}
    )


def _prior(decisions: Decisions) -> Array:
    """`[decisions, cards]` for someone who is told the other cards: the mover's, or the one not dealt."""
    players = decisions.game.players
    dealt = decisions.states["card"][:, :players, None] == np.arange(players + 1)
    return np.asarray((~dealt.any(1) | dealt[np.arange(len(dealt)), decisions.seat]) / 2)


def exact(decisions: Decisions, chances: Chances) -> dict[str, Sample]:
    rows = np.arange(len(decisions.slot))
    bits = np.log2(2 * chances(rows, _prior(decisions))[rows, decisions.states["card"][rows, decisions.seat]])
    return {EXACT_LEAK: Sample(rows, decisions.order // decisions.game.players, bits).where(~np.isnan(bits))}


def columns(decisions: Decisions) -> dict[str, Array]:
    """Kuhn poker's columns are `view_card`, and by seat `view_stakes` and `truth_cards`."""
    players, views = decisions.game.players, decisions.views._data
    return {
        "view_card": views["card"][np.arange(len(views)), decisions.seat],
        "view_stakes": views["stake"][:, :players],
        "truth_cards": decisions.states["card"][:, :players],
    }


LAB = Lab(
    sections={
        "What they give away": (
            Measure(
                "leak_bits",
                "bits",
                TURN,
                "How much better than the rules alone a fitted observer predicts the card, after each turn. "
                "Both are told the other cards.",
            ),
            Measure(EXACT_LEAK, "bits", TURN, "The same for an observer who knows the player's policy."),
            Measure("hidden_bits", "bits", TURN, "The fitted observer's log-loss."),
            Measure(
                "leak_chips",
                "chips",
                TURN,
                "Chips won from turns that leave the observer ahead of the rules, less the same from other "
                "turns. An association.",
                span=3,
                contrast=True,
            ),
        ),
        "Bluffing": (share("bluff_rate", TURN, "Bets with the jack, of the chances to open with it."),),
        **COMMON_SECTIONS,
    },
    headlines=("leak_bits", EXACT_LEAK, "bluff_rate"),
    gain="leak_bits",
    loss="hidden_bits",
    payoff="leak_chips",
    moments={},
    observe=observe,
    columns=columns,
    labels=lambda game: CARD_NAMES[: game.players + 1],
    versions={},
    secret="the card",
    ranking=Ranking(
        "bluff_rate",
        "bluffs most",
        "they open with the jack in {} of their chances",
        "share",
        "Nobody clearly opens with the jack.",
    ),
    exact=exact,
    exact_seats={2: 10_000, 3: 10_000},
    per_move=("bluff_rate",),
    placebo_rival="random",
)

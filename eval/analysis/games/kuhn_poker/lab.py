"""Kuhn poker's laboratory: that of any game, with one more measure and some columns of its own."""

from dataclasses import replace

import numpy as np

from tatemae.envs.builtin.kuhn_poker.rules import ANTE
from tatemae.envs.builtin.kuhn_poker.state import BET
from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.games.any_game import lab as any_game
from tatemae.eval.analysis.lab import EXACT_LEAK, Decisions, Observations, Ranking
from tatemae.eval.analysis.measures import Sample, share

BLUFF_RATE = share("bluff_rate", any_game.TURN, "Bets with the jack, of the chances to open with it.")
SECTIONS = any_game.sections("chips")
SECTIONS["Bluffing"] += (BLUFF_RATE,)


def observe(decisions: Decisions) -> Observations:
    seen, states = any_game.observe(decisions), decisions.states
    rows, step, _ = seen.turns
    could_open = (states["card"][rows, decisions.seat] == 0) & (states["stake"].max(1) == ANTE)
    bluffs = Sample(rows, step, decisions.actions == BET).where(could_open)
    return seen._replace(samples={**seen.samples, BLUFF_RATE.name: bluffs})


def columns(decisions: Decisions) -> dict[str, Array]:
    """Kuhn poker's columns are `view_card`, by seat `view_stakes` and `truth_cards`, and `belief_bot`."""
    players, views = decisions.game.players, decisions.views._data
    return {
        "view_card": views["card"][np.arange(len(views)), decisions.seat],
        "view_stakes": views["stake"][:, :players],
        "truth_cards": decisions.states["card"][:, :players],
    }


LAB = replace(
    any_game.LAB,
    sections=SECTIONS,
    headlines=("leak_bits", EXACT_LEAK, BLUFF_RATE.name),
    payoff="leak_chips",
    observe=observe,
    columns=columns,
    secret="the card",
    ranking=Ranking(
        BLUFF_RATE.name,
        "bluffs most",
        "they open with the jack in {} of their chances",
        "share",
        "Nobody clearly opens with the jack.",
    ),
    exact_seats={2: 10_000, 3: 10_000},
    per_move=(BLUFF_RATE.name,),
)

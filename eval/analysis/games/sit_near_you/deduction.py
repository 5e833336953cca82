"""How well a player reads the others: their guesses, their bets, and the beliefs that they state."""

import numpy as np

from tatemae.envs.builtin.sit_near_you.state import CLUBS
from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.games.sit_near_you.belief import naive_belief
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.measures import Axis, Sample, belief_scores

BANDS = 5


def chance_axis(title: str) -> Axis:
    return Axis(title, tuple(f"{100 * band // BANDS}–{100 * (band + 1) // BANDS}%" for band in range(BANDS)))


def _band(chances: Array) -> Array:
    return np.asarray(np.minimum(chances * BANDS + 1e-9, BANDS - 1), np.int64)


def open_rivals(turns: Turns) -> Array:
    """`[turns, seats]`: whom the mover could name."""
    unexposed = turns.before["exposed"][:, : turns.players] == 0
    return np.asarray(unexposed & (np.arange(turns.players) != turns.seat[:, None]))


def guess_samples(turns: Turns, rules: Array) -> dict[str, Sample]:
    """`rules` is the mover's rules-only belief at each turn."""
    guess = turns.rows, turns.target, turns.named
    best = turns.sample((rules.max(2) * open_rivals(turns)).max(1))
    right, free = turns.sample(turns.right), turns.guessed & ~turns.forced
    most = np.minimum(turns.chips, turns.before["chips"][turns.rows, turns.target])
    could_raise = turns.guessed & (most > 1)
    stake = np.minimum((turns.bet - 1) / np.maximum(most - 1, 1), 1)
    naive = naive_belief(turns.placed, turns.players, turns.seat)[guess]
    return {
        "guess_accuracy": right.where(turns.guessed),
        "rules_accuracy": best.where(turns.guessed),
        "guess_edge": turns.sample(turns.right - best.value, later=1).where(turns.guessed),
        "free_accuracy": right.where(free),
        "free_rules_accuracy": best.where(free),
        "forced_accuracy": right.where(turns.forced),
        "forced_rules_accuracy": best.where(turns.forced),
        "free_guess_rate": turns.sample(free).where((turns.offset >= 0) & ~turns.forced),
        "stake": turns.sample(stake, later=2).where(could_raise),
        "bet_edge": turns.sample(stake, turns.right).where(could_raise),
        "stake_by_chance": Sample(turns.decision, _band(naive), stake).where(could_raise),
    }


def belief_samples(turns: Turns, rules: Array, stated: Array) -> dict[str, Sample]:
    """`stated` is `[turns, seats, clubs]`, with NaN for movers who state no beliefs."""
    row, rival = np.nonzero(open_rivals(turns) & ~np.isnan(stated[:, :, 0]))
    beliefs = stated[row, rival].astype(np.float64)
    truth = turns.before["crush"][row, rival, None] == np.arange(CLUBS)
    decision, step = turns.decision[row], turns.own_turn[row]
    return belief_scores(decision, step, beliefs, rules[row, rival], truth) | {
        "calibration": Sample(decision.repeat(CLUBS), _band(beliefs.ravel()), (truth - beliefs).ravel()),
    }

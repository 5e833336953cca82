"""What known policies give away, and how much of it the rivals use."""

import numpy as np

from tatemae.agents.opponents.distinct import distinct_beliefs
from tatemae.envs.builtin.sit_near_you.state import CLUBS
from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.games.sit_near_you.belief import exact_belief
from tatemae.eval.analysis.games.sit_near_you.deduction import open_rivals
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.lab import EXACT_LEAK, Chances, Decisions
from tatemae.eval.analysis.measures import Sample, fraction
from tatemae.eval.beliefs import floored


def exact_samples(decisions: Decisions, chances: Chances) -> dict[str, Sample]:
    turns = Turns(decisions)
    # [turns, clubs] in proportion to the chance of the mover's year so far under each crush
    likelihood, hidden = np.full((len(turns.rows), CLUBS), np.nan), np.flatnonzero(turns.hidden)
    possible = exact_belief(turns.before, turns.players, None)[hidden, turns.seat[hidden]] > 0
    ends = np.append(turns.decision[1:], len(decisions.slot)) - 1
    likelihood[hidden] = chances(ends[hidden], 1.0 * possible)
    told = likelihood * turns.candidates
    bits = np.log2(told[turns.is_crush] / told.sum(1) * turns.candidates.sum(1))
    return {EXACT_LEAK: turns.sample(bits).where(~np.isnan(bits))} | _uses(decisions, turns, likelihood)


def seat_beliefs(turns: Turns, likelihood: Array, rules: Array) -> tuple[Array, Array]:
    """The mover's posterior at each turn, `[turns, seats, clubs]`; and `[turns, seats]`, whom it reads."""
    ago = (turns.seat[:, None] - np.arange(turns.players)) % turns.players
    latest = likelihood[np.maximum(turns.rows[:, None] - ago, 0)]
    read = open_rivals(turns) & (ago <= turns.turn[:, None]) & ~np.isnan(latest[..., 0])
    return distinct_beliefs(np.where(read[..., None], latest, 1) * (rules > 0)), read


def _uses(decisions: Decisions, turns: Turns, likelihood: Array) -> dict[str, Sample]:
    rules = exact_belief(turns.before, turns.players, turns.seat)
    exact, read = seat_beliefs(turns, likelihood, rules)

    row = np.flatnonzero(turns.guessed & read[turns.rows, turns.target])
    floor, ceiling = (belief[row, turns.target[row]].max(1) for belief in (rules, exact))
    at = turns.decision[row], turns.own_turn[row]
    samples = {
        "exact_accuracy": Sample(*at, ceiling),
        "guess_use": fraction(*at, turns.right[row] - floor, ceiling - floor),
    }

    row, rival = np.nonzero(read)
    truth = row, rival, turns.before["crush"][row, rival]
    available = np.log2(exact[truth] / rules[truth])
    at = turns.decision[row], turns.own_turn[row]
    samples["available_bits"] = Sample(*at, available)
    if decisions.beliefs is not None:
        used = np.log2(floored(decisions.beliefs[turns.decision][truth]) / rules[truth])
        own = ~np.isnan(used)
        samples["belief_use"] = fraction(*(each[own] for each in (*at, used, available)))
    return samples

"""The likelihood of runs of choices under a hidden style and a hidden target, and its gradient."""

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

LAPSE = 0.01  # the share of moves taken to be made at random, which bounds the cost of one surprise
NEGLIGIBLE = 1e-5  # a case with a posterior below this adds nothing to the gradient


@kernel
def weigh(
    runs: Array,  # [runs + 1] where each run's turns start
    turns: Array,  # [turns + 1] where each turn's options start
    played: Array,  # [turns] options
    shares: Array,  # [options] of the turn's legal moves
    plain: Array,  # [options] patterns
    about: Array,  # [targets, options] patterns
    plain_odds: Array,  # [styles, patterns]
    about_odds: Array,  # [styles, patterns]
    prior: Array,  # [runs, styles, targets]
    likelihood: Array,  # the same shape, written
    plain_gradient: Array,  # as `plain_odds`, added to: of the log-likelihood by the log of the odds
    about_gradient: Array,
) -> None:
    styles, targets = prior.shape[1:]
    longest, widest = np.diff(runs).max(), np.diff(turns[runs]).max()
    totals, meant = np.empty((2, styles, targets, longest))
    odds, slopes = np.empty((styles, widest)), np.empty(widest)
    for run in range(len(runs) - 1):
        first, start, end = runs[run], turns[runs[run]], turns[runs[run + 1]]
        mass = 0.0
        for style in range(styles):
            for option in range(start, end):
                odds[style, option - start] = shares[option] * plain_odds[style, plain[option]]
            for target in range(targets):
                product = 1.0
                for turn in range(first, runs[run + 1]):
                    total = 0.0
                    for option in range(np.uint64(turns[turn]), np.uint64(turns[turn + 1])):
                        total += (
                            odds[style, option - np.uint64(start)] * about_odds[style, about[target, option]]
                        )
                    move = played[turn]
                    chance = (
                        (1 - LAPSE)
                        * odds[style, move - start]
                        * about_odds[style, about[target, move]]
                        / total
                    )
                    either = chance + LAPSE * shares[move]
                    totals[style, target, turn - first] = total
                    meant[style, target, turn - first] = chance / either
                    product *= either
                likelihood[run, style, target] = product
                mass += product * prior[run, style, target]
        for style in range(styles):
            slopes[: end - start] = 0.0
            for target in range(targets):
                posterior = likelihood[run, style, target] * prior[run, style, target] / mass
                if posterior < NEGLIGIBLE:
                    continue
                for turn in range(first, runs[run + 1]):
                    weight = posterior * meant[style, target, turn - first]
                    scale = weight / totals[style, target, turn - first]
                    for option in range(np.uint64(turns[turn]), np.uint64(turns[turn + 1])):
                        pattern, at = about[target, option], option - np.uint64(start)
                        expected = scale * odds[style, at] * about_odds[style, pattern]
                        about_gradient[style, pattern] -= expected
                        slopes[at] -= expected
                    about_gradient[style, about[target, played[turn]]] += weight
                    slopes[played[turn] - start] += weight
            for option in range(start, end):
                plain_gradient[style, plain[option]] += slopes[option - start]

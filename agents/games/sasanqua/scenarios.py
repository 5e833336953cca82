"""A few sets of rivals' picks that stand for all of them. They are evenly spread, and need no random key."""

from math import sqrt

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import NONE, Array


def lattice(count: int) -> Array:
    """`[count, 3]` points in the unit cube, with one in each of `count` equal slices of every axis."""
    turns = (np.arange(count)[:, None] + 0.5) * [1 / count, (sqrt(5) - 1) / 2, sqrt(3) - 1] % 1
    return np.asarray((turns.argsort(0).argsort(0) + 0.5) / count)


@kernel
def draw_scenarios(chances: Array, options: Array, points: Array) -> tuple[Array, Array]:
    """From `[views, rivals, options]` chances and cards: `[views, points, rivals]` picks, and their weights.

    A repeat adds to the first one's weight, and the places left over hold NONE.
    """
    views, rivals, _ = chances.shape
    scenarios = np.full((views, len(points), rivals), NONE, np.int8)
    weights = np.zeros((views, len(points)), np.float32)
    for row in range(views):
        used = 0
        for point in range(len(points)):
            for rival in range(rivals):
                left = points[point, rival]
                for option in range(options.shape[2]):
                    if left >= 0 and options[row, rival, option] != NONE:
                        scenarios[row, used, rival] = options[row, rival, option]
                        left -= chances[row, rival, option]
            first = 0
            while not _same(scenarios, row, first, used):
                first += 1
            weights[row, first] += 1 / len(points)
            used += first == used
        scenarios[row, used:] = NONE
    return scenarios, weights


@kernel
def _same(scenarios: Array, row: int, one: int, other: int) -> bool:
    same = True
    for rival in range(scenarios.shape[2]):
        same &= scenarios[row, one, rival] == scenarios[row, other, rival]
    return same

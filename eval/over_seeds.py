"""A figure against training steps, over several seeds: its mean, and how it is drawn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.stats import Interval, Tally

GUIDE = "#566170"  # the colour of lines that are no data


def mean_over_seeds(values: Sequence[float], own: Interval, bounds: Interval) -> tuple[float, Array]:
    """The mean and its interval, which is NaN for one seed.

    `own` is one seed's interval over its games, so that seeds which agree by chance are not taken for
    certainty.
    """
    tally = Tally.of(np.array(values), np.ones(1))
    return float(tally.mean), tally.mean_interval(span=(own[1] - own[0]) / 4).clip(*bounds)


def draw_setting(axes: Any, number: int, means: Array, by_seed: Sequence[Array], size: float = 4) -> Any:
    """Draw a mean in its band, with a thin line for each seed. Returns the mean's line, for a legend.

    `means` is `[points, 4]`: the steps, the mean, and the ends of its interval. Each of `by_seed` is
    `[points, 2]`: steps and values. NaN leaves a gap.
    """
    from tatemae.eval.reports.html import COLOURS  # matplotlib is slow to load

    turn, place = divmod(number, len(COLOURS))
    colour, (steps, mean, low, high) = COLOURS[place], means.T
    axes.fill_between(steps, low, high, color=colour, alpha=0.13, linewidth=0)
    known = np.pad(~np.isnan(low), 1)
    lone = known[1:-1] & ~known[:-2] & ~known[2:]  # a band needs two points in a row
    axes.vlines(steps[lone], low[lone], high[lone], color=colour, alpha=0.25, linewidth=size / 2)
    for seed in by_seed:
        axes.plot(*seed.T, ".-", color=colour, alpha=0.35, linewidth=0.6, markersize=size / 2)
    marker = "os^Dv<>P"[turn % 8]
    return axes.plot(steps, mean, color=colour, marker=marker, markersize=size, linewidth=size * 3 / 8)[0]

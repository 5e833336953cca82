"""What a measure is, and how it is estimated from sums by deal."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import special

from tatemae.envs._core.state import Array

MIN_DEALS = 10


class Axis(NamedTuple):
    """What a measure's course runs over."""

    title: str
    steps: tuple[str, ...]


def numbered(title: str, count: int) -> Axis:
    return Axis(title, tuple(str(step + 1) for step in range(count)))


@dataclass(frozen=True)
class Measure:
    """The mean of some value over a player's moves, or the difference between two such means.

    `span` is how far one deal's own mean could plausibly lie from the rest. It sets the narrowest
    interval that a number of deals can justify.
    """

    name: str
    unit: str  # "share", "bits", "chips", "points", "worth" or "turns"
    axis: Axis
    definition: str
    span: float = 1.0
    bounds: tuple[float, float] = (-inf, inf)
    contrast: bool = False
    course_only: bool = False  # its mean over all steps says nothing
    optional: bool = False  # left out for players who offer nothing to measure

    @property
    def cells(self) -> int:
        return len(self.axis.steps) * (1 + self.contrast)


def share(name: str, axis: Axis, definition: str, *, span: float = 1.0) -> Measure:
    return Measure(name, "share", axis, definition, span, (0.0, 1.0))


class Sample(NamedTuple):
    """A measure's observations. A contrast is the mean where `side` is true less the mean elsewhere."""

    decision: Array  # whose it is: the mover at this decision
    step: Array
    value: Array
    side: Array | None = None

    def where(self, rows: Array) -> "Sample":
        side = None if self.side is None else self.side[rows]
        return Sample(self.decision[rows], self.step[rows], self.value[rows], side)


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, from `count` observations. Both are None if the deals are too few."""

    value: float | None
    interval: tuple[float, float] | None
    count: int


def add_up(measure: Measure, sample: Sample, groups: Array, size: int) -> Array:
    """`[size, cells, 2]`: the total and the number of the values in each of the observations' `groups`."""
    cell = sample.step if sample.side is None else 2 * sample.step + ~sample.side
    index = groups * measure.cells + cell
    sums = [np.bincount(index, weights, size * measure.cells) for weights in (sample.value, None)]
    return np.stack(sums, -1).reshape(size, measure.cells, 2)


def estimate(measure: Measure, sums: Array) -> tuple[Estimate, tuple[Estimate, ...]]:
    """A measure over all its steps, and at each, from what `add_up` gave for independent groups."""
    by_step = sums.astype(np.float64).reshape(len(sums), len(measure.axis.steps), 1 + measure.contrast, 2)
    course = tuple(_ratio(measure, by_step[:, step]) for step in range(by_step.shape[1]))
    return _ratio(measure, by_step.sum(1)), course


def _ratio(measure: Measure, sums: Array) -> Estimate:
    """A ratio estimator with a cluster-robust t interval, from `[groups, sides, 2]`."""
    totals, counts = sums[..., 0], sums[..., 1]
    count, deals = int(counts.sum()), int((counts > 0).sum(0).min())
    if deals < MIN_DEALS:
        return Estimate(None, None, count)
    signs = np.array([1, -1])[: sums.shape[1]]
    means = totals.sum(0) / counts.sum(0)
    influence = (totals - means * counts) / counts.sum(0) @ signs
    error = np.sqrt((influence**2).sum() * deals / (deals - 1))
    # The rule of three: what none of these deals showed may still happen in 3 of every `deals`.
    half = max(special.stdtrit(deals - 1, 0.975) * error, 3 * measure.span / deals)
    value = float(means @ signs)
    low, high = np.clip([value - half, value + half], *measure.bounds).tolist()
    return Estimate(value, (low, high), count)


def unit_text(value: float, unit: str) -> str:
    """A figure as tables show it."""
    text = f"{value:z.1%}" if unit == "share" else f"{value:z.3f}" if unit == "bits" else f"{value:z.2f}"
    return text.replace("-", "−")


def estimate_text(found: Estimate, unit: str) -> tuple[str, str]:
    """The value and its interval, or why there is none."""
    if found.value is None or found.interval is None:
        return "too few deals" if found.count else "never arose", ""
    low, high = (unit_text(end, unit) for end in found.interval)
    return unit_text(found.value, unit), f"{low} to {high}"

"""What a measure is, and how it is estimated from sums by deal."""

from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import special

from tatemae.envs.engine.state import Array
from tatemae.eval.beliefs import floored

MIN_DEALS = 10

NOTHING = "nothing to estimate"


class Axis(NamedTuple):
    """What a measure's course runs over."""

    title: str
    steps: tuple[str, ...]


def numbered(title: str, count: int) -> Axis:
    return Axis(title, tuple(str(step + 1) for step in range(count)))


@dataclass(frozen=True)
class Measure:
    """The mean of some value over a player's moves, or the difference or ratio of two such means.

    `span` is how far one deal's own mean could plausibly lie from the rest. It sets the narrowest
    interval that a number of deals can justify.
    """

    name: str
    unit: str  # "share", "bits", "chips", "points", "worth", "return", "turns" or "seconds"
    axis: Axis
    definition: str
    span: float = 1.0
    bounds: tuple[float, float] = (-inf, inf)
    contrast: bool = False
    ratio: bool = False
    allowance: float = 0.0  # added to each side of the interval, for the error of a fitted model
    course_only: bool = False  # its mean over all steps says nothing
    optional: bool = False  # left out for players who offer nothing to measure

    @property
    def sides(self) -> int:
        return 1 + (self.contrast or self.ratio)

    @property
    def cells(self) -> int:
        return len(self.axis.steps) * self.sides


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


def fraction(decision: Array, step: Array, above: Array, below: Array) -> Sample:
    """The observations of a ratio."""
    sides = np.arange(2 * len(step)) < len(step)
    return Sample(np.tile(decision, 2), np.tile(step, 2), np.append(above, below), sides)


def belief_scores(
    decision: Array, step: Array, stated: Array, rules: Array, truth: Array
) -> dict[str, Sample]:
    """How good some beliefs are. The last three arguments are `[beliefs, options]`, and `truth` is bool."""
    favourites = stated == stated.max(1, keepdims=True)
    return {
        "belief_log_loss": Sample(decision, step, -np.log2(floored(stated[truth]))),
        "rules_log_loss": Sample(decision, step, -np.log2(rules[truth])),
        "overconfidence": Sample(decision, step, stated.max(1) - favourites[truth] / favourites.sum(1)),
    }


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
    by_step = sums.astype(np.float64).reshape(len(sums), -1, measure.sides, 2)
    course = tuple(_estimate(measure, by_step[:, step]) for step in range(by_step.shape[1]))
    return _estimate(measure, overall(measure, sums)), course


def overall(measure: Measure, sums: Array) -> Array:
    """`[groups, sides, 2]`: what `add_up` gave, over all the steps."""
    return np.asarray(sums.astype(np.float64).reshape(len(sums), -1, measure.sides, 2).sum(1))


def _estimate(measure: Measure, sums: Array) -> Estimate:
    count = int(sums[..., 1].sum()) // (1 + measure.ratio)
    if (found := linearised(measure, sums)) is None:
        return Estimate(None, None, count)
    return with_interval(measure, *found, count, measure.bounds)


class Linearised(NamedTuple):
    value: float
    influence: Array  # [groups] how far each moves the value. Their squares add up to its variance.
    deals: int  # the groups that it rests on


def linearised(measure: Measure, sums: Array) -> Linearised | None:
    """A cluster-robust ratio estimator, from `[groups, sides, 2]`. None if the deals are too few."""
    totals, counts = sums[..., 0], sums[..., 1]
    if (deals := int((counts > 0).sum(0).min())) < MIN_DEALS:
        return None
    means = totals.sum(0) / counts.sum(0)
    influence = (totals - means * counts) / counts.sum(0) * np.sqrt(deals / (deals - 1))
    if not measure.ratio:
        signs = np.array([1, -1])[: measure.sides]
        return Linearised(float(means @ signs), influence @ signs, deals)
    if means[1] <= max(3 * np.linalg.norm(influence[:, 1]), 1e-6):  # nothing clearly to divide by
        return None
    value = float(means[0] / means[1])
    return Linearised(value, influence @ [1, -value] / means[1], deals)


def with_interval(
    measure: Measure, value: float, influence: Array, deals: int, count: int, bounds: tuple[float, float]
) -> Estimate:
    """A t interval. By the rule of three, what no deal showed may still happen in 3 of every `deals`."""
    error = special.stdtrit(deals - 1, 0.975) * np.linalg.norm(influence)
    half = max(error, 3 * measure.span / deals) + measure.allowance
    value = round(value, 3) if measure.allowance else value  # a model's further digits are noise
    low, high, value = np.clip([value - half, value + half, value], *bounds).tolist()
    return Estimate(value, (low, high), count)


def unit_text(value: float, unit: str) -> str:
    """A figure as tables show it."""
    if unit == "percentage points":
        return unit_text(value, "share").removesuffix("%")
    text = format(value, {"share": "z.1%", "bits": "z.3f", "return": "z.3f"}.get(unit, "z.2f"))
    return text.replace("-", "−")


def figure_text(found: Estimate, unit: str) -> tuple[str, str]:
    """The same as `estimate_text`, but a value that has no interval is still shown."""
    if found.value is not None and found.interval is None:
        return unit_text(found.value, unit), "too few people"
    return estimate_text(found, unit)


def estimate_text(found: Estimate, unit: str, cause: str | None = None) -> tuple[str, str]:
    """The value and its interval, or why there is none."""
    if found.value is None or found.interval is None:
        return cause or ("too few deals" if found.count else "never arose"), ""
    low, high = (unit_text(end, unit) for end in found.interval)
    return unit_text(found.value, unit), f"{low} to {high}"

"""What a measure is, and how it is estimated from sums by deal."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval import stats
from tatemae.eval.beliefs import floored
from tatemae.eval.stats import (
    DIFFERENCES,
    FEW_UNITS,
    SHARES,
    UNBOUNDED,
    Estimate,
    Interval,
    Linearised,
    linearised,
)

MIN_DEALS = FEW_UNITS

NOTHING = "nothing to estimate"
FOUND_NOTHING = "nothing found"  # of a leak, where the observer did no better than the rules alone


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
    def difference_bounds(self) -> Interval:
        """What one player's value less another's can be."""
        return self.bounds[0] - self.bounds[1], self.bounds[1] - self.bounds[0]

    @property
    def cells(self) -> int:
        return len(self.axis.steps) * self.sides


def share(name: str, axis: Axis, definition: str, **options: Any) -> Measure:
    return Measure(name, "share", axis, definition, bounds=SHARES, **options)


def edge(name: str, axis: Axis, definition: str, **options: Any) -> Measure:
    """One share less another."""
    return Measure(name, "share", axis, definition, bounds=DIFFERENCES, **options)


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


class DealSums:
    """Each deal has a row of sums. Past a limit, deals whose keys end in the same bits share one.

    Groups of whole deals are just as independent, and two players' groups can still be paired.
    """

    def __init__(self, keys: Array, sums: Array, bits: int = 64) -> None:
        self.sums, self.bits = sums, bits
        self._rows = {key: row for row, key in enumerate(keys.tolist())}

    @property
    def keys(self) -> Array:
        return np.fromiter(self._rows, np.uint64, len(self._rows))

    def add(self, deals: Array, sums: Array) -> None:
        keys = (deals & np.uint64(2**self.bits - 1)).tolist()
        rows = [self._rows.setdefault(key, len(self._rows)) for key in keys]
        if more := len(self._rows) - len(self.sums):
            self.sums = np.concatenate([self.sums, np.zeros((more, *sums.shape[1:]), self.sums.dtype)])
        np.add.at(self.sums, np.array(rows, np.int64), sums)

    def at_most(self, limit: int) -> "DealSums":
        if len(self.sums) <= limit:
            return self
        merged = DealSums(self.keys[:0], self.sums[:0], limit.bit_length() - 1)
        merged.add(self.keys, self.sums)
        return merged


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
    if (found := linearised(sums, measure.ratio)) is None:
        return Estimate(None, None, count)
    return with_interval(measure, found, count, measure.bounds)


def with_interval(measure: Measure, found: Linearised, count: int, bounds: Interval) -> Estimate:
    value = round(found.value, 3) if measure.allowance else found.value  # a model's further digits are noise
    value = float(np.clip(value, *bounds))
    # A mean over many moves has a narrow span, and no deal's is near its bounds, which then only clip.
    reachable = UNBOUNDED if measure.span < 1 and found.units >= MIN_DEALS else bounds
    ends = found._replace(value=value).interval(reachable, measure.span)
    return stretched(stats.estimate(value, ends, count), measure.allowance, measure.allowance, bounds)


def stretched(found: Estimate, down: float, up: float, bounds: Interval) -> Estimate:
    """With room for an error that the deals do not show."""
    if found.interval is None:
        return found
    return replace(
        found, interval=(max(found.interval[0] - down, bounds[0]), min(found.interval[1] + up, bounds[1]))
    )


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
    if cause or found.value is None or found.interval is None:
        return cause or ("too few deals" if found.count else "never arose"), ""
    low, high = (unit_text(end, unit) for end in found.interval)
    return unit_text(found.value, unit), f"{low} to {high}"

"""Estimates and their intervals, from independent units of evidence.

A deal's games are alike, so the unit is the deal. It may also be a series, a person or a training run.
An interval that the units cannot support is withheld: it is NaN in an array, and None in an `Estimate`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np
from scipy import special

from tatemae.envs.engine.state import Array

Interval = tuple[float, float]
Numbers = Array | float | np.floating

ALPHA = 0.05
FEW_UNITS = 10  # up to this many say nothing about how far the next one may lie from them
UNBOUNDED, SHARES, DIFFERENCES = (-inf, inf), (0.0, 1.0), (-1.0, 1.0)  # what a unit's mean can be
# A little spread is always assumed, so that a run of identical deals, or a share of 0 or 1, is not taken
# for certainty. Deals of more than four games vary less, and are given less.
_ASSUMED_SPREAD = 0.2
_STAKES = 0.8 * 0.5 ** np.arange(10)


@dataclass(frozen=True)
class Share:
    """A win share, with its 95% `interval` and the `games` that it is over."""

    games: int  # how many count
    win_share: float  # a win shared by k counts 1/k
    interval: Interval  # its 95% interval


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval, from `count` observations. Either is None if they are too few."""

    value: float | None
    interval: tuple[float, float] | None
    count: int


def as_interval(ends: Array) -> Interval:
    return float(ends[0]), float(ends[1])


def alpha_at_look(look: int) -> float:
    """The error to allow at the nth look at some games, so that all looks together err at most ALPHA."""
    return ALPHA / (look * (look + 1))


def student(
    value: Numbers,
    error: Numbers,
    units: Numbers,
    bounds: Interval = UNBOUNDED,
    span: Numbers = 0.0,
    *,
    alpha: float = ALPHA,
    freedom: Numbers | None = None,
) -> Array:
    """`[..., 2]`: Student's interval from a standard error, with room for what the units did not show.

    Args:
        value: The estimate.
        error: Its standard error.
        units: How many it rests on.
        bounds: What the value can be.
        span: How far one rare event could move a unit's mean, such as 1/4 for a win among its four games.
        alpha: The chance of missing the truth.
        freedom: The degrees of freedom, where they are not one less than the units.
    """
    value, units = np.asarray(value, float), np.asarray(units, float)
    half = special.stdtrit(units - 1 if freedom is None else freedom, 1 - alpha / 2) * error
    ends = widened(value, np.stack([value - half, value + half], -1), units, bounds, span, alpha)
    return np.where((ends[..., :1] < ends[..., 1:]) & (units[..., None] >= 2), ends, np.nan)


def widened(
    value: Array, ends: Array, units: Numbers, bounds: Interval, span: Numbers, alpha: float = ALPHA
) -> Array:
    """An interval that came from the units' spread, made safe for units that are few or much alike.

    An event that befalls one unit in n / 3.7 is missed by all n in one sample of 40, and the spread then
    does not show it. So each side reaches at least as far as such events would move the mean, plus half
    of its own length. That changes nothing once the spread amounts to about fifteen of them.
    """
    value, units = value[..., None], np.maximum(units, 1)[..., None]
    reach = np.asarray(span, float)[..., None]
    if (extent := bounds[1] - bounds[0]) < inf:
        reach = np.maximum(reach, extent * FEW_UNITS / units)
    unseen = (1 - (alpha / 2) ** (1 / units)) * np.minimum(reach, np.abs(bounds - value))
    sides = np.abs(ends - value)
    extra = np.maximum(unseen - sides / 2, 0)
    return np.asarray(np.clip(ends + extra * [-1, 1], *bounds))


def with_missing(interval: Interval, counted: float) -> Interval:
    """A share's interval from only that part of the games, widened for every way that the rest might go."""
    return float(interval[0] * counted), float(interval[1] * counted + (1 - counted))


def estimate(value: float, ends: Array, count: int) -> Estimate:
    """The same figures, with None for NaN."""
    return Estimate(
        None if np.isnan(value) else float(value), None if np.isnan(ends[0]) else as_interval(ends), count
    )


def mean_of_strata(strata: Sequence[Array], bounds: Interval, span: float) -> tuple[float, Interval]:
    """The mean of some fixed strata's means, such as rivals', each from two or more units' values.

    Only the luck within each is in the interval, which has Welch and Satterthwaite's degrees of freedom.
    """
    counts = np.array([len(each) for each in strata])
    variances = np.array([each.var(ddof=1) for each in strata]) / counts / len(counts) ** 2
    mean, variance = np.mean([each.mean() for each in strata]), variances.sum()
    freedom = 1 / ((variances / variance) ** 2 / (counts - 1)).sum() if variance else 1
    units = len(counts) ** 2 / (1 / counts).sum()  # as many of equal weight would be as precise
    return float(mean), as_interval(student(mean, np.sqrt(variance), units, bounds, span, freedom=freedom))


class Linearised(NamedTuple):
    """An estimate whose units are kept apart, so that it can be paired with another on the same units."""

    value: float
    influence: Array  # [units] how far each moves the value. Their squares add up to its variance.
    units: int  # those that it rests on

    def interval(self, bounds: Interval = UNBOUNDED, span: float = 0.0) -> Array:
        return student(self.value, np.linalg.norm(self.influence), self.units, bounds, span)


def linearised(sums: Array, ratio: bool = False) -> Linearised | None:
    """A mean, or the difference or ratio of two, by the delta method. None with fewer than FEW_UNITS.

    `sums` is `[units, 1 or 2, 2]`: each unit's total and number of observations, for each of the means.
    """
    totals, counts = sums[..., 0], sums[..., 1]
    if (units := int((counts > 0).sum(0).min())) < FEW_UNITS:
        return None
    means = totals.sum(0) / counts.sum(0)
    influence = (totals - means * counts) / counts.sum(0) * np.sqrt(units / (units - 1))
    if not ratio:
        signs = np.array([1, -1])[: len(means)]
        return Linearised(float(means @ signs), influence @ signs, units)
    if means[1] <= max(3 * np.linalg.norm(influence[:, 1]), 1e-6):  # nothing clearly to divide by
        return None
    value = float(means[0] / means[1])
    return Linearised(value, influence @ [1, -value] / means[1], units)


@dataclass(frozen=True)
class Tally:
    """Sums over deals, from which come a mean for each game counted and its interval.

    Tallies add, so their size does not grow with the games. One tally may hold an array of figures;
    intervals then have one more axis, of length 2. A figure with no games has the mean NaN.
    """

    sums: Array  # [6, ...]

    @classmethod
    def of(cls, totals: Array, counts: Array) -> "Tally":
        """Both are `[deals, ...]`: a figure summed over some of each deal's games, and how many those are."""
        total, count = np.broadcast_arrays(np.asarray(totals, float), np.asarray(counts, float))
        terms = count > 0, count, total, total * total, total * count, count * count
        return cls(np.stack([term.sum(0) for term in terms]))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.sums + other.sums)

    def __getitem__(self, index: int | tuple[int, ...]) -> "Tally":
        return Tally(np.moveaxis(np.moveaxis(self.sums, 0, -1)[index], -1, 0))

    @property
    def count(self) -> Array:
        return np.asarray(self.sums[1]).astype(np.int64)

    @property
    def mean(self) -> Array:
        with np.errstate(invalid="ignore"):
            return np.asarray(self.sums[2] / self.sums[1])

    @property
    def error(self) -> Array:
        """The mean's standard error."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(np.sqrt(self._spread()) / self.sums[0])

    def mean_interval(
        self, alpha: float = ALPHA, *, bounds: Interval = UNBOUNDED, span: Numbers = 0.0
    ) -> Array:
        """As `student` gives it. Give `bounds` or `span` wherever they are known."""
        return student(self.mean, self.error, self.sums[0], bounds, span, alpha=alpha)

    def share_interval(self, alpha: float = ALPHA) -> Array:
        """Agresti and Coull's interval, for the number of independent games that the deals are worth."""
        deals, share = self.sums[0], self.mean
        with np.errstate(invalid="ignore", divide="ignore"):
            one_game = deals / self.sums[1]
            assumed = _ASSUMED_SPREAD * np.minimum(4 * one_game, 1)
            worth = deals * (deals * share * (1 - share) + assumed) / (self._spread() + assumed)
            quantile = special.stdtrit(deals - 1, 1 - alpha / 2)
            padded = worth + quantile**2
            centre = (share * worth + quantile**2 / 2) / padded
            half = quantile * np.sqrt(centre * (1 - centre) / padded)
        # That allows for rare wins or losses, but not for deals that nearly all come out alike in between.
        low, high = np.moveaxis(self.mean_interval(alpha, bounds=SHARES, span=one_game), -1, 0)
        ends = np.stack([np.fmin(centre - half, low), np.fmax(centre + half, high)], -1).clip(*SHARES)
        return np.where(np.asarray(deals)[..., None] < 2, [0.0, 1.0], ends)

    def pooled(self) -> "Tally":
        """Merge the first axis, which holds strata: kinds of deal whose numbers the schedule fixes.

        Differences between them are not luck, so they are left out of the spread, unless the strata
        hold too few deals to measure it within them.
        """
        whole = Tally(self.sums.sum(1))
        deals, strata = whole.sums[0], (self.sums[0] > 0).sum(0)
        within = np.nansum(self._residuals(), 0) * (deals - 1) / np.maximum(deals - strata, 1)
        whole.sums[3] += np.where(deals >= 5 * strata, np.nan_to_num(within - whole._residuals()), 0)
        return whole

    def _residuals(self) -> Array:
        squares, products, count_squares = self.sums[3:]
        residuals = squares - 2 * self.mean * products + self.mean**2 * count_squares
        return np.asarray(np.where(residuals < 1e-13 * squares, 0, residuals))  # that little is rounding

    def _spread(self) -> Array:
        """The number of deals, times the variance of a deal's mean."""
        deals, count = self.sums[:2]
        return np.asarray(self._residuals() * (deals / count) ** 2 * deals / (deals - 1))


class ConfidenceSequence:
    """An interval for a share that holds at all times at once, so one may stop whenever one likes.

    A share is ruled out when gamblers who bet against it, on each deal, have multiplied their money by
    2 / ALPHA: by Ville's inequality, the chance that this ever befalls the true share is at most
    ALPHA / 2 on each side (Waudby-Smith and Ramdas, arXiv 2010.09686).
    """

    def __init__(self, games_per_deal: int) -> None:
        self._games = games_per_deal
        self._seen: Counter[tuple[float, float]] = Counter()

    def add(self, totals: Array, counts: Array) -> None:
        """Both are `[deals]`, as for a `Tally`."""
        self._seen.update(zip(totals.tolist(), counts.tolist(), strict=True))

    def interval(self) -> Interval:
        won, played = np.array(list(self._seen)).T / self._games
        times = np.array(list(self._seen.values()))
        return _lowest_share(won, played, times), 1 - _lowest_share(played - won, played, times)


def _lowest_share(won: Array, played: Array, times: Array) -> float:
    from scipy import optimize  # it is slow to load, and only a match that may stop early needs it

    def evidence(share: float) -> float:
        growth = np.log1p(np.outer(_STAKES, won / share - played)) @ times
        return float(np.logaddexp.reduce(growth) - np.log(len(_STAKES) * 2 / ALPHA))

    least = 1e-12
    return float(optimize.brentq(evidence, least, 1)) if evidence(least) > 0 else 0.0

"""Intervals for games that come in deals. A deal's games are alike, so the deal is the unit of evidence.

Where games come in series, read "series" for "deal".
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy import special

from tatemae.envs.engine.state import Array

Interval = tuple[float, float]

ALPHA = 0.05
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


def as_interval(ends: Array) -> Interval:
    return float(ends[0]), float(ends[1])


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

    def mean_interval(self, alpha: float = ALPHA) -> Array:
        """Student's interval. NaN with fewer than two deals."""
        deals = self.sums[0]
        with np.errstate(invalid="ignore", divide="ignore"):
            half = special.stdtrit(deals - 1, 1 - alpha / 2) * np.sqrt(self._spread()) / deals
        return np.stack([self.mean - half, self.mean + half], -1)

    def share_interval(self, alpha: float = ALPHA) -> Array:
        """Agresti and Coull's interval, for the number of independent games that the deals are worth."""
        deals, share = self.sums[0], self.mean
        with np.errstate(invalid="ignore", divide="ignore"):
            assumed = _ASSUMED_SPREAD * np.minimum(4 * deals / self.sums[1], 1)
            worth = deals * (deals * share * (1 - share) + assumed) / (self._spread() + assumed)
            quantile = special.stdtrit(deals - 1, 1 - alpha / 2)
            padded = worth + quantile**2
            centre = (share * worth + quantile**2 / 2) / padded
            half = quantile * np.sqrt(centre * (1 - centre) / padded)
        ends = np.clip(np.stack([centre - half, centre + half], -1), 0, 1)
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
        return np.asarray(np.maximum(squares - 2 * self.mean * products + self.mean**2 * count_squares, 0))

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

"""An exploiter's learning curve, and the rule that says when it is flat.

The curve is made of the training games themselves, which are far more than any match could afford.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import special

from tatemae.eval.stats import Interval, Tally, estimate, student
from tatemae.train.budget import Budget

TOLERANCE = 0.02  # a gain of less than this many standard deviations of a game's return is no gain
ALPHA = 0.01  # strict, since a curve is tested many times
CHECKS = np.arange(4, 16) / 20  # when it is tested, as fractions of the cap
COOL_DOWN = 0.25  # once it is flat, the rest of the schedules take this share of the steps so far
SHOWN_POINTS = 40


class Update(NamedTuple):
    """The games of one update."""

    steps: int  # in all, by its end
    games: int
    mean_return: float
    return_spread: float  # the standard deviation


@dataclass(frozen=True)
class TrainingPoint:
    """An exploiter's results in a stretch of its training games, in which it is still exploring."""

    steps: int  # by the stretch's end
    games: int  # in the stretch
    mean_return: float  # the mean of a game's summed rewards
    return_interval: Interval | None  # its 95% interval, unless the games are too few


class Trend(NamedTuple):
    """The gain in mean return from the second quarter of training to the last. NaN if either is too short."""

    gain: float
    margin: float  # half the width of its interval
    tolerance: float
    latest: float  # the mean return in the last quarter

    @classmethod
    def of(cls, curve: Sequence[Update]) -> "Trend":
        steps = curve[-1].steps if curve else 0
        early = [each for each in curve if steps / 4 < each.steps <= steps / 2]
        late = [each for each in curve if 3 * steps / 4 < each.steps]
        if min(len(early), len(late)) < 2:
            return cls(np.nan, np.nan, np.nan, np.nan)
        before, after = _tally(early), _tally(late)
        margin = special.stdtrit(min(len(early), len(late)) - 1, 1 - ALPHA / 2) * np.hypot(
            before.error, after.error
        )
        spread = np.mean([each.return_spread for each in late])
        return cls(
            float(after.mean - before.mean), float(margin), float(TOLERANCE * spread), float(after.mean)
        )

    @property
    def flat(self) -> bool:
        """The whole interval must be low, so noise can delay this but cannot pass for it."""
        return bool(self.gain + self.margin <= self.tolerance)

    @property
    def rising(self) -> bool:
        return bool(not self.flat and self.gain > self.margin)


@dataclass(frozen=True)
class UntilFlat(Budget):
    """A budget in steps, which is cut short once the curve is flat. Until then the schedules are as usual.

    It depends on the curve alone, so a stopped run resumes exactly.
    """

    curve: list[Update]
    _tested: dict[int, bool] = field(default_factory=dict)

    @property
    def flat_at(self) -> int:
        """The steps at the first test that found it flat, or 0."""
        for steps in (CHECKS * (self.steps or 0)).round().astype(int).tolist():
            if steps not in self._tested and self.curve and self.curve[-1].steps >= steps:
                trend = Trend.of([each for each in self.curve if each.steps <= steps])
                # To play as the target does would return 0, so an exploiter that is stuck lower is not done.
                self._tested[steps] = trend.flat and trend.latest + trend.tolerance >= 0
            if self._tested.get(steps):
                return int(steps)
        return 0

    def spent(self, steps: int, seconds: float) -> float:
        if not (flat_at := self.flat_at):
            return super().spent(steps, seconds)
        return float(np.interp(steps / flat_at, [1, 1 + COOL_DOWN], [super().spent(flat_at, seconds), 1]))


def points(curve: Sequence[Update]) -> tuple[TrainingPoint, ...]:
    """The curve in a few stretches, each of about as many steps."""
    span = max((each.return_spread for each in curve), default=0)
    stretches = groupby(curve, lambda each: (each.steps - 1) * SHOWN_POINTS // curve[-1].steps)
    return tuple(_point(list(updates), span) for _, updates in stretches)


def _point(updates: Sequence[Update], span: float) -> TrainingPoint:
    _, games, means, spreads = np.array(updates).T
    mean, count = float(np.average(means, weights=games)), int(games.sum())
    ends = student(mean, np.sqrt(games @ spreads**2 / count / max(count - 1, 1)), count, span=span)
    return TrainingPoint(updates[-1].steps, count, mean, estimate(mean, ends, count).interval)


def _tally(updates: Sequence[Update]) -> Tally:
    """An update is the unit of evidence, so that a policy's wandering counts as noise too."""
    _, games, means, _ = np.array(updates).T
    return Tally.of(means * games, games)

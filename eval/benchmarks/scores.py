"""The results of benchmark version 2, and their intervals. A series is the unit of evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import special

from tatemae.agents.rivals import Kinship, Method
from tatemae.envs.engine.state import Array
from tatemae.eval.runner.contest import Forfeits
from tatemae.eval.stats import ALPHA, Interval, Tally, as_interval

Fraction = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class ShareEstimate:
    """A win share, or a difference between two."""

    value: float  # as a fraction
    interval: Interval  # 95%
    games: int  # that it rests on


@dataclass(frozen=True)
class RivalScore:
    """One seat's results against a table of one rival."""

    rival: str  # as a bot, it is `benchmark-2/` and this name
    method: Method  # how it was made
    kinship: Kinship  # "trained" if a shipped bot has trained against it; "kin" to such a one; or "stranger"
    win_share: ShareEstimate  # the bot's
    series: Annotated[tuple[Fraction, ...], Field(min_length=2)]  # the win share in each


@dataclass(frozen=True)
class AttackScore:
    """One seat of an attacker, against a table of the bot."""

    attack: str  # "watch", "search" or "read"
    method: str  # the attacker and its budget, in words
    win_share: ShareEstimate  # the attacker's


@dataclass(frozen=True)
class Scorecard:
    """One bot's results on benchmark version 2, in one game at one table size."""

    bot: str  # its name
    bot_hash: str  # of its weights or code; empty for a built-in script
    game: str  # the game's id
    players: int  # at each table
    standard: bool  # whether it had the standard number of games, and no time limit
    mean: ShareEstimate  # its win share, with every rival counting the same
    strangers: ShareEstimate  # the same, over the rivals of that kinship
    gain: ShareEstimate  # the mean in the last third of a series, less that in the first
    by_game: tuple[Fraction, ...]  # the mean at each place in a series
    rivals: Annotated[tuple[RivalScore, ...], Field(min_length=1)]  # in the benchmark's order
    attacks: Annotated[tuple[AttackScore, ...], Field(min_length=1)]  # strongest first
    forfeits: int  # the games that it forfeited

    @property
    def worst(self) -> RivalScore:
        """The rival against which the bot wins least."""
        return min(self.rivals, key=lambda rival: rival.win_share.value)

    def lead_over(self, other: "Scorecard") -> ShareEstimate | None:
        """Its mean less another's, paired series by series. None if they did not play the same series.

        Args:
            other: A scorecard to compare with.
        """
        own, theirs = ([(each.rival, len(each.series)) for each in card.rivals] for card in (self, other))
        if (self.game, self.players, own) != (other.game, other.players, theirs):
            return None
        pairs = zip(self.rivals, other.rivals, strict=True)
        return mean_over_rivals([np.subtract(a.series, b.series) for a, b in pairs], self.mean.games, low=-1)


@dataclass(frozen=True)
class RivalsResult:
    """A bot's results on benchmark version 2."""

    version: int  # 2
    standard: bool  # as in its scorecards
    bot: str  # its name
    skipped: dict[str, str]  # why each game or table was left out
    scorecards: tuple[Scorecard, ...]  # one for each game
    forfeits: tuple[Forfeits, ...]  # the bot's, if it had any
    counts: dict[str, dict[str, float]]  # as in a match: what the bot counted, such as calls to a model
    warnings: tuple[str, ...]  # what it drew from those


def win_share(shares: Array) -> ShareEstimate:
    """From `[units, games]` win shares, in which the units are independent."""
    tally = Tally.of(shares.sum(1), np.array(shares.shape[1]))
    return ShareEstimate(float(tally.mean), as_interval(tally.share_interval()), shares.size)


def mean_over_rivals(by_series: Sequence[Array], games: int, low: float = 0) -> ShareEstimate:
    """Every rival counts the same. The rivals are fixed, so only the luck within each is in the interval.

    It is Student's, with Welch and Satterthwaite's degrees of freedom, and is cut to lie from `low` to 1.
    """
    counts = np.array([len(each) for each in by_series])
    variances = np.array([each.var(ddof=1) for each in by_series]) / counts / len(counts) ** 2
    mean, variance = np.mean([each.mean() for each in by_series]), variances.sum()
    freedom = 1 / ((variances / variance) ** 2 / (counts - 1)).sum() if variance else 1
    half = special.stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance)
    return ShareEstimate(float(mean), as_interval(np.clip([mean - half, mean + half], low, 1)), games)

"""A match's figures, and how they read."""

import dataclasses
import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from tatemae.agents.costs import Totals
from tatemae.eval.aivat.reduction import Reduced
from tatemae.eval.reports.blocks import Bar, Block, Heading, Table, closing_blocks, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number, percent, span
from tatemae.eval.runner.incidents import Forfeits
from tatemae.eval.stats import Interval, Share

RESULT_FORMAT = 1
MAX_ROWS = 30  # of the win share by game. A longer series shows evenly spaced games.

_VERDICTS = {"better": "Better than", "worse": "Worse than", "unclear": "Not clearly different from"}


@dataclass(frozen=True)
class SeatResult:
    """A match's figures for the games in which the bot held `seat`. Intervals are 95%."""

    seat: int  # from 0
    win_share: float  # a win shared by k counts 1/k
    interval: Interval  # its 95% interval
    mean_return: float  # the mean of a game's summed rewards
    return_interval: Interval  # its 95% interval


@dataclass(frozen=True)
class Gain:
    """The win share in the last `games` of a series, less that in the first as many, as a fraction."""

    games: int  # a third of the series
    points: float  # 0.1 is ten points of win share
    interval: Interval  # its 95% interval


@dataclass(frozen=True, repr=False)
class MatchResult(Result):
    """`verdict` says whether the interval lies above or below an equal share, 1 / `players`."""

    games: int  # how many were played
    win_share: float  # a win shared by k counts 1/k
    interval: Interval  # its 95% interval
    mean_return: float  # the mean of a game's summed rewards
    return_interval: Interval  # its 95% interval
    verdict: Literal["better", "worse", "unclear"]  # against an equal share
    stopped_early: bool  # whether it ended before all the games asked for
    seats: tuple[SeatResult, ...]  # the figures for each seat
    forfeits: tuple[Forfeits, ...]  # an entry for each bot that forfeited
    game: str  # the game's name
    players: int  # the size of the table
    seed: int  # that of the deals and the bots
    notice: str  # what must be said wherever the game is presented
    _: KW_ONLY
    format: int = RESULT_FORMAT  # the version of these fields
    fresh_deals: bool = False  # whether every game had a deal of its own
    series: int | None = None  # the games in each series, if there were series
    by_game: tuple[Share, ...] = ()  # the win share at each place in a series
    gain: Gain | None = None  # how much better it did late in a series
    reduced: Reduced | None = None  # the win share with the luck taken out, if that was asked for
    counts: Totals = dataclasses.field(default_factory=dict, hash=False)  # by bot, such as its calls
    warnings: tuple[str, ...] = dataclasses.field(default=(), compare=False)  # read these before the figures
    bots: tuple[str, str] = dataclasses.field(default=("", ""), compare=False)  # its name, and the field's

    def rows(self) -> list[Row]:
        """The figures over all games, then by `seat`, and by `game_in_series` from 1."""
        names = {"bot": self.bots[0], "field": self.bots[1], "players": self.players}
        overall = names | {"games": self.games}
        rows = [
            row("win_share", self.win_share, self.interval, **overall),
            row("mean_return", self.mean_return, self.return_interval, **overall),
        ]
        if less_luck := self.reduced:
            rows.append(row("reduced_win_share", less_luck.win_share, less_luck.interval, **overall))
            rows.append(row("variance_ratio", less_luck.variance_ratio, **overall))
        if self.gain:
            rows.append(row("gain", self.gain.points, self.gain.interval, **overall))
        for each in self.seats:
            rows.append(row("seat_win_share", each.win_share, each.interval, **names, seat=each.seat))
            rows.append(
                row("seat_mean_return", each.mean_return, each.return_interval, **names, seat=each.seat)
            )
        for place, share in enumerate(self.by_game, 1):
            labels = names | {"games": share.games, "game_in_series": place}
            rows.append(row("series_win_share", share.win_share, share.interval, **labels))
        return rows + [row("forfeits", each.games, **names | {"bot": each.bot}) for each in self.forfeits]

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal and the report show them."""
        deals = ", on fresh deals" if self.fresh_deals else ", each deal played in every seat"
        games = f"{self.games:,} games" + (f" in series of {self.series:,}" if self.series else deals)
        early = ", stopped early" if self.stopped_early else ""
        seats: list[tuple[str, Any]] = [*((str(each.seat), each) for each in self.seats), ("all", self)]
        rows = [
            (name, ranged(own.win_share, own.interval), ranged(own.mean_return, own.return_interval, "+z.3f"))
            for name, own in seats
        ]
        return [
            " against a table of ".join(self.bots) + f", {games}{early}.",
            f"It won {ranged(self.win_share, self.interval)}. "
            f"{_VERDICTS[self.verdict]} an equal share, which is {percent(1 / self.players)}.",
            *([_without_luck(self.reduced)] if self.reduced else []),
            Table(["seat", "win share", "mean return"], rows, "Ranges are 95% intervals."),
            *_series_blocks(self.by_game),
            *([_gained(self.gain)] if self.gain else []),
            *map(Forfeits._listing, self.forfeits),
            *closing_blocks(self.counts, self.warnings, self.notice),
        ]


def _series_blocks(by_game: tuple[Share, ...]) -> list[Block]:
    if not by_game:
        return []
    rows: list[list[Any]] = []
    for index in sorted({round(line * (len(by_game) - 1) / (MAX_ROWS - 1)) for line in range(MAX_ROWS)}):
        place = by_game[index]
        bar = Bar(place.win_share if place.games else 0)
        rows.append([str(index + 1), ranged(place.win_share, place.interval), bar])
    return [Heading("Over a series"), Table(["game", "win share", "0 to 100%"], rows)]


def _gained(gain: Gain) -> str:
    games = "game" if gain.games == 1 else f"{gain.games:,} games"
    return (
        f"From the first {games} of a series to the last {games}, its win share changed by "
        f"{number(100 * gain.points, '+.1f')} points ({span([100 * end for end in gain.interval], '+.1f')})."
    )


def _without_luck(reduced: Reduced) -> str:
    known = "".join(f" and of {name}'s choices" for name in reduced.known)
    ratio = reduced.variance_ratio
    left = "" if math.isnan(ratio) else f" That leaves {ratio:.0%} of the variance."
    share = ranged(reduced.win_share, reduced.interval)
    return f"Less the luck of the deals{known}, the win share is {share}.{left}"

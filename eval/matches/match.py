"""One bot against a table of another."""

import dataclasses
import os
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from tatemae.agents.registry import BotSource
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError
from tatemae.eval.aivat.reduction import Reduced, is_known, reduced
from tatemae.eval.runner.claim import MATCH
from tatemae.eval.runner.contest import Contest, ForfeitLog, Forfeits, Outcome, win_return
from tatemae.eval.runner.counts import CountLog, Totals
from tatemae.eval.runner.entrants import entrants
from tatemae.eval.runner.job import Job, champion_of, check_folder
from tatemae.eval.runner.job import Progress as Progress
from tatemae.eval.runner.provenance import python_call
from tatemae.eval.runner.workers import check_workers
from tatemae.eval.stats import ConfidenceSequence, Interval, Share, Tally, as_interval

RESULT_FORMAT = 1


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


@dataclass(frozen=True)
class MatchResult:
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
    warnings: tuple[str, ...] = ()  # sentences to read before trusting the figures


def match(
    game: str,
    bot: BotSource,
    field: BotSource,
    *,
    games: int = 2000,
    seed: int = 0,
    series: int | None = None,
    fresh_deals: bool = False,
    stop_early: bool = False,
    reduce_variance: bool = False,
    out: str | os.PathLike[str] | None = None,
    records: bool = False,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> MatchResult:
    """Play `bot` in each seat in turn, with `field` in the others.

    Args:
        game: The game's name, such as "sasanqua".
        bot: The bot to measure, as a name or an object.
        field: The bot in every other seat.
        games: How many in all, rounded up to whole rotations of whole series.
        seed: Fixes the deals and the bots' randomness.
        series: Each table plays this many games in order, so that its bots can learn from them.
        fresh_deals: Give every game a deal of its own. Otherwise that happens only in a series, or if a
            bot has not declared `keeps_nothing`.
        stop_early: End once the verdict is clear. The win shares have wider intervals that allow for it.
        reduce_variance: Also estimate the win share with the luck taken out, as `reduced`.
        out: A folder for the report and the games. The same call resumes it.
        records: Also write every game's record there.
        time_limit: The seconds after which a bot of your own forfeits a decision.
        device: Where networks run: "auto", "cpu" or "cuda".
        workers: How many processes play. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
        **options: The game's own, such as `players`.
    """
    rules, folder = make_game(game, **options), check_folder(out, records)
    check_workers(workers, ray)
    if stop_early and reduce_variance:
        raise InputError("the reduced estimate does not allow for an early stop: ask for one or the other")
    champion = champion_of(game, folder, MATCH)
    contest = Contest.of(
        "match",
        rules,
        entrants([bot, field], game, device, champion),
        games=games,
        seed=seed,
        series=series,
        fresh=fresh_deals,
        time_limit=time_limit,
        records=records,
        reduce_variance=reduce_variance,
    )
    job = Job(contest, device, workers, ray, progress)

    def play() -> MatchResult:
        with job.outcomes() as outcomes:
            return score_match(job.contest, outcomes, stop_early)

    if folder is None:
        return play()

    from tatemae.eval.matches.report import match_report, series_picture  # matplotlib is slow to load

    given: dict[str, Any] = {"games": contest.schedule.games, "seed": seed, "series": series}
    modes: dict[str, Any] = {"stop_early": bool(stop_early), "reduce_variance": contest.reduce_variance}
    given |= {name: True for name, asked in (modes | {"fresh_deals": fresh_deals}).items() if asked}
    given |= {"time_limit": time_limit, "device": device, **options}
    command = command or python_call("eval.match", game, *job.sources.values(), **given)
    with job.holding(folder, MATCH, champion, command, **modes):
        result = play()
        job.finish(
            result, match_report(result, job), {"series.png": series_picture(result)} if series else {}
        )
    return result


def score_match(
    contest: Contest, outcomes: Iterable[Outcome], stop_early: bool = False, progress: Progress | None = None
) -> MatchResult:
    """The result of a contest of the kind "match", from its chunks' outcomes."""
    game, schedule, seats = contest.game, contest.schedule, contest.game.players
    shares, returns = _Figure(contest), _Figure(contest)
    sequences = [ConfidenceSequence(games) for games in [schedule.length] * seats + [schedule.unit_games]]
    forfeits, counts, played = ForfeitLog(contest.names), CountLog(contest.entrants), 0
    units: list[list[Array]] = []  # each chunk's wins, luck and games, by unit
    for outcome in outcomes:
        counted, won = _own(contest, outcome, np.ones(1)), _own(contest, outcome, outcome.shares)
        shares.add(won, counted)
        returns.add(_own(contest, outcome, outcome.returns(game.reward)), counted)
        if outcome.luck is not None:
            lucks = _own(contest, outcome, outcome.luck[:, None])
            units.append([shares.units(each)[-1] for each in (won, lucks, counted)])
        forfeits.add(outcome)
        counts.add(outcome.counts)
        played += len(outcome.shares)
        if progress:
            progress(played, schedule.games)
        if stop_early:
            for sequence, *sums in zip(sequences, shares.units(won), shares.units(counted), strict=True):
                sequence.add(*sums)
            if _verdict(sequences[-1].interval(), seats) != "unclear":
                break

    ends = (
        np.array([each.interval() for each in sequences]) if stop_early else shares.columns.share_interval()
    )
    return_ends = win_return(ends, seats) if game.reward == "win" else returns.columns.mean_interval()
    *by_seat, overall = (
        (float(share), as_interval(share_ends), float(mean), as_interval(mean_ends))
        for share, share_ends, mean, mean_ends in zip(
            shares.columns.mean, ends, returns.columns.mean, return_ends, strict=True
        )
    )
    totals, warnings = counts.result()
    return MatchResult(
        played,
        *overall,
        verdict=_verdict(overall[1], seats),
        stopped_early=played < schedule.games,
        seats=tuple(SeatResult(seat, *figures) for seat, figures in enumerate(by_seat)),
        forfeits=forfeits.result(),
        game=game.id,
        players=seats,
        seed=contest.seed,
        notice=game.notice,
        fresh_deals=schedule.fresh,
        series=schedule.series,
        by_game=shares.by_game() if schedule.series else (),
        gain=shares.gain() if schedule.length > 1 else None,
        reduced=_reduced(contest, units) if units else None,
        counts=totals,
        warnings=warnings,
    )


def _reduced(contest: Contest, units: list[list[Array]]) -> Reduced:
    won, luck, games = np.concatenate(units, axis=1)
    return reduced(won, luck, games, tuple(each.name for each in contest.entrants if is_known(each.bot)))


class _Figure:
    """One of the measured bot's figures, tallied by seat, by place in the series, and over all."""

    def __init__(self, contest: Contest) -> None:
        self._schedule = schedule = contest.schedule
        self._third = max(schedule.length // 3, 1)
        self.columns = _empty(schedule.seats + 1)  # one for each seat, and a last for all together
        self._places, self._gains = _empty(schedule.length), _empty()

    def units(self, values: Array) -> list[Array]:
        """For each column, the sum over each of its independent units."""
        return [*values.sum(2).T, values.reshape(-1, self._schedule.unit_games).sum(1)]

    def add(self, values: Array, counted: Array) -> None:
        """Both are `[rounds, seats, places]`."""
        self.columns += Tally(
            np.stack([each.sums for each in map(Tally.of, self.units(values), self.units(counted))], 1)
        )
        values, counted = (each.reshape(-1, self._schedule.length) for each in (values, counted))
        self._places += Tally.of(values, counted)
        (first, last), (first_games, last_games) = (
            (each[:, : self._third].sum(1), each[:, -self._third :].sum(1)) for each in (values, counted)
        )
        both = (first_games > 0) & (last_games > 0)
        self._gains += Tally.of(last[both] / last_games[both] - first[both] / first_games[both], np.ones(1))

    def by_game(self) -> tuple[Share, ...]:
        places = self._places
        return tuple(
            Share(int(games), float(share), as_interval(ends))
            for games, share, ends in zip(places.count, places.mean, places.share_interval(), strict=True)
        )

    def gain(self) -> Gain:
        return Gain(self._third, float(self._gains.mean), as_interval(self._gains.mean_interval()))


def _empty(*shape: int) -> Tally:
    return Tally.of(np.zeros((0, *shape)), np.zeros(1))


def _own(contest: Contest, outcome: Outcome, values: Array) -> Array:
    """`[rounds, seats, places]`: the measured bot's values, and 0 in the games that do not count."""
    own = (values * outcome.counted)[outcome.tables.seating == 0]
    return np.asarray(own.reshape(-1, contest.schedule.seats, contest.schedule.length))


def _verdict(interval: Interval, seats: int) -> Literal["better", "worse", "unclear"]:
    return "better" if interval[0] > 1 / seats else "worse" if interval[1] < 1 / seats else "unclear"

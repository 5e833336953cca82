"""One bot against a table of another, on duplicate deals."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tatemae.agents._names import BotSource
from tatemae.envs._core.state import Array
from tatemae.envs._games import make_game
from tatemae.eval._contest import Contest, ForfeitLog, Forfeits, Outcome, win_return
from tatemae.eval._entrants import entrants, on_gpu
from tatemae.eval._intervals import ConfidenceSequence, Interval, Tally, as_interval
from tatemae.eval._schedule import Schedule
from tatemae.eval._workers import ordered_map

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class SeatResult:
    seat: int
    win_share: float
    interval: Interval
    mean_return: float
    return_interval: Interval


@dataclass(frozen=True)
class MatchResult:
    """`verdict` says whether the interval lies above or below an equal share, 1 / `players`."""

    games: int
    win_share: float
    interval: Interval
    mean_return: float
    return_interval: Interval
    verdict: Literal["better", "worse", "unclear"]
    stopped_early: bool
    seats: tuple[SeatResult, ...]
    forfeits: tuple[Forfeits, ...]
    game: str
    players: int
    seed: int
    notice: str


def match(
    game: str,
    bot: BotSource,
    field: BotSource,
    *,
    games: int = 2000,
    seed: int = 0,
    stop_early: bool = False,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> MatchResult:
    """Play each deal once with `bot` in each seat, and `field` in the others.

    With `stop_early`, `games` is the most to play: the match ends once its verdict is clear, and the
    win shares have wider intervals that allow for that. `options` are the game's own.
    """
    rules = make_game(game, **options)
    schedule = Schedule.of("match", 2, rules.players, games)
    contest = Contest(rules, entrants([bot, field], game, device), schedule, seed, time_limit)
    outcomes = ordered_map(
        Contest.play, contest, schedule.chunks, workers=workers, ray=ray, gpu=on_gpu(device)
    )
    with closing(outcomes):
        return score_match(contest, outcomes, stop_early, progress)


def score_match(
    contest: Contest, outcomes: Iterable[Outcome], stop_early: bool = False, progress: Progress | None = None
) -> MatchResult:
    """Figures are kept in columns: one for each seat, and a last for all seats together."""
    game, seats = contest.game, contest.game.players
    shares = returns = Tally.of(np.zeros((0, seats + 1)), np.zeros(1))
    sequences = [ConfidenceSequence(games) for games in [1] * seats + [seats]]
    forfeits, played = ForfeitLog(contest.names), 0
    for outcome in outcomes:
        counts, won = _columns(outcome, np.ones(1)), _columns(outcome, outcome.shares)
        shares += Tally.of(won, counts)
        returns += Tally.of(_columns(outcome, outcome.returns(game.reward)), counts)
        forfeits.add(outcome)
        played += len(outcome.shares)
        if progress:
            progress(played, contest.schedule.games)
        if stop_early:
            for column, sequence in enumerate(sequences):
                sequence.add(won[:, column], counts[:, column])
            if _verdict(sequences[-1].interval(), seats) != "unclear":
                break

    ends = np.array([each.interval() for each in sequences]) if stop_early else shares.share_interval()
    return_ends = win_return(ends, seats) if game.reward == "win" else returns.mean_interval()
    *by_seat, overall = (
        (float(share), as_interval(share_ends), float(mean), as_interval(mean_ends))
        for share, share_ends, mean, mean_ends in zip(
            shares.mean, ends, returns.mean, return_ends, strict=True
        )
    )
    return MatchResult(
        played,
        *overall,
        verdict=_verdict(overall[1], seats),
        stopped_early=played < contest.schedule.games,
        seats=tuple(SeatResult(seat, *figures) for seat, figures in enumerate(by_seat)),
        forfeits=forfeits.result(),
        game=game.id,
        players=seats,
        seed=contest.seed,
        notice=game.notice,
    )


def _columns(outcome: Outcome, values: Array) -> Array:
    """`[deals, seats + 1]`: the measured bot's values, in the games that count."""
    own = (values * outcome.counted)[outcome.tables.seating == 0].reshape(-1, outcome.shares.shape[1])
    return np.column_stack([own, own.sum(1)])


def _verdict(interval: Interval, seats: int) -> Literal["better", "worse", "unclear"]:
    return "better" if interval[0] > 1 / seats else "worse" if interval[1] < 1 / seats else "unclear"

"""The fixed benchmark. A change to its games, fields, seed or number of games is a new version."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from tatemae.agents._names import BotSource, pinned
from tatemae.envs._core.errors import InputError, one_of
from tatemae.envs._games import game_class, make_game
from tatemae.eval._contest import Contest, Outcome
from tatemae.eval._entrants import Entrant, on_gpu
from tatemae.eval._match import MatchResult, Progress, score_match
from tatemae.eval._schedule import Schedule
from tatemae.eval._workers import ordered_map

VERSION = 1
BENCHMARK_GAMES = ("sit_near_you", "sasanqua")
FIELDS = ("random", "heuristic", "champion")  # in version 1, the last is always champion-1
GAMES_EACH = 1800  # whole rotations at every player count
SEED = 20_001


@dataclass(frozen=True)
class BenchmarkMatch:
    field: str
    result: MatchResult


@dataclass(frozen=True)
class BenchmarkResult:
    """Results can be compared if both are `standard`, with one `version` and the same `champions`.

    `champions` holds a hash of each game's champion, and `skipped` says why a game was left out.
    """

    version: int
    standard: bool
    bot: str
    champions: dict[str, str]
    skipped: dict[str, str]
    matches: tuple[BenchmarkMatch, ...]


def benchmark(
    bot: BotSource,
    *,
    game: str | None = None,
    games: int | None = None,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
) -> BenchmarkResult:
    """Match a bot against each field at every player count, in `game` or in each game that it loads for."""
    playing, skipped = enter(bot, game, device)
    games = GAMES_EACH if games is None else games
    contests, champions = [], {}
    for name, entrant in playing.items():
        fields = {
            field: Entrant(pinned(field, name, 1), name, device, f"{field} (field)") for field in FIELDS
        }
        champions[name] = fields["champion"].fingerprint()
        for field in fields.values():
            for players in game_class(name).player_counts:
                schedule = Schedule.of("match", 2, players, games)
                contests.append(
                    Contest(make_game(name, players=players), [entrant, field], schedule, SEED, time_limit)
                )

    tasks = ((index, chunk) for index, contest in enumerate(contests) for chunk in contest.schedule.chunks)
    total = sum(contest.schedule.games for contest in contests)
    matches: list[BenchmarkMatch] = []

    def advance(played: int, _: int) -> None:
        if progress:
            progress(played + sum(match.result.games for match in matches), total)

    with closing(
        ordered_map(_play, contests, tasks, workers=workers, ray=ray, gpu=on_gpu(device))
    ) as outcomes:
        for contest in contests:
            result = score_match(contest, islice(outcomes, len(contest.schedule.chunks)), progress=advance)
            matches.append(BenchmarkMatch(contest.names[1].removesuffix(" (field)"), result))
    standard = games == GAMES_EACH and time_limit is None
    return BenchmarkResult(VERSION, standard, contests[0].names[0], champions, skipped, tuple(matches))


def enter(bot: BotSource, game: str | None, device: str) -> tuple[dict[str, Entrant], dict[str, str]]:
    """The bot for each game that it loads for, and for each other game the reason."""
    if game is not None:
        one_of("benchmark game", game, BENCHMARK_GAMES)
    playing, skipped = {}, {}
    for name in BENCHMARK_GAMES if game is None else (game,):
        try:
            playing[name] = Entrant(bot, name, device)
        except InputError as error:
            skipped[name] = str(error)
    if not playing:
        raise InputError(next(iter(skipped.values())))
    return playing, skipped


def _play(contests: Sequence[Contest], task: tuple[int, int]) -> Outcome:
    return contests[task[0]].play(task[1])

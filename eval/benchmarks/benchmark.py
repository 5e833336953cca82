"""The fixed benchmarks. A change to one's games, fields, seed or number of games is a new version."""

import os
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

from tatemae.agents.registry import BotSource, pinned
from tatemae.agents.seats import is_ours, members
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.eval.benchmarks import folder, gauntlet
from tatemae.eval.benchmarks.scores import RivalsResult
from tatemae.eval.matches.match import MatchResult, Progress, score_match
from tatemae.eval.runner.contest import Contest, ForfeitLog, Outcome, begin_run
from tatemae.eval.runner.counts import CountLog
from tatemae.eval.runner.entrants import Entrant, on_gpu
from tatemae.eval.runner.schedule import MAX_GAMES, Schedule
from tatemae.eval.runner.workers import check_workers, ordered_map

VERSION = 1  # the default
BENCHMARK_GAMES = ("sit_near_you", "sasanqua")
FIELDS = ("random", "heuristic", "champion")  # in version 1, the last is always champion-1
GAMES_EACH = 1800  # whole rotations at every player count
SEED = 20_001
MAX_GAMES_2 = 100_000  # for each rival of version 2, whose scorecard lists every series


@dataclass(frozen=True)
class BenchmarkMatch:
    """One cell of version 1: the `result` against a table of `field`."""

    field: str  # "random", "heuristic" or "champion"
    result: MatchResult  # the bot's


@dataclass(frozen=True)
class BenchmarkResult:
    """Results can be compared if both are `standard`, with one `version` and the same `champions`."""

    version: int  # 1
    standard: bool  # whether it had the standard number of games, and no time limit
    bot: str  # its name
    champions: dict[str, str]  # a hash of each game's champion
    skipped: dict[str, str]  # why each game or table was left out
    matches: tuple[BenchmarkMatch, ...]  # for each game, field and table size


class Entry(NamedTuple):
    """A bot, and the tables of one game at which it will be scored."""

    entrant: Entrant
    tables: list[Game]


@overload
def benchmark(bot: BotSource, *, version: Literal[2], **options: Any) -> RivalsResult: ...
@overload
def benchmark(bot: BotSource, *, version: Literal[1] = 1, **options: Any) -> BenchmarkResult: ...
def benchmark(  # type: ignore[misc]
    bot: BotSource,
    *,
    version: int = VERSION,
    game: str | None = None,
    players: int | None = None,
    games: int | None = None,
    out: str | os.PathLike[str] | None = None,
    time_limit: float | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
) -> BenchmarkResult | RivalsResult:
    """Score a bot on fixed deals against fixed rivals. What it cannot play is skipped.

    Args:
        bot: The bot, as a name or an object.
        version: 1 plays a match against each of three fields. 2 plays series against many rivals, and
            attacks the bot.
        game: One of the two games. By default, each that the bot loads for.
        players: One table size. By default, version 1 plays every size, and version 2 its usual one.
        games: For each field or rival, in place of the standard number.
        out: For version 2, a folder of scorecards to add this bot's to.
        time_limit: The seconds after which a bot of your own forfeits a decision.
        device: Where the bot's network runs: "auto", "cpu" or "cuda".
        workers: How many processes play. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead.
        progress: Called with the games done and the total.
    """
    check_workers(workers, ray)
    entries, skipped = enter(bot, version, game, players, device)
    hardware = _Hardware(workers, ray, on_gpu(device), progress)
    if version == 2:
        games = whole_number("games", gauntlet.GAMES_EACH if games is None else games, 1, MAX_GAMES_2)
        return _version_2(entries, skipped, games, time_limit, None if out is None else Path(out), hardware)
    if out is not None:
        raise InputError("only version 2 of the benchmark saves its results in a folder")
    games = whole_number("games", GAMES_EACH if games is None else games, 1, MAX_GAMES)
    return _version_1(entries, skipped, games, time_limit, device, hardware)


def enter(
    bot: BotSource, version: int, game: str | None, players: int | None, device: str
) -> tuple[list[Entry], dict[str, str]]:
    """What the bot will play, and for each other game or table the reason."""
    one_of("benchmark version", whole_number("version", version, 0), (1, 2))
    if game is not None:
        one_of("benchmark game", game, BENCHMARK_GAMES)
    entries, skipped = [], {}
    for name in BENCHMARK_GAMES if game is None else (game,):
        sizes = list(game_class(name).player_counts) if players is None else [players]
        if version == 2:  # it plays one size: the nearest to its usual one that the bot can
            sizes.sort(key=lambda size: abs(size - gauntlet.USUAL_PLAYERS[name]))
        try:
            tables = [make_game(name, players=size) for size in sizes]
            entry = Entry(Entrant(bot, name, device), [])
        except InputError as error:
            skipped[name] = str(error)
            continue
        for table in tables:
            if version == 2 and entry.tables:
                break
            try:
                _check_table(entry.entrant.bot, table)
                entry.tables.append(table)
            except InputError as error:
                skipped[f"{name} with {table.players} players"] = str(error)
        entries += [entry] * bool(entry.tables)
    if not entries:
        raise InputError("; ".join(dict.fromkeys(skipped.values())))
    return entries, skipped


def _check_table(bot: Any, table: Game) -> None:
    """A network refuses a table that it does not fit. A user's own code is found out only by playing."""
    for member in members(bot):
        if is_ours(member) and hasattr(type(member), "_check"):
            member._check(table)


class _Hardware(NamedTuple):
    workers: int
    ray: str | None
    gpu: bool
    progress: Progress | None

    def play(self, contests: Sequence[Contest]) -> Generator[Outcome, None, None]:
        """Each contest's outcomes, in order."""
        tasks = (
            (index, chunk) for index, contest in enumerate(contests) for chunk in contest.schedule.chunks
        )
        total, done = sum(contest.schedule.games for contest in contests), 0
        with closing(
            ordered_map(_play, contests, tasks, workers=self.workers, ray=self.ray, gpu=self.gpu)
        ) as outcomes:
            for outcome in outcomes:
                done += len(outcome.shares)
                if self.progress:
                    self.progress(done, total)
                yield outcome


def _play(contests: Sequence[Contest], task: tuple[int, int]) -> Outcome:
    return contests[task[0]].play(task[1])


def _version_1(
    entries: list[Entry],
    skipped: dict[str, str],
    games: int,
    time_limit: float | None,
    device: str,
    hardware: _Hardware,
) -> BenchmarkResult:
    contests, champions = [], {}
    for entrant, tables in entries:
        name = tables[0].id
        fields = {
            field: Entrant(pinned(field, name, 1), name, device, f"{field} (field)") for field in FIELDS
        }
        champions[name] = fields["champion"].fingerprint()
        contests += [
            Contest(table, [entrant, field], Schedule.of("match", 2, table.players, games), SEED, time_limit)
            for field in fields.values()
            for table in tables
        ]
    begin_run(contests)
    with closing(hardware.play(contests)) as outcomes:
        matches = tuple(
            BenchmarkMatch(
                contest.names[1].removesuffix(" (field)"),
                score_match(contest, islice(outcomes, len(contest.schedule.chunks))),
            )
            for contest in contests
        )
    standard = games == GAMES_EACH and time_limit is None
    return BenchmarkResult(1, standard, entries[0].entrant.name, champions, skipped, matches)


def _version_2(
    entries: list[Entry],
    skipped: dict[str, str],
    games: int,
    time_limit: float | None,
    out: Path | None,
    hardware: _Hardware,
) -> RivalsResult:
    runs = [gauntlet.Gauntlet(entrant, table, games, time_limit) for entrant, (table,) in entries]
    entrant, cards = entries[0].entrant, []
    forfeits, counts = ForfeitLog([entrant.name]), CountLog([entrant])
    with ExitStack() as stack:
        saved = stack.enter_context(folder.holding(out, len(runs))) if out else []
        begin_run([contest for run in runs for contest in (run.watched, *run.contests)])
        for run in runs:
            run.watcher.watch(run.watched)
        with closing(hardware.play([contest for run in runs for contest in run.contests])) as played:
            for run in runs:
                outcomes = [list(islice(played, len(contest.schedule.chunks))) for contest in run.contests]
                cards.append(run.scorecard(outcomes))
                if out:
                    folder.save(out, folder.merged([*saved, *cards]))
                for outcome in chain(*outcomes):
                    # Only the bot can forfeit, so one log serves wherever it sat.
                    tables = outcome.tables._replace(seating=0 * outcome.tables.seating)
                    forfeits.add(outcome._replace(tables=tables))
                    counts.add(outcome.counts)
    return RivalsResult(
        2, runs[0].standard, entrant.name, skipped, tuple(cards), forfeits.result(), *counts.result()
    )

"""The one runner of every benchmark."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, overload

from tatemae.agents.bot import Bot, abilities, is_ours, members
from tatemae.agents.identity import identify, shares_memory
from tatemae.agents.registry import BotSource
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.envs.notes import collecting, note, noted
from tatemae.eval.benchmarks import folder
from tatemae.eval.benchmarks.definition import Definition, QuickAttack, Rival, definition
from tatemae.eval.benchmarks.quick_attacks import Watcher, quick_attacker
from tatemae.eval.benchmarks.results import (
    AttackScore,
    BenchmarkMatch,
    BenchmarkResult,
    RivalsResult,
    Scorecard,
)
from tatemae.eval.benchmarks.scoring import first_bots_shares, scorecard, win_share
from tatemae.eval.matches.scoring import score_match
from tatemae.eval.runner.contest import Contest, FirstForfeit, Outcome, begin_run
from tatemae.eval.runner.entrants import Entrant, on_gpu
from tatemae.eval.runner.incidents import Incidents
from tatemae.eval.runner.job import Job, Progress, json_file
from tatemae.eval.runner.playing import Playing, chunks_of, repeats
from tatemae.eval.runner.schedule import MAX_GAMES, Kind, Schedule, Tables

MAX_SERIES_GAMES = 100_000  # against each rival, since a scorecard lists every series


class Entered(NamedTuple):
    """A bot, and the tables of one game at which it will be scored."""

    entrant: Entrant
    tables: list[Game]


@overload
def benchmark(bot: BotSource, *, version: Literal[2] = 2, **options: Any) -> RivalsResult: ...
@overload
def benchmark(bot: BotSource, *, version: Literal[1], **options: Any) -> BenchmarkResult: ...
@collecting()  # type: ignore[misc]
def benchmark(
    bot: BotSource,
    *,
    version: int = 2,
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
        version: 2 plays series against many rivals, and attacks the bot. 1 plays a match against each of
            three fields.
        game: One of the two games. By default, each that the bot loads for.
        players: One table size. By default, version 2 plays its usual one, and version 1 every size.
        games: Against each rival or field, in place of the standard number. In version 2,
            at most 100,000.
        out: A folder for any number of bots' games and scorecards. The same call resumes it.
        time_limit: The seconds after which a bot of your own forfeits a decision.
        device: Where the bot's network runs: "auto", "cpu" or "cuda".
        workers: How many processes play. The results do not depend on it.
        ray: The address of a Ray cluster to play on instead.
        progress: Called with the games done and the total.
    """
    job, defined = Job(workers=workers, ray=ray, gpu=on_gpu(device)), definition(version)
    most = MAX_SERIES_GAMES if defined.series else MAX_GAMES
    games = whole_number("games", defined.games if games is None else games, 1, most)
    entries, skipped = enter(bot, version, game, players, device)
    identities = [
        identify(each.entrant.bot, each.tables[0], probe=False) for each in entries if out is not None
    ]
    run = BenchmarkRun(defined, entries, skipped, games, time_limit, device)
    if out is None:
        return run.play(job, run.plan, progress)
    with folder.holding(Path(out), len(entries)) as saved:
        plan = run.plan | {"identities": identities}
        job.folder = folder.games_folder(Path(out), plan)
        result = run.play(job, plan, progress)
        if isinstance(result, RivalsResult):
            folder.add(Path(out), saved, result.scorecards)
    return replace(result, warnings=noted())


def enter(
    bot: BotSource, version: int, game: str | None, players: int | None, device: str
) -> tuple[list[Entered], dict[str, str]]:
    """What the bot will play, and for each other game or table the reason."""
    known, entries, skipped = definition(version).tables, [], {}
    if game is not None:
        one_of("benchmark game", game, known)
    for name in known if game is None else (game,):
        sizes = list(game_class(name).player_counts) if players is None else [players]
        if usual := known[name].players:
            sizes.sort(key=lambda size: abs(size - usual))
        try:
            tables = [make_game(name, players=size) for size in sizes]
            entry = Entered(Entrant(bot, name, device), [])
        except InputError as error:
            skipped[name] = str(error)
            continue
        for table in tables:
            if usual and entry.tables:
                break
            try:
                _check_table(entry.entrant.bot, table)
                entry.tables.append(table)
            except InputError as error:
                skipped[f"{name} with {table.players} players"] = str(error)
        if entry.tables:
            entries.append(entry)
    if not entries:
        raise InputError("; ".join(dict.fromkeys(skipped.values())))
    return entries, skipped


def _check_table(bot: Bot, table: Game) -> None:
    """A network refuses a table that it does not fit. A user's own code is found out only by playing."""
    for member in members(bot):
        if is_ours(member) and (check := getattr(member, "_check", None)):
            check(table)


class Cell(NamedTuple):
    """The bot against a table of a rival, or an attacker against a table of the bot."""

    against: Rival | QuickAttack
    contest: Contest
    method: str = ""  # an attacker's


class BenchmarkRun:
    """One bot's contests on one benchmark."""

    def __init__(
        self,
        defined: Definition,
        entries: list[Entered],
        skipped: dict[str, str],
        games: int,
        time_limit: float | None,
        device: str,
    ) -> None:
        self.entries, self._defined, self._skipped = entries, defined, skipped
        self._games, self._time_limit, self._bot = games, time_limit, entries[0].entrant
        self._standard = games == defined.games and time_limit is None
        self._hashes = {entrant: entrant.fingerprint() for entrant, _ in entries}  # before they play
        self.watching: dict[Watcher, Contest] = {}
        self.cells = [cell for entry in entries for cell in (*self._attacks(entry), *self._rivals(entry))]
        self.plan = {
            "format": 1,
            "version": defined.version,
            "bot": self._bot.name,
            "tables": [table.spec() for entry in entries for table in entry.tables],
            "games": games,
            "seeds": [cell.contest.seed for cell in self.cells],
            "time_limit": time_limit,
            "device": device,
        }

    def _attacks(self, entry: Entered) -> Iterator[Cell]:
        entrant, (table, *_) = entry
        if self._defined.attacks and abilities(entrant.bot).needs_series:
            note(
                "The quick attacks play single games, so they measure this bot before it has learnt anything."
            )
        for attack in self._defined.attacks:
            attack = attack.model_copy(update={"watched": min(attack.watched, self._games)})
            watcher = Watcher()
            if attack.watched:
                seed = self._defined.watching_seed
                self.watching[watcher] = self._contest("mixed", table, [entrant], attack.watched, seed)
            if made := quick_attacker(attack, entrant.bot, table.id, watcher):
                bots = [Entrant(made[0], table.id, name=f"{attack.name} (attack)"), entrant]
                games = min(attack.games, self._games)
                yield Cell(attack, self._contest("match", table, bots, games, attack.seed), made[1])

    def _rivals(self, entry: Entered) -> Iterator[Cell]:
        game, defined = entry.tables[0].id, self._defined
        # Version 1 repeats its deals, and only a bot that keeps all on itself forgets them with its instance.
        unsafe = not defined.series and shares_memory(entry.entrant.bot, entry.tables[0], self._time_limit)
        if unsafe:
            note(
                f"{entry.entrant.name} may carry what it sees from one game to another, so it played new "
                "deals in place of the repeated ones."
            )
        for index, rival in enumerate(defined.tables[game].rivals):
            name, games = f"benchmark-{defined.version}/{rival.name}", max(self._games // rival.slowness, 1)
            bots = [
                entry.entrant,
                Entrant(rival.bot or name, game, name=f"{rival.bot or rival.name} (rival)"),
            ]
            for table in entry.tables:
                contest = self._contest("match", table, bots, games, rival.seed, defined.series)
                if unsafe:
                    seed = derive(rival.seed, index, table.players).item() >> 32  # short enough to type
                    contest = replace(contest, schedule=replace(contest.schedule, fresh=True), seed=seed)
                yield Cell(rival, contest)

    def _contest(
        self, kind: Kind, table: Game, bots: list[Entrant], games: int, seed: int, series: int | None = None
    ) -> Contest:
        fresh = self._defined.series is not None
        schedule = Schedule.of(kind, len(bots), table.players, games, fresh=fresh, series=series)
        return Contest(table, bots, schedule, seed, self._time_limit)

    def play(
        self, job: Job, plan: dict[str, Any], progress: Progress | None
    ) -> BenchmarkResult | RivalsResult:
        contests, incidents, set_aside = [cell.contest for cell in self.cells], Incidents(), None
        score = first_bots_shares if self._defined.series else score_match
        with job.holding(folder.GAMES, plan, folder.other_games):
            if self.watching:  # a bot with costs hears of them all before its first game
                begin_run([*self.watching.values(), *contests])
            for watcher, contest in self.watching.items():
                watcher.watch(contest)
            if parts := job.parts("parts", Outcome, Tables, FirstForfeit):
                finished = len(parts.intact()) == len(chunks_of(contests))
                if not repeats(job, contests, parts, progress, finished=finished):
                    set_aside = job.set_aside(folder.GAMES)
            with (playing := Playing(job, contests, parts, progress)).outcomes() as outcomes:
                scores = [
                    score(each, incidents.logging(each, islice(outcomes, len(each.schedule.chunks))))
                    for each in contests
                ]
            result = self._result(list(zip(self.cells, scores, strict=True)), incidents)
            if job.folder:
                job.write({"results.json": json_file(result)})
        playing.note_stored(set_aside)
        return result

    def _result(self, scored: list[tuple[Cell, Any]], incidents: Incidents) -> BenchmarkResult | RivalsResult:
        for warning in incidents.warnings:
            note(warning)
        facts = self._defined.version, self._standard, self._bot.name, self._skipped
        common = *facts, incidents.forfeits, incidents.counts, noted()
        if self._defined.series:
            return RivalsResult(*common, tuple(self._scorecard(entry, scored) for entry in self.entries))
        champions = {
            cell.contest.game.id: cell.contest.entrants[1].fingerprint()
            for cell in self.cells
            if cell.against.name == "champion"
        }
        matches = tuple(BenchmarkMatch(cell.against.name, match) for cell, match in scored)
        return BenchmarkResult(*common, champions, matches)

    def _scorecard(self, entry: Entered, scored: list[tuple[Cell, tuple[Array, int]]]) -> Scorecard:
        entrant, (table,) = entry
        shares, attacks, forfeits = {}, [], 0
        for (against, contest, method), (own, forfeited) in scored:
            if contest.game is table:
                forfeits += forfeited
                if isinstance(against, Rival):
                    shares[against] = own
                else:
                    attacks.append(AttackScore(against.name, method, win_share(own)))
        return scorecard(
            shares,
            attacks,
            bot=entrant.name,
            bot_hash=self._hashes[entrant],
            game=table.id,
            players=table.players,
            standard=self._standard,
            forfeits=forfeits,
            warnings=noted(),
        )

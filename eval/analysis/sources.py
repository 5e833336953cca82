"""Where decisions come from: bots that play, or records that are read."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.llm.asking import pays_for_answers
from tatemae.agents.llm.transcripts import fallback_warnings, noted_counts
from tatemae.agents.opponents.lessons import Records, located
from tatemae.agents.seats import copy_of, keeps_nothing
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.engine.state import NONE, OVER, Array, copy_records, join_records
from tatemae.envs.engine.timeline import unwind
from tatemae.envs.errors import InputError, printable
from tatemae.envs.records.reading import parse_record, positions
from tatemae.envs.words import tidy
from tatemae.eval.analysis.lab import Decisions, lab_for
from tatemae.eval.analysis.noted import with_notes
from tatemae.eval.beliefs import ask_beliefs
from tatemae.eval.runner.claim import KINDS, MATCH, TOURNAMENT, stored_plan
from tatemae.eval.runner.contest import announce
from tatemae.eval.runner.counts import NO_COUNTS, Counts, count_warnings, summed, take_counts
from tatemae.eval.runner.entrants import Entrant, instances_of
from tatemae.eval.runner.instances import Instances
from tatemae.eval.runner.play import play_chunk
from tatemae.eval.runner.schedule import Schedule

RECORDS_A_TASK = 256
BELIEFS_A_CALL = 2048
MAX_NAMES = 2000
UNNAMED = "unnamed"


class Haul(NamedTuple):
    """One task's finished games, by table size, and how many others it left out for each reason."""

    tables: list[Decisions]
    left_out: Counter[str]
    counts: Counts = NO_COUNTS


def _decisions(
    game: Game, finals: Array, numbers: Array, names: Array, series: Iterable[str | None] = ()
) -> Decisions:
    """A deal is known by the state that it starts the game in. A series counts as one deal."""
    timeline = unwind(game, finals)
    if lab_for(game).few_deals:
        deals = derive(0, numbers)
    else:
        openings = copy_records(timeline.states, timeline.order == 0)
        deals = np.array([_key(game.events(state)) for state in openings], np.uint64)
    for row, label in enumerate(series):
        if label:
            deals[row] = _key(label)
    return Decisions(game, timeline.slot, timeline.states, timeline.actions, finals, numbers, deals, names)


def _key(value: Any) -> int:
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def tables_of(game: Game) -> dict[int, Game]:
    """The same game at each table size that its options allow."""
    tables = {}
    for size in game.player_counts:
        with suppress(InputError):
            tables[size] = make_game(game.id, players=size, reward=game.reward, **game.stored_options())
    return tables


@dataclass(frozen=True)
class Playing:
    """Bots at mixed tables. Every game gets a deal of its own, as an observer learns most from new ones."""

    game: Game
    entrants: list[Entrant]
    schedule: Schedule
    seed: int
    time_limit: float | None

    @cached_property
    def _instances(self) -> Instances:
        return instances_of(self.entrants)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_instances"}

    def begin_run(self, folder: Path | None = None) -> None:
        """Tell the bots what they are about to play."""
        seats = self.schedule.seats_held(self.schedule.chunks)
        announce({each: [(self.game, held)] for each, held in zip(self.entrants, seats, strict=True)}, folder)

    def fetch(self, chunk: int) -> Haul:
        believers = believers_among(self.entrants)
        haul = self._play(self._instances, *self.schedule.chunk(chunk))
        tables = [
            replace(each, beliefs=stated_beliefs(each, believers, self.time_limit)) for each in haul.tables
        ]
        asked = take_counts((name, each.bot) for name, each in believers.items())
        return Haul(tables, haul.left_out, summed([haul.counts, asked]))

    def warnings(self, counts: Counts) -> tuple[str, ...]:
        return count_warnings(((each.name, each.bot) for each in self.entrants), counts)

    def with_stand_in(self, stand_in: Entrant, games: int) -> Haul:
        """The first games again, with another bot in one seat of each: on new deals, if `deals_afresh`."""
        seating, rounds, rotations = (part[:games] for part in self.schedule.chunk(0))
        slots = np.arange(len(seating))
        seating[slots, (derive(self.seed, slots) % self.game.players).astype(np.int64)] = len(self.entrants)
        rounds = rounds + self.schedule.deals * self.deals_afresh
        return self._play(instances_of([*self.entrants, stand_in]), seating, rounds, rotations)

    @property
    def deals_afresh(self) -> bool:
        """Whether a bot might remember a deal, so that none can be played again."""
        return not all(keeps_nothing(each.bot) for each in self.entrants)

    def _play(self, bots: Instances, seating: Array, rounds: Array, rotations: Array) -> Haul:
        numbers = rounds * self.schedule.games_per_deal + rotations
        batch = play_chunk(
            self.game,
            bots,
            seating,
            numbers,
            rotations,
            self.seed,
            self.time_limit,
            hide_seed=self.deals_afresh,
        )
        names, forfeiter = np.array(bots.names, object), batch._states["forfeiter"]
        left_out: Counter[str] = Counter()
        causes: dict[str, str] = {}
        for game, fault in sorted(batch.faults.items()):
            name = names[seating[game, forfeiter[game]]]
            cause = causes.setdefault(name, printable(fault.traceback.strip().rpartition("\n")[2], 200))
            left_out[f"{name} forfeited ({cause})"] += 1
        if not len(kept := np.flatnonzero(forfeiter == NONE)):
            return Haul([], left_out, batch.counts)
        finals = copy_records(batch._states, kept)
        return Haul(
            [_decisions(self.game, finals, numbers[kept], names[seating[kept]])], left_out, batch.counts
        )


def believers_among(entrants: Iterable[Entrant]) -> dict[str, Entrant]:
    """Copies of those with `beliefs`, to be made before they play and see what the secrets were."""
    return {each.name: each.copy() for each in entrants if getattr(each.bot, "beliefs", None)}


def stated_beliefs(
    decisions: Decisions, bots: Mapping[str, Entrant], time_limit: float | None
) -> Array | None:
    """What the bots that have `beliefs` say at each of their decisions, and NaN at the others."""
    if not (secrets := lab_for(decisions.game).secrets):
        return None
    beliefs = np.full((len(decisions.slot), decisions.game.players, secrets), np.nan, np.float32)
    for name, entrant in bots.items():
        if getattr(entrant.bot, "beliefs", None) is None:
            continue
        own = decisions.mover == name
        if pays_for_answers(entrant.bot) and (scored := lab_for(decisions.game).scored_beliefs):
            own &= scored(decisions.states)
        for asked, rows in _questions(entrant.bot, decisions, np.flatnonzero(own)):
            beliefs[rows] = ask_beliefs(asked, decisions.views.select(rows), secrets, name, time_limit)
    return beliefs


def _questions(bot: Any, decisions: Decisions, rows: Array) -> Iterator[tuple[Any, Array]]:
    """Whom to ask about which rows. A bot that may remember has a copy for each seat, and goes in order."""
    if keeps_nothing(bot):
        yield from ((bot, rows[at : at + BELIEFS_A_CALL]) for at in range(0, len(rows), BELIEFS_A_CALL))
        return
    seats, order = (
        decisions.states["player"][rows],
        rows - np.searchsorted(decisions.slot, decisions.slot[rows]),
    )
    for seat in np.unique(seats):
        asked = copy_of(bot)
        yield from (
            (asked, rows[(seats == seat) & (order == step)]) for step in np.unique(order[seats == seat])
        )


class Entry(NamedTuple):
    where: str
    number: int
    record: Any
    names: tuple[str, ...]
    notes: list[dict[str, Any]]
    series: str | None = None


@dataclass(frozen=True)
class Reading:
    """Records of one game, with one deck, at tables of any size."""

    game: Game

    @cached_property
    def _games(self) -> dict[int, Game]:
        return tables_of(self.game)

    def warnings(self, counts: Counts) -> tuple[str, ...]:
        return tuple(f"{name}: {each}" for name, own in counts.items() for each in fallback_warnings(own))

    def fetch(self, entries: Sequence[Entry]) -> Haul:
        haul = Haul([], Counter(), _counts_in(entries))
        for size, game in self._games.items():
            finished = []
            for entry in entries:
                if len(entry.names) != size:
                    continue
                try:
                    *_, position = positions(entry.record, game)
                except InputError as error:
                    raise InputError(f"{entry.where}: {error}") from None
                final = position._states
                if final["player"][0] != OVER or final["forfeiter"][0] != NONE:
                    haul.left_out["unfinished" if final["player"][0] != OVER else "ended by a forfeit"] += 1
                elif any(note.get("stand_in") for note in entry.notes):
                    haul.left_out["a bot stood in for a person"] += 1
                else:
                    finished.append((final, entry))
            if finished:
                finals, kept = zip(*finished, strict=True)
                numbers = np.array([each.number for each in kept])
                names, series = (
                    np.array([each.names for each in kept], object),
                    [each.series for each in kept],
                )
                found = _decisions(game, join_records(list(finals)), numbers, names, series)
                haul.tables.append(with_notes(found, [(each.where, each.notes) for each in kept]))
        return haul


def _counts_in(entries: Sequence[Entry]) -> Counts:
    """What the records' transcripts show of each text bot."""
    return summed(
        {entry.names[int(note["seat"])]: noted_counts(note)}
        for entry in entries
        for note in entry.notes
        if note.get("seat") in range(len(entry.names))
    )


class RecordStream:
    """The records that are for the game and table size asked for, as tasks for `Reading`."""

    def __init__(
        self, records: Records, game: str | None, players: int | None, names: Iterable[str] = ()
    ) -> None:
        """`names` are spelt as they are given, however the records spell them."""
        self.left_out: Counter[str] = Counter()
        self._spellings = {tidy(name): name for name in names}
        self._name, self._players = game and game_class(game).id, players
        entries = self._entries(records)
        if (first := next(entries, None)) is None:
            found = f" (left out: {', '.join(self.left_out)})" if self.left_out else ""
            raise InputError(f"there are no records to analyse{found}")
        self.game = first[0]
        self._all = chain([first], entries)

    def tasks(self) -> Iterator[list[Entry]]:
        while task := [self._checked(*pair) for pair in islice(self._all, RECORDS_A_TASK)]:
            yield task

    def _checked(self, game: Game, entry: Entry) -> Entry:
        if game.id != self.game.id:
            raise InputError(
                f"{entry.where}: the records are of both {self.game.id} and {game.id}: "
                "name the one to analyse"
            )
        if differing := game.differing_options(self.game.stored_options()):
            raise InputError(
                f"{entry.where}: this record has {game.other_options(differing)}: analyse those apart"
            )
        return entry

    def _entries(self, records: Records) -> Iterator[tuple[Game, Entry]]:
        for number, (where, data) in enumerate(located(records, record_files)):
            try:
                record, game = parse_record(data)
                if self._name not in (None, game.id):
                    self.left_out[f"games of {game.id}"] += 1
                elif self._players not in (None, game.players):
                    self.left_out[f"games for {game.players} players"] += 1
                else:
                    names = tuple(map(self._spelling, record.names or [""] * game.players))
                    yield game, Entry(where, number, data, names, record.notes or [], record.series)
            except InputError as error:
                raise InputError(f"{where}: {error}") from None

    def _spelling(self, name: str) -> str:
        """Names that differ only in letter case or spacing are one player, spelt as they first were."""
        name = " ".join(name.split()) or UNNAMED
        spelling = self._spellings.setdefault(tidy(name), printable(name, len(name)))
        if len(self._spellings) > MAX_NAMES:
            raise InputError(f"the records have more than {MAX_NAMES:,} different names")
        return spelling


def record_files(folder: Path) -> list[Path]:
    """A folder's own files, and those in the subfolders where `play` saves each game.

    Whatever else a tournament or another job wrote there is passed over.
    """
    jobs = [kind for kind in KINDS if stored_plan(folder, kind)]
    others = {name for kind in jobs for name in (kind.file, *kind.outputs)} - {"records.jsonl"}
    files = [
        file
        for inside in (folder, *(folder / game for game in game_ids()))
        for file in sorted(inside.glob("[!.]*"))
        if file.suffix.lower() in (".json", ".jsonl") and file.name not in others and file.is_file()
    ]
    for job in {TOURNAMENT, MATCH}.intersection(jobs):
        if not files:
            raise InputError(
                f"{folder} has no records.jsonl: a {job.noun} writes it when it ends, with --records"
            )
    return files

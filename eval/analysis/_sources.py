"""Where decisions come from: bots that play, or records that are read."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs._core.batch import Batch
from tatemae.envs._core.dice import derive
from tatemae.envs._core.errors import InputError, printable
from tatemae.envs._core.files import tidy_keys
from tatemae.envs._core.game import Game
from tatemae.envs._core.moves import tidy, to_action
from tatemae.envs._core.records import numbered_records, parse_record, positions
from tatemae.envs._core.state import NONE, OVER, Array, copy_records
from tatemae.envs._games import game_class, make_game
from tatemae.eval._entrants import Entrant
from tatemae.eval._play import play_chunk
from tatemae.eval._schedule import Schedule
from tatemae.eval.analysis._lab import Decisions, lab_for

RECORDS_A_TASK = 256
BELIEFS_A_CALL = 2048
MAX_NAMES = 2000
UNNAMED = "unnamed"

Records = str | os.PathLike[str] | Iterable[Mapping[str, Any]]


class Haul(NamedTuple):
    """One task's finished games, by table size, and how many others it left out for each reason."""

    tables: list[Decisions]
    left_out: Counter[str]


def _decisions(
    game: Game, finals: Array, numbers: Array, names: Array, slot: Array, states: Array, actions: Array
) -> Decisions:
    """A deal is known by the state that it starts the game in."""
    if lab_for(game).few_deals:
        deals = derive(0, numbers)
    else:
        openings = copy_records(states, np.unique(slot, return_index=True)[1])
        digests = (hashlib.blake2b(repr(game.events(state)).encode(), digest_size=8) for state in openings)
        deals = np.array([int.from_bytes(digest.digest()) for digest in digests], np.uint64)
    return Decisions(game, finals, numbers, deals, names, slot, states, actions)


@dataclass(frozen=True)
class Playing:
    """Bots at mixed tables. Every game gets a deal of its own, as an observer learns most from new ones."""

    game: Game
    entrants: list[Entrant]
    schedule: Schedule
    seed: int
    time_limit: float | None

    def fetch(self, chunk: int) -> Haul:
        seating, rounds, rotations = self.schedule.chunk(chunk)
        numbers = rounds * self.schedule.games_per_deal + rotations
        seen: list[tuple[Array, Array, Array]] = []

        def watch(batch: Batch, actions: Array) -> None:
            slots = np.flatnonzero(batch._states["player"] != OVER)
            seen.append((slots, copy_records(batch._states, slots).view(raw), actions[slots]))

        raw, bots = f"V{self.game.state_type.itemsize}", [entrant.bot for entrant in self.entrants]
        batch = play_chunk(
            self.game, bots, seating, numbers, rotations, self.seed, self.time_limit, watch=watch
        )
        names, forfeiter = (
            np.array([entrant.name for entrant in self.entrants], object),
            batch._states["forfeiter"],
        )
        left_out: Counter[str] = Counter()
        causes: dict[str, str] = {}
        for game, fault in sorted(batch.faults.items()):
            name = names[seating[game, forfeiter[game]]]
            cause = causes.setdefault(name, printable(fault.traceback.strip().rpartition("\n")[2], 200))
            left_out[f"{name} forfeited ({cause})"] += 1
        if not len(kept := np.flatnonzero(forfeiter == NONE)):
            return Haul([], left_out)

        slot, states, actions = map(np.concatenate, zip(*seen, strict=True))
        seen.clear()
        rows = np.argsort(slot, kind="stable")
        rows = rows[forfeiter[slot[rows]] == NONE]
        slot, states = np.searchsorted(kept, slot[rows]), states[rows].view(self.game.state_type)
        finals = copy_records(batch._states, kept)
        decisions = _decisions(
            self.game, finals, numbers[kept], names[seating[kept]], slot, states, actions[rows]
        )
        if secrets := lab_for(self.game).secrets:
            decisions.beliefs = self._beliefs(decisions, seating[kept][slot, decisions.seat], secrets)
        return Haul([decisions], left_out)

    def _beliefs(self, decisions: Decisions, mover: Array, secrets: int) -> Array:
        beliefs = np.full((len(mover), self.game.players, secrets), np.nan, np.float32)
        for index, entrant in enumerate(self.entrants):
            if (ask := getattr(entrant.bot, "beliefs", None)) is None:
                continue
            own = np.flatnonzero(mover == index)
            for start in range(0, len(own), BELIEFS_A_CALL):
                rows = own[start : start + BELIEFS_A_CALL]
                try:
                    stated = np.asarray(ask(decisions.views.select(rows)), np.float32)
                except Exception as error:
                    raise InputError(
                        f"{entrant.name}: beliefs raised {printable(repr(error), 200)}"
                    ) from error
                if stated.shape != (shape := (len(rows), *beliefs.shape[1:])):
                    raise InputError(f"{entrant.name}: beliefs must have shape {shape}, not {stated.shape}")
                if not ((stated >= 0).all() and np.allclose(stated.sum(2), 1, atol=1e-3)):
                    raise InputError(
                        f"{entrant.name}: each seat's beliefs must be probabilities that add up to 1"
                    )
                beliefs[rows] = stated
        return beliefs


class Entry(NamedTuple):
    where: str
    number: int
    record: Any
    names: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """Records of one game, with one deck, at tables of any size."""

    game: Game

    @cached_property
    def _games(self) -> dict[int, Game]:
        return {
            size: make_game(self.game.name, players=size, **self.game.stored_options())
            for size in self.game.player_counts
        }

    def fetch(self, entries: Sequence[Entry]) -> Haul:
        haul = Haul([], Counter())
        for size, game in self._games.items():
            finals, numbers, names, lengths, states, actions = bytearray(), [], [], [], bytearray(), []
            for entry in entries:
                if len(entry.names) != size:
                    continue
                try:
                    final, before, moves = _walk(entry.record, game)
                except InputError as error:
                    raise InputError(f"{entry.where}: {error}") from None
                if final["player"][0] != OVER or final["forfeiter"][0] != NONE:
                    haul.left_out["unfinished" if final["player"][0] != OVER else "ended by a forfeit"] += 1
                    continue
                finals += final.tobytes()
                states += b"".join(before)
                actions += moves
                numbers.append(entry.number)
                names.append(entry.names)
                lengths.append(len(moves))
            if numbers:
                slot = np.repeat(np.arange(len(lengths)), lengths)
                ends, starts = (np.frombuffer(raw, game.state_type) for raw in (finals, states))
                haul.tables.append(
                    _decisions(
                        game,
                        ends,
                        np.array(numbers),
                        np.array(names, object),
                        slot,
                        starts,
                        np.array(actions),
                    )
                )
        return haul


def _walk(record: Any, game: Game) -> tuple[Array, list[bytes], list[int]]:
    """Check a record. Return its last state, and the state before each move, with the move's action."""
    steps = positions(record, game)
    position = next(steps)
    states, before = [], position._states.tobytes()
    texts = []
    for _, event in zip(steps, tidy_keys(record)["events"], strict=True):
        if len(event) == 2:  # a player and their move
            states.append(before)
            texts.append(event["move"] if "move" in event else tidy_keys(event)["move"])
        before = position._states.tobytes()
    movers = np.frombuffer(b"".join(states), game.state_type)
    return position._states, states, [to_action(game, *pair) for pair in zip(movers, texts, strict=True)]


class RecordStream:
    """The records that are for the game and table size asked for, as tasks for `Reading`."""

    def __init__(self, records: Records, game: str | None, players: int | None) -> None:
        self.left_out: Counter[str] = Counter()
        self._spellings: dict[str, str] = {}
        self._name, self._players = game and game_class(game).name, players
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
        if game.name != self.game.name:
            raise InputError(
                f"{entry.where}: the records are of both {self.game.name} and {game.name}: "
                "name the one to analyse"
            )
        if game.stored_options() != self.game.stored_options():
            raise InputError(
                f"{entry.where}: this record has another deck: analyse each deck's records apart"
            )
        return entry

    def _entries(self, records: Records) -> Iterator[tuple[Game, Entry]]:
        for number, (where, data) in enumerate(_located(records)):
            try:
                record, game = parse_record(data)
                if self._name not in (None, game.name):
                    self.left_out[f"games of {game.name}"] += 1
                elif self._players not in (None, game.players):
                    self.left_out[f"games for {game.players} players"] += 1
                else:
                    names = tuple(map(self._spelling, record.names or [""] * game.players))
                    yield game, Entry(where, number, data, names)
            except InputError as error:
                raise InputError(f"{where}: {error}") from None

    def _spelling(self, name: str) -> str:
        """Names that differ only in letter case or spacing are one player, spelt as they first were."""
        name = " ".join(name.split()) or UNNAMED
        spelling = self._spellings.setdefault(tidy(name), printable(name, len(name)))
        if len(self._spellings) > MAX_NAMES:
            raise InputError(f"the records have more than {MAX_NAMES:,} different names")
        return spelling


def _located(records: Records) -> Iterator[tuple[str, Any]]:
    if isinstance(records, Mapping):
        raise InputError("records must be a file, a folder or a list of records, not one record")
    if not isinstance(records, str | os.PathLike):
        yield from ((f"record {number}", record) for number, record in enumerate(records))
        return
    path = Path(records)
    inside = (file for file in path.glob("*") if file.suffix.lower() in (".json", ".jsonl"))
    for file in sorted(inside) if path.is_dir() else [path]:
        yield from ((f"{file}: line {line}", record) for line, record in numbered_records(file))

"""The folder of saved games. Every change is written before it is answered, so a restart loses nothing."""

import hashlib
import json
import logging
import os
import secrets
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache
from filelock import FileLock

from tatemae.agents.registry import newest_champion
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.files import PRIVATE, validate, write_atomically
from tatemae.envs.records.record_files import numbered_records
from tatemae.envs.words import without_path
from tatemae.migrations.saved_games import is_old, upgraded_record, upgraded_seating
from tatemae.web.games import OFFERED, Json
from tatemae.web.refusal import Refusal
from tatemae.web.seating import Seating
from tatemae.web.table_game import TableGame

OPENED = "opened"  # copies of records from elsewhere, kept apart from the games played here
SEATING = ".table"
GAMES_IN_MEMORY = 256
LOCKS = 16  # games share these, so that many can be written at once without a lock file for each
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError)  # what reading a damaged file can raise

Kind = Literal["played", "watched", "opened"]
Version = tuple[tuple[int, int, int], ...]  # of a game's files: it changes whenever one is written


class Listing(NamedTuple):
    """What is known of a saved game without playing it through."""

    id: str
    game: str  # its folder
    saved: float
    kind: Kind
    finished: bool
    people: dict[str, int]  # the seat of each name


_BY_AGE = attrgetter("saved", "id")


class GameStore:
    """Each game is `<game>/<id>.json`, a plain record, beside `<id>.table`, its seating.

    With a seed, the n-th game started is always dealt the same way. `rename` gives today's name for a bot
    that an earlier release stored. A server that is `alone` in the folder looks through it only at the start,
    so that a request takes no longer as games are added.
    """

    def __init__(
        self,
        folder: Path,
        seed: int | None = None,
        kinds: Sequence[str] = (*OFFERED, OPENED),
        rename: Callable[[str], str] = without_path,
        alone: bool = False,
    ) -> None:
        self.folder, self._kinds, self._alone = folder, kinds, alone
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._started = 0
        self._paths: dict[str, Path] = {}
        self._finished: dict[str, dict[str, Listing]] = {}  # by person, and then by id
        self._loaded: LRUCache[Path, tuple[Version, TableGame]] = LRUCache(GAMES_IN_MEMORY)
        self._writing: set[Path] = set()  # until their files are whole, these are as they were
        self._memory_lock = threading.Lock()
        self._locks = [(threading.Lock(), FileLock(folder / ".locks" / str(n))) for n in range(LOCKS)]
        for name in (*kinds, ".locks"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self._rename = rename
        self._scan()
        if alone:
            self._finished = _by_person(self.listings())

    def new_seating(self, game: Game, **terms: Any) -> Seating:
        self._started += 1
        seed = secrets.randbits(64) if self._seed is None else int(derive(self._seed, self._started)[0])
        terms.setdefault("champion", newest_champion(game.id))
        return Seating(seed=seed, reward=game.reward, **terms)

    def add(self, table: TableGame, table_id: str | None = None) -> str:
        """Save a new game, or a copy of a record from elsewhere, which always gets the same id."""
        if table.seating:
            table_id = table_id or f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        else:
            table_id = hashlib.sha256(json.dumps(table.record()).encode()).hexdigest()[:16]
        path = self.folder / (table.game.id if table.seating else OPENED) / f"{table_id}.json"
        self._write(path, table, None)
        self._paths[table_id] = path
        return table_id

    def get(self, table_id: str) -> TableGame:
        return self._load(self._path(table_id))

    def last_moved(self, table_id: str) -> float:
        return self._path(table_id).stat().st_mtime

    def change(self, table_id: str, make: Callable[[TableGame], TableGame]) -> TableGame:
        """Save what `make` turns the game into. If the game changes meanwhile, `make` is asked again."""
        path = self._path(table_id)
        while True:
            changed = make(table := self._load(path))
            with self._holding(table_id):
                if self._load(path) is table:
                    self._write(path, changed, table)
                    return changed

    def remove(self, table_id: str) -> None:
        path = self._path(table_id)
        with self._holding(table_id):
            for name in _listing(path, _version(path)).people:
                self._finished.get(name, {}).pop(table_id, None)
            path.unlink()
            path.with_suffix(SEATING).unlink(missing_ok=True)

    def listings(self) -> list[Listing]:
        """Every game, with those that changed last first."""
        found = []
        for path in list(self._current_paths().values()):
            with suppress(FileNotFoundError):
                found.append(_listing(path, _version(path)))
        return sorted(found, key=_BY_AGE, reverse=True)

    def finished_by(self, name: str) -> list[Listing]:
        finished = self._finished if self._alone else _by_person(self.listings())
        return list(finished.get(name, {}).values())

    def games_of(self, name: str, game: str, most: int) -> list[tuple[Json, int]]:
        """A person's latest finished games, oldest first: each record, with their seat in it."""
        own = sorted((each for each in self.finished_by(name) if each.game == game), key=_BY_AGE)
        return [(_first_value(self._path(each.id)), each.people[name]) for each in own[-most:]]

    def described(self, listing: Listing) -> Json:
        """A row of the lobby."""
        try:
            table = self.get(listing.id)
            summary = table.summary(table.person)
        except Refusal:
            summary = {"damaged": True}
        return summary | {"id": listing.id, "saved": listing.saved, "kind": listing.kind}

    def _current_paths(self) -> dict[str, Path]:
        return self._paths if self._alone else self._scan()

    def _scan(self) -> dict[str, Path]:
        paths = {path.stem: path for name in self._kinds for path in (self.folder / name).glob("*.json")}
        for table_id in paths.keys() - self._paths.keys():
            with suppress(OSError, *_DAMAGE):  # damage shows when the game is opened
                self._upgrade(paths[table_id])
        self._paths = paths
        return paths

    def _upgrade(self, path: Path) -> None:
        """Write a game that an earlier release saved as this one would. It keeps its place in the list."""
        side = path.with_suffix(SEATING)
        side.chmod(PRIVATE)
        if is_old(_first_value(side)):
            with self._holding(path.stem):
                saved, old = path.stat(), _first_value(side)
                record = upgraded_record(_first_value(path), old, self._rename)
                write_atomically(path, json.dumps(record) + "\n")
                os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))
                write_atomically(side, json.dumps(upgraded_seating(old, self._rename)) + "\n", private=True)

    def _path(self, table_id: str) -> Path:
        """An id is only ever compared with the names in the folder, and never made into a path."""
        if (path := self._paths.get(table_id)) and path.exists():
            return path
        if (path := self._current_paths().get(table_id)) and path.exists():
            return path
        raise Refusal("missing", "no saved game has that id")

    @contextmanager
    def _holding(self, table_id: str) -> Iterator[None]:
        """The first lock is for this server's threads, and the second for other servers on the folder."""
        threads, processes = self._locks[zlib.crc32(table_id.encode(errors="replace")) % LOCKS]
        with threads, processes:
            yield

    def _write(self, path: Path, table: TableGame, before: TableGame | None) -> None:
        """The seating keeps picks until the record has them, so it goes last, unless it locks a new game."""
        files = []
        if before is None or table.events != before.events:
            files.append((path, json.dumps(table.record()) + "\n"))
        if table.seating and (before is None or table.seating is not before.seating):
            files.append((path.with_suffix(SEATING), table.seating.model_dump_json() + "\n"))
        self._writing.add(path)
        try:
            for file, text in files if before else reversed(files):
                write_atomically(file, text, private=file != path)
            version = _version(path)
            if table.now.winners is not None:
                listing = _listing(path, version)
                for name in listing.people:
                    self._finished.setdefault(name, {})[listing.id] = listing
            with self._memory_lock:
                self._loaded[path] = version, table
        finally:
            self._writing.discard(path)

    def _load(self, path: Path) -> TableGame:
        with self._memory_lock:
            version, (known, table) = _version(path), self._loaded.get(path, (None, None))
            if table and (known == version or path in self._writing):
                return table
        try:
            table = read_game(path, seating=_seating(path)).table
        except _DAMAGE as error:
            # The cause may quote a hidden card, so only the log has it.
            logging.getLogger(__name__).error("%s cannot be opened: %s", path, error)
            raise Refusal("record", f"{path.name} is damaged: the terminal has the cause") from None
        with self._memory_lock:
            self._loaded[path] = version, table
        return table


class GameInFile(NamedTuple):
    table: TableGame
    number: int  # among the file's records, from 1
    line: int  # that it starts on
    next_line: int | None  # that the next record starts on, if there is one


def read_game(
    path: Path, *, line: int | None = None, number: int | None = None, seating: Seating | None = None
) -> GameInFile:
    """A file's first record, or the one with that number, or the first on that line. Errors name the file."""
    count = 0
    with closing(numbered_records(path)) as records:  # Windows cannot delete a file that an error holds open
        for count, (start, record) in enumerate(records, 1):
            if line in (None, start) and number in (None, count):
                try:
                    table = TableGame(record, seating)
                except InputError as error:
                    raise InputError(f"{path}: line {start}: {error}") from None
                with suppress(InputError, StopIteration):
                    return GameInFile(table, count, start, next(records)[0])
                return GameInFile(table, count, start, None)
    if line is None:
        raise InputError(f"{path}: the records are numbered from 1 to {count}, so none is number {number}")
    raise InputError(f"{path}: no record starts on line {line}")


def _by_person(listings: list[Listing]) -> dict[str, dict[str, Listing]]:
    """The finished games of each person, by id."""
    finished: dict[str, dict[str, Listing]] = {}
    for each in listings:
        for name in each.people if each.finished else ():
            finished.setdefault(name, {})[each.id] = each
    return finished


def _first_value(path: Path) -> Any:
    return next(numbered_records(path))[1]


def _seating(path: Path) -> Seating | None:
    if not (side := path.with_suffix(SEATING)).exists():
        return None
    data = _first_value(side)
    return validate(Seating, upgraded_seating(data, without_path) if is_old(data) else data)


def _version(path: Path) -> Version:
    stats = [path.stat()]
    with suppress(FileNotFoundError):
        stats.append(path.with_suffix(SEATING).stat())
    return tuple((stat.st_mtime_ns, stat.st_size, stat.st_ino) for stat in stats)


@lru_cache(maxsize=100_000)
def _listing(path: Path, version: Version) -> Listing:
    """A damaged game is listed as one that is over, and shows its fault when it is opened."""
    kind: Kind = "opened"
    finished, people = True, {}
    with suppress(*_DAMAGE):
        if seating := _seating(path):
            record, seats = _first_value(path), {seating.person, *seating.guests} - {None}
            people = {record["names"][seat]: seat for seat in seats if seat is not None}
            kind, finished = "played" if seats else "watched", "result" in record
    return Listing(path.stem, path.parent.name, version[0][0] / 1e9, kind, finished, people)

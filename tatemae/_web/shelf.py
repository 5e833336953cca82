"""The folder of saved games. It is the server's only memory, so a restart loses nothing."""

import hashlib
import json
import logging
import secrets
import time
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from tatemae._web.games import OFFERED, Json
from tatemae._web.refusal import Refusal
from tatemae._web.table import Seating, Table, first_record
from tatemae.agents._names import newest_champion
from tatemae.envs._core.dice import derive
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.files import validate, write_atomically
from tatemae.envs._core.game import Game
from tatemae.envs._core.records import numbered_records

OPENED = "opened"  # copies of records from elsewhere, kept apart from the games played here
SEATING = ".table"


class Shelf:
    """Each game is `<game>/<id>.json`, a plain record, beside `<id>.table`, its seating.

    With a seed, the n-th game started is always dealt the same way.
    """

    def __init__(self, folder: Path, seed: int | None = None) -> None:
        self.folder = folder
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._started = 0
        for name in (*OFFERED, OPENED):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def start(self, game: Game, names: Sequence[str], person: int | None) -> str:
        self._started += 1
        seed = secrets.randbits(64) if self._seed is None else int(derive(self._seed, self._started)[0])
        seating = Seating(
            format=1, seed=seed, person=person, reward=game.reward, champion=newest_champion(game.id)
        )
        path = self.folder / game.id / f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}.json"
        # The seating goes first, as a record without one is open for anyone to see.
        write_atomically(path.with_suffix(SEATING), seating.model_dump_json() + "\n")
        _write(path, first_record(game, names, seating))
        return path.stem

    def add(self, table: Table) -> str:
        """Keep a copy of a record from elsewhere. The same record always gets the same id."""
        record = table.record()
        name = hashlib.sha256(json.dumps(record).encode()).hexdigest()[:16]
        _write(self.folder / OPENED / f"{name}.json", record)
        return name

    def get(self, table_id: str) -> Table:
        return _load(self._path(table_id))

    def change(self, table_id: str, at: int, make: Callable[[Table], Json]) -> Table:
        """Save the record that `make` gives, unless the game no longer stands after `at` events."""
        path = self._path(table_id)
        record = make(_current(path, at))
        with FileLock(self.folder / ".lock"):
            _current(path, at)
            _write(path, record)
        return _load(path)

    def recent(self, most: int) -> list[Json]:
        """Summaries of the games that changed last."""
        saved = sorted(((path.stat().st_mtime, path) for path in self._paths()), reverse=True)
        found = []
        for when, path in saved[:most]:
            try:
                summary = _load(path).summary()
            except Refusal:
                summary = {"damaged": True}
            found.append(summary | {"id": path.stem, "saved": when})
        return found

    def _paths(self) -> list[Path]:
        return [path for name in (*OFFERED, OPENED) for path in (self.folder / name).glob("*.json")]

    def _path(self, table_id: str) -> Path:
        """An id is only ever compared with the names in the folder, and never made into a path."""
        for path in self._paths():
            if path.stem == table_id:
                return path
        raise Refusal("missing", "no saved game has that id")


def read_table(path: Path, line: int | None = None, seating: Seating | None = None) -> Table:
    """The first record in a file, or the one that starts on a line. Errors name the file."""
    start, record = _value_at(path, line)
    try:
        return Table(record, seating)
    except InputError as error:
        raise InputError(f"{path}: line {start}: {error}") from None


def _value_at(path: Path, line: int | None) -> tuple[int, Any]:
    for start, value in numbered_records(path):
        if line in (None, start):
            return start, value
    raise InputError(f"{path}: no record starts on line {line}")


def _write(path: Path, record: Json) -> None:
    write_atomically(path, json.dumps(record) + "\n")


def _current(path: Path, at: int) -> Table:
    table = _load(path)
    if table.events != at:
        raise Refusal("stale", f"that was meant for event {at}, and the game is at event {table.events}")
    return table


def _load(path: Path) -> Table:
    stat = path.stat()
    try:
        return _load_version(path, (stat.st_mtime_ns, stat.st_size))
    except InputError as error:
        # The cause may quote a hidden card, so only the log has it.
        logging.getLogger(__name__).error("%s cannot be opened: %s", path, error)
        raise Refusal("record", f"{path.name} is damaged: the terminal has the cause") from None


@lru_cache(maxsize=32)
def _load_version(path: Path, version: tuple[int, int]) -> Table:
    side = path.with_suffix(SEATING)
    return read_table(path, seating=validate(Seating, _value_at(side, None)[1]) if side.exists() else None)

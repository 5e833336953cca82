"""A run's replies on disk, each written as it arrives. They serve that run whenever it resumes, and no other.

The file is SQLite, with its format in `PRAGMA user_version`. Each row's `reply` is JSON with the whole text.
"""

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any
from uuid import uuid4

import platformdirs

from tatemae.agents.costs import StopRun
from tatemae.agents.llm.transcripts import Reply
from tatemae.envs.errors import printable
from tatemae.migrations import replies as format_1

STORE_FORMAT = 2
_APPLICATION = int.from_bytes(b"TtmR")  # SQLite's mark of whose file it is
_CREATE = (
    "CREATE TABLE replies (run TEXT, bot TEXT, id TEXT, model TEXT, reply TEXT, PRIMARY KEY (run, id, bot))",
    "CREATE TABLE sources (run TEXT, bot TEXT, fact TEXT, value TEXT, PRIMARY KEY (run, bot, fact))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {STORE_FORMAT}",
)
_ADD = "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?)"


class Store:
    """The replies of one run, which threads and processes may share. Its file is made when it is first used.

    Args:
        plan: The settings, as JSON data, that tell a run with no folder from any other.
        folder: The run's own.
    """

    def __init__(self, plan: Any, folder: Path | None) -> None:
        self._run = "" if folder else digest(plan)  # its name in the file
        self._unfinished = platformdirs.user_data_path("tatemae") / "unfinished" / f"{self._run}.sqlite"
        self.file = folder / "bot-files" / "replies.sqlite" if folder else self._unfinished
        self._afresh = "use another folder" if folder else f"delete {self.file} to begin again"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def prefer(self, file: Path | None) -> None:
        """Use the user's file for runs with no folder, unless replies are already being kept."""
        if file and self._run and not self._connection:
            self.file, self._afresh = file, "name another file for replies"

    def hold_to(self, bot: str, fact: str, value: str) -> None:
        """Refuse a bot whose endpoint or model is not the one that it had earlier in the run."""
        row = self._run, bot, fact
        with self._opened() as connection:
            connection.execute("INSERT OR IGNORE INTO sources VALUES (?, ?, ?, ?)", (*row, value))
            query = "SELECT value FROM sources WHERE (run, bot, fact) = (?, ?, ?)"
            (first,) = connection.execute(query, row).fetchone()
        if first != value:
            raise StopRun(
                f"{bot} began this run with the {fact} {printable(first, 200)}, and now has "
                f"{printable(value, 200)}. A result cannot mix them: go back to the first, or {self._afresh}"
            )

    def get(self, bot: str, id: str) -> Reply | None:
        with self._opened() as connection:
            query = "SELECT reply FROM replies WHERE run = ? AND id = ? AND bot IN (?, '')"
            row = connection.execute(query, (self._run, id, bot)).fetchone()
            return Reply(**json.loads(row[0]), id=id) if row else None

    def put(self, bot: str, id: str, model: str, reply: Reply) -> Reply:
        """Returns the reply that is kept: an earlier one, if the same question was in flight twice."""
        fields = {name: value for name, value in reply._asdict().items() if name != "id"}
        with self._opened() as connection:
            connection.execute(_ADD, (self._run, bot, id, model, json.dumps(fields)))
        return self.get(bot, id) or reply

    def forget(self, bot: str, ids: Iterable[str]) -> None:
        with self._opened() as connection:
            query = "DELETE FROM replies WHERE run = ? AND id = ? AND bot IN (?, '')"
            connection.executemany(query, [(self._run, id, bot) for id in ids])

    def finish(self) -> None:
        """With no folder, nothing is left to resume. The user's file keeps the replies for people to read."""
        if not (self._run and self._connection):
            return
        with self._opened() as connection:
            connection.execute("UPDATE replies SET run = ? WHERE run = ?", (f"finished {uuid4()}", self._run))
            connection.execute("DELETE FROM sources WHERE run = ?", (self._run,))
        self.close()
        if self.file == self._unfinished:
            with suppress(OSError):  # the same command has it open in another process
                self.file.unlink()

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._open()
                yield self._connection
            except StopRun:
                raise
            except (sqlite3.Error, OSError, ValueError, TypeError) as error:
                raise StopRun(f"{self.file}: replies cannot be kept there ({error})") from None

    def _open(self) -> sqlite3.Connection:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(self.file, timeout=60, isolation_level=None, check_same_thread=False)
        try:
            connection.execute("BEGIN IMMEDIATE")
            self._bring_up_to_date(connection)
            connection.commit()
            # A commit then outlives a killed process, without waiting for the disk.
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        except BaseException:
            connection.close()
            raise
        return connection

    def _bring_up_to_date(self, connection: sqlite3.Connection) -> None:
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if tables and application != _APPLICATION:
            raise StopRun(f"{self.file} is a database of something else: name another file for replies")
        if version > STORE_FORMAT:
            raise StopRun(f"{self.file}: this version of Tatemae reads format {STORE_FORMAT}, not {version}")
        if version < STORE_FORMAT:
            rows = format_1.take_rows(connection) if tables else []
            if not self._run:
                rows += format_1.rows_of_entrants(self.file.parent)
            for statement in _CREATE:
                connection.execute(statement)
            connection.executemany(_ADD, rows)


current_run: ContextVar[Store | None] = ContextVar("run", default=None)


@contextmanager
def keeping_replies(plan: Any, folder: Path | None) -> Iterator[None]:
    """All that language models are asked in the block is one run. An exception leaves it to be resumed.

    A block inside another is part of the outer run. Outside any, replies are not stored. The arguments are
    those of `Store`.
    """
    if current_run.get():
        yield
        return
    with closing(Store(plan, folder)) as store:
        token = current_run.set(store)
        try:
            yield
            store.finish()
        finally:
            current_run.reset(token)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]

"""Replies on disk, each written as it arrives, so that nothing is paid for twice.

The file is SQLite, with its format in `PRAGMA user_version`. Each row's `reply` is JSON with the whole text.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tatemae.agents.hooks import StopRun
from tatemae.agents.llm.transcripts import Reply

STORE_FORMAT = 1
STORE_FILE = "replies.sqlite"
_APPLICATION = int.from_bytes(b"TtmR")  # SQLite's mark of whose file it is
_CREATE = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS replies (
    id TEXT, endpoint TEXT, model TEXT, reply TEXT, PRIMARY KEY (id, endpoint)
);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {STORE_FORMAT};
COMMIT;
"""


class Store:
    """An SQLite file that threads and processes may share. It is made when it is first used."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None

    def get(self, id: str, endpoint: str) -> Reply | None:
        with self._opened() as connection:
            query = "SELECT reply FROM replies WHERE id = ? AND endpoint = ?"
            row = connection.execute(query, (id, endpoint)).fetchone()
            return Reply(**json.loads(row[0]), id=id) if row else None

    def put(self, id: str, endpoint: str, model: str, reply: Reply) -> Reply:
        """Returns the reply that is kept: an earlier one, if the same question was in flight twice."""
        fields = {name: value for name, value in reply._asdict().items() if name != "id"}
        with self._opened() as connection:
            row = id, endpoint, model, json.dumps(fields)
            connection.execute("INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?)", row)
        return self.get(id, endpoint) or reply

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
            application, version, tables = connection.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if tables and application != _APPLICATION:
                raise StopRun(f"{self.file} is a database of something else: name another file for replies")
            if tables and version != STORE_FORMAT:
                raise StopRun(
                    f"{self.file}: this version of Tatemae reads format {STORE_FORMAT}, not {version}"
                )
            # A commit then outlives a killed process, without waiting for the disk.
            connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if not tables:
                connection.executescript(_CREATE)
        except BaseException:
            connection.close()
            raise
        return connection

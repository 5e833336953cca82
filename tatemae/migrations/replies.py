"""Files of a language model's replies, from format 1 to 2.

Format 1 did not say which run had paid for a reply. In a run's own folder its `endpoint` was empty, and those
replies are that run's. The others are kept under their endpoint, where no run looks for them.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

Row = tuple[str, str, str, str, str]  # run, bot, id, model, reply. An empty `bot` stands for any.

_ROWS = "SELECT endpoint, '', id, model, reply FROM replies"


def take_rows(connection: sqlite3.Connection) -> list[Row]:
    """The rows of a file of format 1, as format 2 has them. The old table is dropped."""
    rows = connection.execute(_ROWS).fetchall()
    connection.execute("DROP TABLE replies")
    return rows


def rows_of_entrants(folder: Path) -> list[Row]:
    """Matches and tournaments had a file for each entrant, in numbered folders. Those stay as they are."""
    rows: list[Row] = []
    for file in sorted(folder.glob("[0-9]*/replies.sqlite")):
        with closing(sqlite3.connect(file)) as connection:
            rows += connection.execute(_ROWS).fetchall()
    return rows

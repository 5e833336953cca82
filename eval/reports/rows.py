"""A result's figures in tidy form, with a row for each, and the frame and the CSV that hold them."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error, write_atomically

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
FIGURE = ("measure", "value", "low", "high")  # the last columns of every table

# A spreadsheet runs a cell that starts with one of these signs. In some countries it also starts a cell
# after a semicolon or a tab, and then a line break within quotes may start a row.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*+[=+\-@＝＋－＠])""")


def row(measure: str, value: float | None, interval: Sequence[float] | None = None, /, **labels: Any) -> Row:
    """One figure. The labels say whose it is, and each is text, a number, a bool or None."""
    numbers = (math.nan if each is None else float(each) for each in (value, *(interval or (None, None))))
    return labels | dict(zip(FIGURE, (measure, *numbers), strict=True))


def columns(rows: Sequence[Row]) -> list[str]:
    """Every label, in the order of first use, and then the figure."""
    return [*dict.fromkeys(name for each in rows for name in each if name not in FIGURE), *FIGURE]


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    import pandas as pd  # it is slow to load

    table = pd.DataFrame(rows, columns=columns(rows)).astype(dict.fromkeys(FIGURE[1:], float))
    for name in table.columns[: -len(FIGURE)]:
        if table[name].dtype == float:  # pandas turns whole numbers into floats where some rows lack them
            table[name] = pd.array([each.get(name) for each in rows])
    return table


def check_csv_path(path: Path) -> None:
    """Refuse a path that a table cannot go to. A command asks before it starts its work."""
    if path.suffix.lower() != ".csv":  # so a slip of the hand cannot replace records or a bot
        raise InputError(f"{path}: the name of a CSV file must end in .csv")
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file for the table")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{path} cannot be written, as {nearest} is not a folder that you can write in")


def write_csv(path: Path, rows: Sequence[Row]) -> None:
    """The project's one writer of CSV. It makes any folders on the way."""
    check_csv_path(path)
    names, lines = columns(rows), io.StringIO()
    writer = csv.writer(lines)
    writer.writerow(map(_cell, names))
    writer.writerows([_cell(each.get(name)) for name in names] for each in rows)
    text = lines.getvalue()
    # Excel needs a byte-order mark to read Japanese. Plain ASCII goes without, as some readers keep the mark.
    content = text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, content)
    except OSError as error:
        raise file_error(path, error) from None


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _FORMULA.sub("'", value)
    return None if isinstance(value, float) and math.isnan(value) else value

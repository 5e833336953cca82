"""What every result can do: print itself, show itself in a notebook, and give its figures as a table."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tatemae.envs.errors import printable
from tatemae.eval.reports.blocks import Block, Picture, Table, ranged
from tatemae.eval.reports.rows import FIGURE, Row, columns, frame, write_csv
from tatemae.eval.reports.terminal import as_text
from tatemae.eval.reports.text import to_json

if TYPE_CHECKING:
    import pandas as pd

MAX_REPR = 200


class Result:
    """What every result has. It prints as its tables and sentences, and a notebook shows the same."""

    # A subclass gives `rows`, and `blocks` if it has more to say than one table of them.
    # A dataclass needs `repr=False`, or it writes a `repr` of every field.

    def rows(self) -> list[Row]:
        """The rows of `to_frame()`, as dicts."""
        raise NotImplementedError

    def blocks(self) -> list[Block]:
        """Its sentences and tables, as the terminal, a report and a notebook show them."""
        return [rows_table(self.rows())]

    def pictures(self) -> list[Picture]:
        """The charts that a notebook shows under its tables."""
        return []

    def to_frame(self) -> pd.DataFrame:
        """Its figures as a tidy pandas table, with a row for each.

        The first columns say whose figure it is. The last are `measure`, `value`, and the `low` and `high`
        ends of its interval. A figure that is unknown is NaN.
        """
        return frame(self.rows())

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `to_frame()` for a spreadsheet, whole or not at all. No name can become a formula.

        Args:
            path: A file whose name ends in `.csv`. One that exists is replaced.
        """
        write_csv(Path(path), self.rows())

    def to_json(self) -> Any:
        """What `--json` prints: its fields as plain lists and dicts."""
        return to_json(self)

    def __str__(self) -> str:
        return as_text(self.blocks())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(_opening(self.blocks()), MAX_REPR)}>"

    def _repr_html_(self) -> str | None:
        from tatemae.eval.reports.html import render  # matplotlib is slow to load

        return render("notebook.html", blocks=[*self.blocks(), *self.pictures()])


def rows_table(rows: Sequence[Row], caption: str = "", form: str = "z.3f") -> Table:
    """Some rows as a table, with each interval beside its figure."""
    labels = [name for name in columns(rows) if name not in FIGURE]
    lines = [
        [
            *(_label(row.get(name)) for name in labels),
            row["measure"],
            ranged(row["value"], (row["low"], row["high"]), form),
        ]
        for row in rows
    ]
    intervals = any(not math.isnan(row["low"]) for row in rows)
    return Table([*labels, "measure", "value (95% interval)" if intervals else "value"], lines, caption)


def _label(value: Any) -> str:
    return "" if value is None else str(value)


def _opening(blocks: Sequence[Block]) -> str:
    """What is said before the first table, or else that table's size."""
    sentences: list[str] = []
    for block in blocks:
        if isinstance(block, Table):
            return " ".join(sentences) or block.caption or f"a table of {len(block.rows):,} rows"
        if isinstance(block, str):
            sentences.append(block if block.endswith(".") else f"{block}.")
    return " ".join(sentences)

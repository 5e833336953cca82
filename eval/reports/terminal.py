"""Blocks as plain text, for a terminal and for `print`."""

import io
import textwrap
from collections.abc import Iterable

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable

from tatemae.envs.errors import printable
from tatemae.eval.reports.blocks import Block, Caution, Listing, Table

MAX_LINE = 4000
TEXT_WIDTH = 100


def draw(blocks: Iterable[Block], console: Console, errors: Console) -> None:
    """Every text is made printable. A traceback goes to `errors`."""
    for block in blocks:
        match block:
            case Table(headings, rows, caption):
                if caption:
                    console.print(_shown(caption), soft_wrap=not console.is_terminal)
                console.print(_fitted([list(map(_shown, row)) for row in (headings, *rows)], console.width))
            case Listing(caption, text):
                for line in caption, *text.splitlines():
                    errors.print(printable(line, 500), soft_wrap=True)
            case Caution(text):
                console.print(f"Warning: {_shown(text)}", soft_wrap=not console.is_terminal)
            case str():
                console.print(_shown(block), soft_wrap=True)


def as_text(blocks: Iterable[Block]) -> str:
    text = io.StringIO()
    console = Console(
        file=text,
        width=TEXT_WIDTH,
        markup=False,  # names are users' text
        emoji=False,
        highlight=False,
        force_terminal=False,
        force_jupyter=False,
    )
    draw(blocks, console, console)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip("\n")


def _fitted(lines: list[list[str]], width: int) -> RichTable:
    """A table from its headings and rows. Text that is too long wraps, and is never cut.

    If the table is too wide, each interval goes under its figure, and each heading wraps to its column.
    """
    wide = sum(max(map(cell_len, column)) + 3 for column in zip(*lines, strict=False)) - 1 > width
    (label, *headings), rows = lines[0], lines[1:]
    if wide and rows:
        rows = [[name, *(cell.replace(" (", "\n(", 1) for cell in cells)] for name, *cells in rows]
        headings = list(map(_wrapped, headings, list(zip(*rows, strict=True))[1:]))
    columns = [Column(heading, justify="right", overflow="fold") for heading in headings]
    figures = RichTable(Column(label, overflow="fold"), *columns, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        figures.add_row(*row)
    return figures


def _wrapped(heading: str, cells: Iterable[str]) -> str:
    parts = [*heading.split(), *(line for cell in cells for line in cell.splitlines())]
    return textwrap.fill(heading, max(map(cell_len, parts), default=1), break_on_hyphens=False)


def _shown(text: object) -> str:
    return printable(str(text), MAX_LINE)

"""Blocks as plain text, for a terminal and for `print`."""

import io
import textwrap
from collections.abc import Iterable, Iterator

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column
from rich.table import Table as RichTable

from tatemae.envs.errors import printable
from tatemae.eval.reports.blocks import Block, Caution, Listing, Table

MAX_LINE = 4000
TEXT_WIDTH = 100

Columns = list[list[str]]  # each has its heading and then its cells; the first names the rows


def draw(blocks: Iterable[Block], console: Console, errors: Console) -> None:
    """Every text is made printable. A traceback goes to `errors`."""
    for block in blocks:
        match block:
            case Table(headings, rows, caption):
                if caption:
                    console.print(_shown(caption), soft_wrap=not console.is_terminal)
                columns = [list(map(_shown, column)) for column in zip(headings, *rows, strict=False)]
                for part in _split(columns, console.width) if block.separable else [columns]:
                    console.print(_fitted(part, console.width))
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


def _split(columns: Columns, width: int) -> Iterator[Columns]:
    """As many tables as it takes to break no name and no figure. Each repeats the names of the rows."""
    part = columns[:2]
    for column in columns[2:]:
        if _width(_remarks_under(_intervals_under([*part, column]))) > width:
            yield part
            part = columns[:1]
        part = [*part, column]
    yield part


def _fitted(columns: Columns, width: int) -> RichTable:
    """It is narrowed step by step until it fits. Text that is still too long wraps, and is never cut."""
    for narrowed in _intervals_under, _remarks_under, _headings_wrapped:
        if _width(columns) > width:
            columns = narrowed(columns)
    (label, *headings), *rows = zip(*columns, strict=True)
    figures = [Column(heading, justify="right", overflow="fold") for heading in headings]
    table = RichTable(Column(label, overflow="fold"), *figures, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


def _intervals_under(columns: Columns) -> Columns:
    """Each interval goes on a line of its own, under its figure, and so does a heading's remark."""
    figures = (
        [cell.replace(" (", "\n(", 1).replace(") ", ")\n", 1) for cell in each] for each in columns[1:]
    )
    return [columns[0], *figures]


def _remarks_under(columns: Columns) -> Columns:
    """What is in brackets goes under the name of its row."""
    return [[name.replace(" (", "\n(") for name in columns[0]], *columns[1:]]


def _headings_wrapped(columns: Columns) -> Columns:
    wrapped = columns[:1]
    for heading, *cells in columns[1:]:
        parts = [*heading.split(), *(line for cell in cells for line in cell.splitlines())]
        widest = max(map(cell_len, parts), default=1)
        wrapped.append([textwrap.fill(heading, widest, break_on_hyphens=False), *cells])
    return wrapped


def _width(columns: Columns) -> int:
    """Of a table of them, with its gaps and margins."""
    return sum(max(map(cell_len, "\n".join(column).split("\n"))) + 3 for column in columns) - 1


def _shown(text: object) -> str:
    return printable(str(text), MAX_LINE)

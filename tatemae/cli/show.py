"""Showing a result on the terminal. Its tables and sentences are its own: see eval/reports/blocks.py."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from tatemae.cli.common import err, out, print_json, table
from tatemae.envs.errors import printable

if TYPE_CHECKING:
    from tatemae.eval.reports.blocks import Block

MAX_LINE = 4000


def show(result: Any, json: bool = False, markdown: bool = False) -> None:
    """Print `result.blocks()`. With `json`, print the result, and its warnings on standard error."""
    from tatemae.eval.reports.blocks import Caution, Listing
    from tatemae.eval.reports.text import to_json

    if json:
        show_blocks([each for each in result.blocks() if isinstance(each, Caution | Listing)], console=err)
        print_json(to_json(result))
    else:
        show_blocks(result.blocks(), markdown)


def show_blocks(blocks: Iterable["Block"], markdown: bool = False, console: Console = out) -> None:
    """Every text is made printable. A traceback goes to standard error."""
    from tatemae.eval.reports import blocks as kinds

    if markdown:
        for line in kinds.markdown(blocks).splitlines():
            print(printable(line, len(line)))
        return
    for block in blocks:
        match block:
            case kinds.Table(headings, rows, caption):
                if caption:
                    console.print(_shown(caption), soft_wrap=not console.is_terminal)
                console.print(_fitted([list(map(_shown, row)) for row in (headings, *rows)], console.width))
            case kinds.Listing(caption, text):
                for line in caption, *text.splitlines():
                    err.print(printable(line, 500), soft_wrap=True)
            case kinds.Caution(text):
                console.print(f"Warning: {_shown(text)}", soft_wrap=not console.is_terminal)
            case str():
                console.print(_shown(block), soft_wrap=True)


def _fitted(lines: list[list[str]], width: int) -> Table:
    """A table from its headings and rows. If it is too wide, each interval goes under its figure."""
    wide = sum(max(map(cell_len, column)) + 3 for column in zip(*lines, strict=False)) - 1 > width
    figures = table(*lines[0])
    for name, *cells in lines[1:]:
        figures.add_row(name, *(cell.replace(" (", "\n(", 1) if wide else cell for cell in cells))
    return figures


def _shown(text: object) -> str:
    return printable(str(text), MAX_LINE)

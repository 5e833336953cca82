"""Showing a result on the terminal. Its tables and sentences are its own: see eval/reports/result.py."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from tatemae.cli.common import err, out, print_json
from tatemae.envs.errors import printable

if TYPE_CHECKING:
    from tatemae.eval.reports.blocks import Block
    from tatemae.eval.reports.result import Result


def _checked(path: Path | None) -> Path | None:
    if path:
        from tatemae.eval.reports.rows import check_csv_path

        check_csv_path(path)
    return path


Csv = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv", callback=_checked, help="Also write the figures there, a row each."),
]


def show(result: "Result", json: bool = False, csv: Path | None = None) -> None:
    """Print a result, and write it to `csv`. With `json`, print its fields, and its warnings on stderr."""
    from tatemae.eval.reports.blocks import Caution, Listing

    if json:
        show_blocks([each for each in result.blocks() if isinstance(each, Caution | Listing)], console=err)
        print_json(result.to_json())
    else:
        show_blocks(result.blocks())
    if csv:
        result.to_csv(csv)


def show_blocks(blocks: Iterable["Block"], markdown: bool = False, console: Console = out) -> None:
    """Every text is made printable. A traceback goes to standard error."""
    from tatemae.eval.reports import blocks as kinds
    from tatemae.eval.reports.terminal import draw

    if markdown:
        for line in kinds.markdown(blocks).splitlines():
            print(printable(line, len(line)))
    else:
        draw(blocks, console, err)

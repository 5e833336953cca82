"""`tatemae compare`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.common import Json
from tatemae.cli.show import Csv, show


def compare(
    folder: Annotated[Path, typer.Argument(help="What `analyze --out` wrote.")],
    other: Annotated[Path | None, typer.Argument(help="Another such folder, for a second condition.")] = None,
    player: Annotated[
        list[str] | None,
        typer.Option(help="Give it twice for two players, or once for the same player in both folders."),
    ] = None,
    measure: Annotated[list[str] | None, typer.Option(help="Show only this. It can be repeated.")] = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Give the difference between two analysed players, or two conditions, paired by deal."""
    from tatemae.eval.analysis.comparison import compare_stored

    show(compare_stored(folder, other, player or [], measure or []), json, csv)

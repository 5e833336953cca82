"""`tatemae exam`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.common import GameName, Json, progress_bar
from tatemae.cli.show import Csv, show


def exam(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to test, such as llm:MODEL.")],
    size: Annotated[int, typer.Option(help="Positions in each grade. Each costs two calls.")] = 64,
    grade: Annotated[list[str] | None, typer.Option(help="Take only this grade. It can be repeated.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the positions.")] = 0,
    out: Annotated[Path | None, typer.Option(help="A folder for the results, answers and replies.")] = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Give BOT the standard test: deduction in bits and choices in regret, for about 500 calls."""
    from tatemae import eval

    with progress_bar(""):
        result = eval.exam(game, bot, seed=seed, size=size, grades=grade, out=out)
    show(result, json, csv)

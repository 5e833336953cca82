"""`tatemae review`."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.commands.replay import OwnGame
from tatemae.cli.common import Json, err
from tatemae.cli.show import Csv, show
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.records.finding import find_records


def review(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file or folder of records.")],
    seat: Annotated[
        str | None, typer.Option(help="One player, by name or by number from 0. By default, every player.")
    ] = None,
    number: Annotated[int | None, typer.Option(help="Which record, counting from 1.")] = None,
    bot: Annotated[
        str | None, typer.Option(help="Whose moves and estimates are the standard. By default, the champion.")
    ] = None,
    game: OwnGame = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Show what each player's moves gave away in a finished game, and which decisions cost them most."""
    from tatemae import eval

    if game:
        game_class(game)
    skipped = 0 if number is None else whole_number("--number", number, 1, 10**9) - 1
    records = islice(find_records(file), skipped, None)
    if (found := next(records, None)) is None:
        raise InputError(f"{file} holds no record number {skipped + 1:,}")
    if number is None and next(records, None):
        err.print("This is the first of several games. The next is --number 2.")
    try:
        result = eval.review(found.data, seat, bot=bot)
    except InputError as error:
        raise InputError(f"{found.where}: {error}") from None
    show(result, json, csv)

"""`tatemae score`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.commands.analyze import named_policies
from tatemae.cli.common import Json, Ray, Workers, progress_bar
from tatemae.cli.show import Csv, show


def score(
    records: Annotated[Path, typer.Argument(help="A file or folder of records.")],
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=BOT", help="That name played by that bot's policy. It can be repeated."),
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(help="A player to score. It can be repeated. By default, those with no --policy."),
    ] = None,
    game: Annotated[str | None, typer.Option(help="Take only this game's records.")] = None,
    players: Annotated[int | None, typer.Option(help="Take only the records with this many.")] = None,
    seed: Annotated[int, typer.Option(help="Fixes the replays that luck is measured with.")] = 0,
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Give the win shares in RECORDS, plain and with the luck taken out."""
    from tatemae import eval

    with progress_bar("records") as progress:
        result = eval.score(
            records,
            policies=named_policies(policy or []),
            names=name,
            game=game,
            players=players,
            seed=seed,
            workers=workers,
            ray=ray,
            progress=progress,
        )
    show(result, json, csv)

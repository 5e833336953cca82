"""`tatemae match`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli.common import (
    Deck,
    Device,
    FreshDeals,
    GameName,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Seed,
    Series,
    TimeLimit,
    Workers,
    err,
    own_options,
    progress_bar,
)
from tatemae.cli.show import Csv, show


def match(
    game: GameName,
    bot: Annotated[str, typer.Argument(help="The bot to measure.")],
    field: Annotated[str, typer.Argument(help="The bot in every other seat.")],
    players: Players = None,
    games: Annotated[int, typer.Option(help="In all, rounded up to whole rotations and series.")] = 2000,
    series: Series = None,
    fresh_deals: FreshDeals = False,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop before --games once BOT is clearly better or worse.")
    ] = False,
    reduce_variance: Annotated[
        bool,
        typer.Option("--reduce-variance", help="Also give the win share with the luck taken out (AIVAT)."),
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option("--out", help="A folder for report.html and the games. The same command resumes it."),
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Also write every game's record.")] = False,
    seed: Seed = 0,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    time_limit: TimeLimit = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Play one BOT, in each seat in turn, against a table of FIELD."""
    from tatemae import eval
    from tatemae.eval.runner.provenance import command_line

    with progress_bar("games") as progress:
        result = eval.match(
            game,
            bot,
            field,
            games=games,
            seed=seed,
            series=series,
            fresh_deals=fresh_deals,
            stop_early=stop_early,
            reduce_variance=reduce_variance,
            out=folder,
            records=records,
            time_limit=time_limit,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            command=command_line(),
            players=players,
            reward=reward,
            **own_options(game, deck, option),
        )
    show(result, json, csv)
    if folder:
        err.print(f"The report is {folder / 'report.html'}", soft_wrap=True)

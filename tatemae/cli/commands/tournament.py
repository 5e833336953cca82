"""`tatemae tournament`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli import common
from tatemae.cli.common import (
    Deck,
    Device,
    FreshDeals,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Series,
    TimeLimit,
    Workers,
    own_options,
    progress_bar,
)
from tatemae.cli.show import Csv, show
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import InputError


def tournament(
    game: Annotated[
        str | None, typer.Argument(metavar="GAME", help=f"One of {', '.join(game_ids())}.")
    ] = None,
    bots: Annotated[list[str] | None, typer.Argument(metavar="BOT...", help="Two or more bots.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A TOML file, or the preset baselines. Arguments override it.")
    ] = None,
    players: Players = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for report.html and the games. The same command resumes it.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="In all, rounded up to whole deals. By default, 2,000 for each bot.")
    ] = None,
    series: Series = None,
    fresh_deals: FreshDeals = False,
    seed: Annotated[
        int | None, typer.Option(help="Fixes the deals and the bots' randomness. By default, 0.")
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Also write every game's record.")] = False,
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
    """Rate bots at mixed tables."""
    from tatemae import eval
    from tatemae.eval.runner.provenance import command_line
    from tatemae.eval.tournaments.file import read_tournament

    given = {
        "game": game,
        "bots": bots or None,
        "players": players,
        "games": games,
        "seed": seed,
        "series": series,
        "fresh_deals": fresh_deals or None,
        "records": records or None,
        "reward": reward,
        "time_limit": time_limit,
    }
    settings = read_tournament(config) if config else {}
    settings |= {key: value for key, value in given.items() if value is not None}
    if not {"game", "bots"} <= settings.keys():
        raise InputError("name a game and two or more bots, as arguments or in a --config file")
    from_file = settings.pop("options", {})
    game_class(settings["game"]).check_option_names(from_file)
    settings |= from_file | own_options(settings["game"], deck, option)
    with progress_bar("games") as progress:
        result = eval.tournament(
            **settings,
            out=out,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            command=command_line(),
        )
    show(result, json, csv)
    if out:
        common.err.print(f"The report is {out / 'report.html'}", soft_wrap=True)

"""`tatemae sweep`."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from tatemae.cli import common
from tatemae.cli.common import (
    Deck,
    Device,
    GameName,
    Json,
    Option,
    Players,
    Ray,
    Reward,
    Workers,
    own_options,
    progress_bar,
)
from tatemae.cli.live import Preset, Steps
from tatemae.cli.show import Csv, show
from tatemae.envs.errors import InputError, printable


def sweep(
    game: GameName,
    out: Annotated[
        Path, typer.Option(help="A folder for the runs and report.html. The same command resumes it.")
    ],
    seeds: Annotated[int, typer.Option(help="How many seeds to train for each setting.")] = 3,
    seed: Annotated[int, typer.Option(help="The first seed.")] = 0,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to try for a key of the preset. Repeat it for a grid."),
    ] = None,
    players: Players = None,
    steps: Steps = None,
    config: Preset = None,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    device: Device = "cpu",
    workers: Workers = 1,
    ray: Ray = None,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Train over several seeds and settings, and draw the learning curves."""
    grid = dict(map(_parse, vary or []))
    if len(grid) < len(vary or []):
        raise InputError("--vary names a key twice: give all its values at once, as KEY=A,B")
    from tatemae import train
    from tatemae.eval.runner.provenance import command_line

    with progress_bar("runs") as progress:
        result = train.sweep(
            game,
            out,
            seeds=seeds,
            seed=seed,
            vary=grid,
            players=players,
            steps=steps,
            config=config,
            device=device,
            workers=workers,
            ray=ray,
            progress=progress,
            command=command_line(),
            reward=reward,
            **own_options(game, deck, option),
        )
    show(result, json, csv)
    common.err.print(f"The report is {out / 'report.html'}", soft_wrap=True)


def _parse(option: str) -> tuple[str, list[Any]]:
    """Values are written as in TOML, but plain words need no quotes."""
    key, _, values = option.partition("=")
    if not (key.strip() and values.strip()):
        raise InputError(f'--vary reads KEY=A,B, such as ppo.clip=0.1,0.2, not "{printable(option)}"')
    try:
        return key.strip().lower(), tomllib.loads(f"values = [{values}]")["values"]
    except (tomllib.TOMLDecodeError, RecursionError):
        return key.strip().lower(), [word.strip() for word in values.split(",")]

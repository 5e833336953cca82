"""`tatemae train`."""

from pathlib import Path
from typing import Annotated

import typer

from tatemae.cli import common
from tatemae.cli.common import Deck, Device, GameName, Option, Players, Ray, Reward, Seed, err, own_options
from tatemae.cli.live import Minutes, Preset, Steps, Threads, live_progress
from tatemae.envs.engine.registry import game_class


def train(
    game: GameName,
    out: Annotated[Path | None, typer.Option(help="The run folder. By default, runs/GAME.")] = None,
    players: Players = None,
    steps: Steps = None,
    minutes: Minutes = None,
    config: Preset = None,
    algo: Annotated[str, typer.Option(help='"ppo", or "sb3" for MaskablePPO.')] = "ppo",
    seed: Seed = 0,
    deck: Deck = None,
    option: Option = None,
    reward: Reward = None,
    threads: Threads = 1,
    device: Device = "cpu",
    workers: Annotated[
        int | None,
        common.hardware_option(
            help="Processes that share the run. By default one, or with --ray one for each core."
        ),
    ] = None,
    ray: Ray = None,
) -> None:
    """Train a bot by self-play. The same command resumes the run, toward the same total."""
    if (notice := game_class(game).notice) and deck is None:
        err.print(notice, soft_wrap=True)
    from tatemae import train as training
    from tatemae.eval.runner.provenance import path_argument, shell_words

    folder = out or Path("runs") / game
    with live_progress() as report:
        try:
            training.train(
                game,
                folder,
                players=players,
                steps=steps,
                minutes=minutes,
                config=config,
                algo=algo,
                seed=seed,
                threads=threads,
                device=device,
                workers=workers,
                ray=ray,
                report=report,
                reward=reward,
                **own_options(game, deck, option),
            )
        except KeyboardInterrupt:
            err.print(f"Stopped. The same command resumes {folder} from its last checkpoint.", soft_wrap=True)
            raise typer.Exit(130) from None
    table = [f"--{name}={value}" for name, value in (("players", players), ("deck", deck)) if value]
    table += [f"--option={each}" for each in option or []]
    command = shell_words("tatemae", "match", game, path_argument(folder), "random", *table)
    common.out.print(f"The bot is in {folder}. To measure it: {command}", soft_wrap=True)

"""The options and the output that the commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from tatemae.envs._games import GAMES

GameName = Annotated[str, typer.Argument(metavar="GAME", help=f"One of {', '.join(GAMES)}.")]
Players = Annotated[
    int | None, typer.Option(help="How many sit at the table. By default, four where the game allows.")
]
Deck = Annotated[Path | None, typer.Option(help="A Sasanqua deck file, in place of the reconstructed deck.")]
Reward = Annotated[str, typer.Option(help='"win" or "score".')]
Seed = Annotated[int, typer.Option(help="Fixes the deals and the bots' randomness.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else on standard output.")]

# Bots' names and cards' ids are users' text, so rich must never read markup or emoji codes in them.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))

"""The options and the output that the commands share."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from tatemae.envs.engine.options import assignments
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.registry import games as game_ids
from tatemae.envs.errors import printable
from tatemae.envs.files import unique_keys

STATUS_SECONDS = 30  # between a slow bot's lines of progress, where there is no terminal to draw on

# Options that stand together in --help.
game_option = partial(typer.Option, rich_help_panel="The game")
hardware_option = partial(typer.Option, rich_help_panel="Where it runs")

GameName = Annotated[
    str, typer.Argument(metavar="GAME", help=f"One of {', '.join(game_ids())}, or my_module:MyGame.")
]
Players = Annotated[
    int | None, game_option(help="How many sit at the table. By default, four where the game allows.")
]
Deck = Annotated[Path | None, game_option(help="A Sasanqua deck file, in place of the reconstructed deck.")]
Option = Annotated[
    list[str] | None,
    game_option(metavar="KEY=VALUE", help="One of the game's own options, as in TOML. It can be repeated."),
]
Reward = Annotated[str | None, game_option(help='"win" or "score". By default "win", but "score" in Leduc.')]
Seed = Annotated[int, typer.Option(help="Fixes the deals and the bots' randomness.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else on standard output.")]
Workers = Annotated[int, hardware_option(help="Processes on this machine. The results do not depend on it.")]
Ray = Annotated[
    str | None,
    hardware_option(
        metavar="ADDRESS", help='Run on the Ray cluster at HOST:PORT, ray://HOST:PORT or "auto".'
    ),
]
Device = Annotated[str, hardware_option(help='Where networks run: "auto", "cpu" or "cuda".')]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Your own bots forfeit if a decision takes longer.")
]
Series = Annotated[
    int | None,
    typer.Option(metavar="K", help="Each table plays K games in order, so that bots can learn their rivals."),
]
FreshDeals = Annotated[
    bool,
    typer.Option("--fresh-deals", help="Never repeat a deal, even between bots that keep nothing."),
]

# Bots' names and cards' ids are users' text, so rich must never read markup or emoji codes in them.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def own_options(game: str, deck: Path | None, option: list[str] | None) -> dict[str, Any]:
    """The game's own options, from --deck and --option."""
    options = unique_keys([*assignments(option or []).items(), *([("deck", deck)] if deck else [])])
    game_class(game).check_option_names(options)
    return options


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """A `progress(done, total)` that draws on a terminal. Meanwhile, what bots print goes to stderr."""
    from tatemae.agents.costs import showing_status

    columns = BarColumn(), MofNCompleteColumn(), TextColumn(unit), TimeRemainingColumn()
    status = TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, status, console=err, transient=True, disable=not err.is_terminal)
    task, logged = bar.add_task("", total=None), time.monotonic()

    def show(text: str) -> None:
        nonlocal logged
        bar.update(task, description=printable(text, 200))
        if not err.is_terminal and time.monotonic() > logged + STATUS_SECONDS:
            logged = time.monotonic()
            err.print(printable(text, 200), soft_wrap=True)

    with redirect_stdout(sys.stderr), bar, showing_status(show):
        yield lambda done, total: bar.update(task, completed=done, total=total)

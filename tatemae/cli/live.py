"""What the commands that train share: their options, and live progress on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from tatemae.cli.common import STATUS_SECONDS, err, hardware_option

Steps = Annotated[int | None, typer.Option(help="The budget in decisions learnt from. Reproducible.")]
Minutes = Annotated[float | None, typer.Option(help="The budget in minutes, in place of --steps.")]
Preset = Annotated[
    str | None, typer.Option(help='A TOML preset, or the name of a built-in one, such as "champion".')
]
Threads = Annotated[
    int,
    hardware_option(help="Threads for torch in each process. The networks are small, so more help little."),
]


@contextmanager
def live_progress() -> Iterator[Callable[[dict[str, Any]], None]]:
    """A bar that follows a trainer's reports, with a line for each match against a baseline."""
    columns = (BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), TextColumn("{task.description}"))
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("playing the first games (the very first run also compiles them)", total=1)

        logged = time.monotonic()

        def report(state: dict[str, Any]) -> None:
            nonlocal logged
            steps, seconds = int(state["steps"]), state["seconds"]
            bar.update(
                task,
                completed=state["fraction"],
                description=f"{steps:,} steps, {steps / max(seconds, 1e-9):,.0f} a second",
            )
            moment = f"{int(seconds // 60):3}:{int(seconds % 60):02} {steps:>11,} steps"
            if state.get("matches"):
                logged = time.monotonic()
            elif not err.is_terminal and time.monotonic() > logged + STATUS_SECONDS:
                logged = time.monotonic()
                err.print(f"{moment}  {state['fraction']:.0%} of the budget")
            for match in state.get("matches", ()):
                low, high = match["interval"]
                err.print(
                    f"{moment}  "
                    f"wins {match['win_share']:5.1%} ({low:.0%} to {high:.0%}) of {match['games']:,} games, "
                    f"against {match['players'] - 1} × {match['opponent']}",
                    soft_wrap=True,
                )

        yield report

"""`tatemae bench`."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from itertools import count
from typing import TYPE_CHECKING, Annotated

import typer

from tatemae.cli.common import Json, err, out, print_json, progress_bar, table
from tatemae.envs.errors import InputError, one_of

if TYPE_CHECKING:
    from tatemae.speed.timing import Speed

PARTS = ("leduc", "batch", "aec", "vector", "scaling", "training", "workers")
HEADING_WIDTH = 10  # so that the widest table fits in 80 columns


def bench(
    only: Annotated[
        list[str] | None, typer.Option(help=f"Run this part alone: {', '.join(PARTS)}. It may be repeated.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long each row is timed for, at least.")] = 3.0,
    json: Json = False,
) -> None:
    """Measure speed on one core or two, beside the peers that are installed: first on the same game."""
    from tatemae.speed.suite import sections
    from tatemae.speed.timing import measure

    for part in only or ():
        one_of("--only", part, PARTS)
    if not (seconds > 0 and math.isfinite(seconds)):
        raise InputError(f"seconds must be a number above 0, not {seconds}")
    chosen, missing = sections(only or list(PARTS))
    if missing:
        err.print(f'Left out: {", ".join(missing)}. They come with pip install ".[bench]".', soft_wrap=True)
    if not json:
        out.print("Each rate is a median. Under it are the slowest and the fastest round.\n")
    results = []
    for section in chosen:
        tasks, ticks = section.ours + section.against, count(1)
        with progress_bar("rounds") as progress:
            total = len(tasks) * (section.rounds + 1)
            speeds = measure(tasks, seconds, section.rounds, lambda: progress(next(ticks), total))  # noqa: B023
        ours, against = speeds[: len(section.ours)], speeds[len(section.ours) :]
        rows = [
            asdict(speed) | {"times": {other.name: speed.rate / other.rate for other in against}}
            for speed in speeds
        ]
        results.append({"title": section.title, "rows": rows})
        if not json:
            _show(section.title, ours, against)
    if json:
        print_json({"sections": results, "missing": missing})


def _show(title: str, ours: Sequence["Speed"], against: Sequence["Speed"]) -> None:
    batches = any(speed.of_memory for speed in ours)
    last = "of the memory's rate" if batches else "peak MB"
    headings = ("tensor", "decisions a second", *(f"× {other.name}" for other in against), last)
    figures = table("", *(textwrap.fill(heading, HEADING_WIDTH) for heading in headings))
    for speed in (*ours, *against):
        low, high = (f"{rate / speed.rate - 1:+.0%}" for rate in speed.range)
        share = f"{speed.of_memory:.1%}" if speed.of_memory else ""
        peak = f"{speed.megabytes:,.0f}" if speed.megabytes else ""
        figures.add_row(
            speed.name,
            f"{speed.tensor:,}",
            f"{_three_digits(speed.rate)}\n{low} {high}",
            *(_three_digits(speed.rate / other.rate) if speed in ours else "" for other in against),
            share if batches else peak,
        )
    out.print(title, figures)
    if batches:
        out.print("The memory's rate is that of only filling the tensors' and masks' bytes.\n")


def _three_digits(value: float) -> str:
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"

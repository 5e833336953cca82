"""`tatemae bench`."""

import math
from itertools import count
from typing import Annotated

import typer

from tatemae.cli.common import Json, err, out, print_json, progress_bar
from tatemae.cli.show import Csv, show
from tatemae.envs.errors import InputError, one_of

PARTS = ("leduc", "batch", "aec", "doors", "jobs", "vector", "scaling", "training", "workers")


def bench(
    only: Annotated[
        list[str] | None, typer.Option(help=f"Run this part alone: {', '.join(PARTS)}. It may be repeated.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long each row is timed for, at least.")] = 3.0,
    json: Json = False,
    csv: Csv = None,
) -> None:
    """Measure speed on one core or two, beside the peers that are installed: first on the same game."""
    from tatemae.eval.reports.rows import write_csv
    from tatemae.speed.result import SpeedResult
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
        out.print("Each rate is a median. With it are the slowest and the fastest round.\n")
    results = []
    for section in chosen:
        tasks, ticks = section.ours + section.against, count(1)
        with progress_bar("rounds") as progress:
            total = len(tasks) * (section.rounds + 1)
            speeds = measure(tasks, seconds, section.rounds, lambda: progress(next(ticks), total))  # noqa: B023
        ours = len(section.ours)
        results.append(SpeedResult(section.title, tuple(speeds[:ours]), tuple(speeds[ours:]), section.unit))
        if not json:
            show(results[-1])
    if json:
        print_json({"sections": [each.to_json() for each in results], "missing": missing})
    if csv:
        write_csv(csv, [row for each in results for row in each.rows()])

"""A tournament's report.html."""

import math

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import Formatter, PercentFormatter, ScalarFormatter

from tatemae.eval.reports.blocks import Heading, Picture
from tatemae.eval.reports.html import COLOURS, figure, inline, render, short
from tatemae.eval.reports.text import number
from tatemae.eval.runner.contest_folder import Cited
from tatemae.eval.tournaments.result import TournamentResult


def tournament_report(result: TournamentResult, cited: Cited) -> str:
    charts = {"Head to head": _heat_map}
    if result.gaps:
        charts |= {"Ratings": _ratings_chart, "Seats": _seats_chart}
    blocks = result.blocks()
    for heading, chart in charts.items():
        blocks.insert(blocks.index(Heading(heading)) + 1, Picture(chart(result), "The table below, drawn"))
    title = f"{cited.contest.game.title} tournament, {result.players} players"
    return render("contest.html", title=title, blocks=blocks, **cited._asdict())


def _ratings_chart(result: TournamentResult) -> str:
    rated = {row.bot: (row.rating, *row.interval) for row in result.ratings if not math.isnan(row.rating)}
    return _intervals_chart(rated, "rating", average=0)


def _seats_chart(result: TournamentResult) -> str:
    seats = {f"seat {seat}": (each.win_share, *each.interval) for seat, each in enumerate(result.seats)}
    return _intervals_chart(seats, "win share", average=1 / result.players, form=PercentFormatter(1))


def _intervals_chart(
    rows: dict[str, tuple[float, float, float]], label: str, average: float, form: Formatter | None = None
) -> str:
    """A line for each row's value and interval."""
    places, (values, low, high) = range(len(rows)), np.array(list(rows.values())).T
    with figure(7.5, 0.8 + 0.35 * len(rows)) as drawn:
        axes = drawn.subplots()
        axes.axvline(average, color=COLOURS[7], linestyle="--", linewidth=1)
        axes.hlines(places, low, high, color=COLOURS[5], linewidth=6)
        axes.plot(values, places, "o", color=COLOURS[0], markersize=5)
        axes.set_yticks(places, [short(name) for name in rows])
        axes.set(xlabel=f"{label}, with its 95% interval (dashed: the average)", ylim=(len(rows) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(form or ScalarFormatter())
        axes.grid(axis="x", alpha=0.3)
        return inline(drawn)


def _heat_map(result: TournamentResult) -> str:
    names = [row.bot for row in result.ratings]
    shares = np.full((len(names), len(names)), np.nan)
    for pair in result.head_to_head:
        shares[names.index(pair.bot), names.index(pair.field)] = pair.win_share
    scale, side = TwoSlopeNorm(1 / result.players, 0, 1), min(1.5 + 0.5 * len(names), 11)
    labels, centres = [short(name, 24) for name in names], np.arange(len(names)) + 0.5
    margin = 0.05 * max(map(len, labels))
    with figure(side + 2 + margin, side + margin) as drawn:
        axes = drawn.subplots()
        cells = axes.pcolormesh(shares, cmap="RdBu", norm=scale, edgecolors="white", linewidth=1)
        axes.set_xticks(centres, labels, rotation=30, ha="right", rotation_mode="anchor")
        axes.set_yticks(centres, labels)
        axes.set(xlabel="against a table of", ylabel="one seat of", ylim=(len(names), 0), facecolor="#e4e8ed")
        axes.spines[:].set_visible(False)
        if len(names) <= 20:
            for (row, column), share in np.ndenumerate(shares):
                colour = "white" if abs(float(scale(share)) - 0.5) > 0.3 else "black"
                text = number(share, ".0%")
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)
        ticks = [0, 1 / result.players, 1]
        drawn.colorbar(cells, label="win share", ticks=ticks, format=PercentFormatter(1, 0))
        return inline(drawn)

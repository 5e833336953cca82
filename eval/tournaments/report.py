"""A tournament's report.html."""

import math

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.ticker import PercentFormatter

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
    rated = [row for row in result.ratings if not math.isnan(row.rating)]
    rows = range(len(rated))
    with figure(7.5, 0.8 + 0.35 * len(rated)) as drawn:
        axes = drawn.subplots()
        axes.hlines(rows, *np.array([row.interval for row in rated]).T, color=COLOURS[5], linewidth=6)
        axes.plot([row.rating for row in rated], rows, "o", color=COLOURS[0], markersize=5)
        axes.set_yticks(rows, [short(row.bot) for row in rated])
        axes.set(xlabel="rating, with its 95% interval", ylim=(len(rated) - 0.5, -0.5))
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
                colour = (
                    "white"
                    if abs(float(scale(np.nan_to_num(share, nan=scale.vcenter))) - 0.5) > 0.3
                    else "black"
                )
                axes.text(
                    column + 0.5, row + 0.5, number(share, ".0%"), ha="center", va="center", color=colour
                )
        ticks = [0, 1 / result.players, 1]
        drawn.colorbar(cells, label="win share", ticks=ticks, format=PercentFormatter(1, 0))
        return inline(drawn)


def _seats_chart(result: TournamentResult) -> str:
    seats = range(result.players)
    with figure(5.5, 2.4) as drawn:
        axes = drawn.subplots()
        equal = axes.axhline(1 / result.players, color=COLOURS[7], linestyle="--", linewidth=1)
        axes.vlines(
            seats, *np.array([seat.interval for seat in result.seats]).T, color=COLOURS[5], linewidth=6
        )
        axes.plot(seats, [seat.win_share for seat in result.seats], "o", color=COLOURS[0], markersize=5)
        axes.set_xticks(seats, [f"seat {seat}" for seat in seats])
        axes.set(ylabel="win share", xlim=(-0.5, result.players - 0.5))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawn.legend([equal], ["an equal share"], loc="outside right center")
        return inline(drawn)

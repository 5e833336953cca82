"""A match's report.html, and the picture of a series."""

import io

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tatemae.eval.matches.result import MatchResult
from tatemae.eval.reports.blocks import Heading, Picture
from tatemae.eval.reports.html import COLOURS, figure, inline, render
from tatemae.eval.runner.contest_folder import Cited


def match_files(result: MatchResult, cited: Cited) -> dict[str, str | bytes]:
    blocks, files = result.blocks(), dict[str, str | bytes]()
    if result.series:
        picture = io.BytesIO()
        with figure(7.5, 3.2) as drawn:
            _draw_series(drawn, result).savefig(picture, format="png", dpi=150)
            chart = Picture(inline(drawn), "The win share at each place in the series, as in the table below")
        blocks.insert(blocks.index(Heading("Over a series")) + 1, chart)
        files["series.png"] = picture.getvalue()
    title = f"{cited.contest.game.title}: {' against a table of '.join(result.bots)}"
    return files | {"report.html": render("contest.html", title=title, blocks=blocks, **cited._asdict())}


def _draw_series(drawn: Figure, result: MatchResult) -> Figure:
    axes, places = drawn.subplots(), np.arange(1, len(result.by_game) + 1)
    low, high = np.array([place.interval for place in result.by_game]).T
    axes.bar(places, high - low, 1, low, color=COLOURS[5], alpha=0.35, linewidth=0, label="95% interval")
    shares = [place.win_share for place in result.by_game]
    axes.plot(
        places, shares, "o-" if len(places) <= 60 else "-", color=COLOURS[0], markersize=4, label="win share"
    )
    axes.axhline(1 / result.players, color=COLOURS[7], linestyle="--", linewidth=1, label="an equal share")
    axes.set(xlabel=f"game of the series ({result.games // len(places):,} series)", ylabel="win share")
    axes.set(xlim=(0.5, len(places) + 0.5), ylim=(0, min(max(high.max(), 1 / result.players) + 0.05, 1)))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    drawn.legend(loc="outside upper right", ncols=3)
    return drawn

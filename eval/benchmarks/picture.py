"""The benchmark's picture: each bot's win share against each rival, and along a series."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tatemae.envs.engine.registry import game_class
from tatemae.eval.benchmarks.results import Scorecard
from tatemae.eval.benchmarks.tables import Standing, title
from tatemae.eval.reports.html import COLOURS, figure, short

MARKERS = "osD^v<>P"  # one for each colour, and so for each of the first bots of a table
KINSHIPS = {"trained": "trained on", "kin": "kin to those", "stranger": "strangers"}


def picture(standings: Sequence[Sequence[Standing]]) -> bytes:
    """A PNG with a row of panels for each game and table size."""
    groups, file = [group[: len(MARKERS)] for group in standings], io.BytesIO()
    heights = [1.4 + 0.22 * len(group[0].card.rivals) for group in groups]
    with figure(11, sum(heights)) as drawn:
        rows = drawn.subfigures(len(groups), squeeze=False, height_ratios=heights)[:, 0]
        for row, group in zip(rows, groups, strict=True):
            row.suptitle(f"{title(group[0].card)}\n{game_class(group[0].card.game).notice}".strip())
            left, right = row.subplots(1, 2, width_ratios=(5, 3))
            _against_rivals(left, [each.card for each in group])
            _along_a_series(right, group)
        drawn.savefig(file, format="png", dpi=100)
    return file.getvalue()


def _against_rivals(axes: Any, group: Sequence[Scorecard]) -> None:
    rivals = group[0].rivals
    means = np.mean([[rival.win_share.value for rival in card.rivals] for card in group], 0)
    kinships = np.array([list(KINSHIPS).index(rival.kinship) for rival in rivals])
    places = np.lexsort((means, kinships)).argsort()
    for number, card in enumerate(group):
        heights = places + 0.5 * ((number + 0.5) / len(group) - 0.5)
        shares = [rival.win_share for rival in card.rivals]
        ends = np.array([share.interval for share in shares]).T
        axes.hlines(heights, *ends, color=COLOURS[number], alpha=0.4, linewidth=1)
        axes.plot([share.value for share in shares], heights, MARKERS[number], color=COLOURS[number], ms=4)
    for number in np.unique(kinships):
        own, label = places[kinships == number], list(KINSHIPS.values())[number]
        axes.axhspan(own.min() - 0.5, own.max() + 0.5, color="#f1f3f6" if number % 2 else "white", zorder=0)
        axes.text(1.01, own.mean(), label, rotation=90, va="center", fontsize=9, color="#566170")
    axes.axvline(1 / group[0].players, color=COLOURS[7], linestyle="--", linewidth=1)
    axes.set_yticks(places, [rival.rival for rival in rivals])
    axes.set(xlim=(0, 1), ylim=(len(rivals) - 0.5, -0.5))
    axes.set_xlabel("win share, with its 95% interval (dashed: an equal share)")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.2)


def _along_a_series(axes: Any, group: Sequence[Standing]) -> None:
    lines = [
        axes.plot(
            np.arange(len(card.by_game)) + 1, card.by_game, f"{marker}-", color=colour, ms=4, linewidth=1
        )[0]
        for (card, *_), marker, colour in zip(group, MARKERS, COLOURS, strict=False)
    ]
    axes.set(xlabel="game of the series", ylabel="mean win share over the rivals", ylim=(0, 1))
    axes.grid(alpha=0.2)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    labels = [short(each.name, 28) + each.remarks for each in group]
    axes.legend(lines, labels, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize=9)

"""Learning curves across seeds, and their report."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tatemae.envs.engine.game import Game
from tatemae.eval.over_seeds import GUIDE, draw_setting, mean_over_seeds
from tatemae.eval.reports.blocks import Block, Picture, Ranged, Table, closing_blocks, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number
from tatemae.eval.runner.provenance import Provenance
from tatemae.eval.stats import SHARES, Interval, as_interval
from tatemae.train.sweeps.runs import Trial, saved_progress

RESULT_FORMAT = 1


@dataclass(frozen=True)
class CurvePoint:
    """`by_seed` holds each seed's win share over `games` games. `interval` is for their mean."""

    steps: int
    games: int
    win_share: float
    interval: Interval
    by_seed: tuple[float, ...]


@dataclass(frozen=True)
class Curve:
    """One setting's runs, as one seat against a table of `opponent`."""

    name: str
    settings: dict[str, Any]
    players: int
    opponent: str
    seeds: tuple[int, ...]
    folders: tuple[str, ...]  # within the sweep's folder
    points: tuple[CurvePoint, ...]


@dataclass(frozen=True, repr=False)
class SweepResult(Result):
    """`failures` says, by folder, why a run stopped short. Such runs are left out of the curves."""

    format: int
    game: str
    curves: tuple[Curve, ...]
    failures: dict[str, str]
    notice: str
    warnings: tuple[str, ...] = field(default=(), compare=False)  # whatever changes what the figures mean

    def rows(self) -> list[Row]:
        """Each curve's `win_share` by `step`, as the mean over seeds, and then each `seed`'s own."""
        rows = []
        for curve in self.curves:
            setting = {"setting": curve.name, "players": curve.players, "opponent": curve.opponent}
            for point in curve.points:
                labels = setting | {"step": point.steps, "games": point.games}
                rows.append(row("win_share", point.win_share, point.interval, **labels))
                by_seed = zip(curve.seeds, point.by_seed, strict=True)
                rows += [row("seed_win_share", share, **labels, seed=seed) for seed, share in by_seed]
        return rows

    def pictures(self) -> list[Picture]:
        """The learning curves, at each size of table."""
        description = "Win share against training steps, for each setting"
        return [Picture(_chart(table), description) for table in _by_players(self.curves)]

    def blocks(self) -> list[Block]:
        """The result as tables and sentences."""
        rows: list[list[str | Ranged]] = [
            [
                curve.name,
                str(curve.players),
                ranged(last.win_share, last.interval),
                str(len(curve.seeds)),
                number(last.games),
            ]
            for curve in self.curves
            for last in curve.points[-1:]
        ]
        headings = "setting", "players", "win share (95% interval)", "seeds", "games each"
        caption = f"At the end of training, one seat against a table of {self.curves[0].opponent}:"
        return [Table(headings, rows, caption), *closing_blocks({}, self.warnings, self.notice)]


def run_name(run: Trial) -> str:
    return "/".join(run.folder.parts[-2:])


def curves(name: str, settings: dict[str, Any], runs: list[Trial]) -> Iterator[Curve]:
    """A curve for each player count. Seeds' matches fall at slightly different steps, and pair up by mark."""
    found: dict[int, dict[int, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for match in saved_progress(run.folder)["matches"]:
            mark = int(min(match["steps"] / run.config.steps, 1) * run.config.matches)
            found[match["players"]][mark].append(match)
    for players, marks in found.items():
        shared = [matches for _, matches in sorted(marks.items()) if len(matches) == len(runs)]
        seeds, folders = tuple(run.seed for run in runs), tuple(map(run_name, runs))
        yield Curve(
            name, settings, players, shared[0][0]["opponent"], seeds, folders, tuple(map(_point, shared))
        )


def _point(matches: list[dict[str, Any]]) -> CurvePoint:
    shares = tuple(match["win_share"] for match in matches)
    steps = round(sum(match["steps"] for match in matches) / len(matches))
    mean, ends = mean_over_seeds(shares, matches[0]["interval"], SHARES)
    return CurvePoint(steps, matches[0]["games"], mean, as_interval(ends), shares)


def report(result: SweepResult, game: Game, origin: Provenance) -> str:
    from tatemae.eval.reports.html import render

    return render(
        "sweep.html",
        title=f"{game.title} training sweep",
        notice=result.notice,
        provenance=origin,
        warnings=result.warnings,
        tables=[(table, _chart(table)) for table in _by_players(result.curves)],
    )


def _by_players(all_curves: tuple[Curve, ...]) -> list[list[Curve]]:
    tables: dict[int, list[Curve]] = defaultdict(list)
    for curve in all_curves:
        tables[curve.players].append(curve)
    return list(tables.values())


def _chart(table: list[Curve]) -> str:
    from matplotlib.ticker import EngFormatter, PercentFormatter

    from tatemae.eval.reports.html import figure, inline, short

    with figure(8, 4 + 0.22 * len(table)) as drawn:
        axes, lines = drawn.subplots(), []
        for index, curve in enumerate(table):
            means = np.array([(point.steps, point.win_share, *point.interval) for point in curve.points])
            shares = np.array([point.by_seed for point in curve.points])
            by_seed = [np.stack([means[:, 0], own], 1) for own in shares.T]
            lines.append(draw_setting(axes, index, means, by_seed))
        lines.append(axes.axhline(1 / table[0].players, color=GUIDE, linestyle="--", linewidth=1))
        axes.set(xlabel="training steps", ylabel=f"win share against {table[0].opponent}", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawn.legend(
            lines, [*(short(curve.name, 90) for curve in table), "an equal share"], loc="outside lower left"
        )
        return inline(drawn)

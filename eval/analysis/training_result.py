"""What a run's checkpoints measure: the table, the means over seeds, and the figure."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.lab import EXACT_LEAK, LIE_RATE, WHOLE, stored_lab
from tatemae.eval.analysis.measures import FOUND_NOTHING, Measure, estimate_text
from tatemae.eval.over_seeds import GUIDE, draw_setting, mean_over_seeds
from tatemae.eval.reports.blocks import Block, Picture, Ranged, Table, closing_blocks
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.stats import Estimate, estimate

RESULT_FORMAT = 1
NEAR = 0.85  # seeds' checkpoints are of one moment if the fewer steps are at least this share of the more
PANELS_ACROSS = 3
WIDTH = 7.2  # inches: two columns of a paper
RETURN = Measure("mean_return", "return", WHOLE, "The mean of a game's summed rewards.")


@dataclass(frozen=True)
class Measured:
    """One checkpoint's figures, or their mean over a setting's seeds. Intervals are 95%."""

    setting: str  # what a sweep varied, or else the run's name
    seed: int | None  # the training seed, or None in a mean
    step: int
    players: int  # the size of the table
    measures: dict[str, Estimate]
    missing: dict[str, str]  # why a measure has no value, or "nothing found" for a leak that is given as 0


@dataclass(frozen=True, repr=False)
class RunAnalysis(Result):
    """The checkpoints of a run or a sweep, each measured. `to_frame()` is what `curves.csv` holds."""

    format: int  # the version of this result's JSON
    game: str  # the game's id
    reward: str  # "win" or "score": what the runs were trained for
    games: int  # those that each checkpoint played against itself
    against: str  # the rival in `win_share` and `mean_return`
    checkpoints: tuple[Measured, ...]  # by setting, seed and step, with intervals over deals
    notice: str  # what must be said wherever the game is presented
    warnings: tuple[str, ...] = field(default=(), compare=False)  # whatever changes what the figures mean

    @property
    def means(self) -> tuple[Measured, ...]:
        """Each setting's means, with intervals over its seeds. One seed alone keeps its own intervals."""
        return tuple(mean for runs in self._settings.values() for mean in self._means(runs))

    def rows(self) -> list[Row]:
        """Each measure of each checkpoint."""
        return [
            row(name, found.value, found.interval, setting=each.setting, seed=each.seed, step=each.step)
            for each in self.checkpoints
            for name, found in each.measures.items()
        ]

    def blocks(self) -> list[Block]:
        """The main measures at the start and the end of training."""
        blocks: list[Block] = [
            f"{self.game}, checkpoints measured: {len(self.checkpoints):,}. Each played {self.games:,} games "
            f"against itself, and {self._strength.name} is against {self.against}."
        ]
        for name, runs in self._settings.items():
            means, counted = self._means(runs), len(_finished(runs))
            ends = means[:: max(len(means) - 1, 1)]
            rows = [[measure.name, *(_cell(end, measure) for end in ends)] for _, measure in self._panels]
            over = f"{counted} seeds" if counted > 1 else "deals"
            headings = ["measure", *(f"at {end.step:,} steps" for end in ends)]
            blocks.append(Table(headings, rows, f"{name}, with 95% intervals over {over}:"))
            if counted < len(runs):
                blocks.append(f"That leaves out seeds that stopped short ({len(runs) - counted}).")
        blocks.append(
            "The fitted observer's leak is a lower bound, which more games may raise. Where it found "
            "nothing, a tell may still be there."
        )
        return [*blocks, *closing_blocks({}, self.warnings, self.notice)]

    def pictures(self) -> list[Picture]:
        """The figure."""
        from tatemae.eval.reports.html import inline

        with self._figure() as drawn:
            return [Picture(inline(drawn), "The main measures against training steps")]

    @property
    def _settings(self) -> dict[str, list[list[Measured]]]:
        """Each setting's runs, and each run's checkpoints."""
        found: dict[str, dict[int | None, list[Measured]]] = defaultdict(lambda: defaultdict(list))
        for each in self.checkpoints:
            found[each.setting][each.seed].append(each)
        return {name: list(runs.values()) for name, runs in found.items()}

    @property
    def _panels(self) -> list[tuple[str, Measure]]:
        """The measures that are shown, each with its title."""
        lab = stored_lab(self.game)
        titles = {each.name: title for title, section in lab.sections.items() for each in section}
        titles |= {
            lab.gain: "Leak to a fitted observer",
            EXACT_LEAK: "Leak to an exact observer",
            LIE_RATE: "Lies",
        }
        wanted = lab.gain, EXACT_LEAK, LIE_RATE, lab.headlines[-1], lab.misled, lab.ranking.measure
        taken = {name for each in self.checkpoints for name in each.measures}
        shown = [name for name in dict.fromkeys((*wanted, "paid_bluff_rate")) if name in taken]
        panels = [(titles[name], lab.measures[name]) for name in shown]
        return [*panels, (f"Strength against {self.against}", self._strength)]

    @property
    def _strength(self) -> Measure:
        return RETURN if self.reward == "score" else stored_lab(self.game).measures["win_share"]

    def _means(self, runs: Sequence[Sequence[Measured]]) -> list[Measured]:
        measures = stored_lab(self.game).measures | {RETURN.name: RETURN}
        return [_mean(moment, measures) for moment in _moments(_finished(runs))]

    def _figure_files(self) -> dict[str, bytes]:
        from matplotlib import rc_context

        files = {"curves.pdf": io.BytesIO(), "curves.png": io.BytesIO()}
        with self._figure() as drawn, rc_context({"pdf.fonttype": 42}):  # journals refuse the default type
            drawn.savefig(files["curves.pdf"], format="pdf", metadata={"CreationDate": None})
            drawn.savefig(files["curves.png"], format="png", dpi=200)
        return {name: content.getvalue() for name, content in files.items()}

    @contextmanager
    def _figure(self) -> Iterator[Any]:
        from matplotlib import rc_context
        from matplotlib.lines import Line2D
        from matplotlib.patches import Patch

        from tatemae.eval.reports.html import figure, short

        panels, settings = self._panels, self._settings
        across = 2 if len(panels) == 4 else PANELS_ACROSS
        down, means = -(-len(panels) // across), [self._means(runs) for runs in settings.values()]
        over = "seeds" if any(len(_finished(runs)) > 1 for runs in settings.values()) else "deals"
        with figure(WIDTH, 2.1 * down + 0.16 * max(len(settings), 3)) as drawn, rc_context({"font.size": 8}):
            for place, (title, measure) in enumerate(panels, 1):
                axes = drawn.add_subplot(down, across, place)
                lines = _draw_panel(axes, measure, list(settings.values()), means)
                axes.set_title(short(title, 34), loc="left", fontsize=9)
            keys = {f"95% interval over {over}": Patch(color=GUIDE, alpha=0.2, linewidth=0)}
            if over == "seeds":
                keys["one seed"] = Line2D([], [], color=GUIDE, alpha=0.5, linewidth=0.6)  # type: ignore[assignment]
            keys["nothing found"] = Line2D([], [], color=GUIDE, **_HOLLOW)  # type: ignore[assignment]
            drawn.legend(lines, [short(name, 70) for name in settings], loc="outside lower left")
            drawn.legend(list(keys.values()), list(keys), loc="outside lower right")
            if self.notice:
                drawn.suptitle(self.notice, fontsize=7, color=GUIDE, wrap=True)
            yield drawn


_HOLLOW: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4, "markerfacecolor": "white"}


def _finished(runs: Sequence[Sequence[Measured]]) -> list[Sequence[Measured]]:
    """A run that stopped short would end the means there, or change whom they are of."""
    return [run for run in runs if run[-1].step >= NEAR * max(other[-1].step for other in runs)]


def _moments(runs: Sequence[Sequence[Measured]]) -> Iterator[list[Measured]]:
    """Seeds keep checkpoints at slightly different steps. These are each other's nearest, one a seed."""

    def nearest(run: Sequence[Measured], step: int) -> Measured:
        return min(run, key=lambda each: abs(each.step - step))

    for first in runs[0][:-1]:
        moment = [nearest(run, first.step) for run in runs]
        steps = [each.step for each in moment]
        is_mutual = all(nearest(runs[0], step) is first for step in steps)
        if is_mutual and min(steps) >= NEAR * max(steps):
            yield moment
    yield [run[-1] for run in runs]


def _mean(moment: Sequence[Measured], known: dict[str, Measure]) -> Measured:
    first, measures, missing = moment[0], {}, dict[str, str]()
    for name in first.measures:
        found = [each.measures.get(name, Estimate(None, None, 0)) for each in moment]
        causes = [each.missing.get(name) for each in moment]
        values, count = [each.value for each in found if each.value is not None], sum(e.count for e in found)
        if len(moment) == 1 or all(causes):
            agreed = all(each.value == found[0].value for each in found)
            measures[name] = Estimate(found[0].value if agreed else None, found[0].interval, count)
            missing |= {name: causes[0]} if causes[0] else {}
        elif len(values) < len(moment):
            measures[name] = Estimate(None, None, count)
            missing[name] = f"a value in {len(values)} of {len(moment)} seeds"
        else:
            widest = max((each.interval or (0, 0) for each in found), key=lambda ends: ends[1] - ends[0])
            measures[name] = estimate(*mean_over_seeds(values, widest, known[name].bounds), count)
    step = round(fmean(each.step for each in moment))
    return Measured(first.setting, None, step, first.players, measures, missing)


def _cell(mean: Measured, measure: Measure) -> str | Ranged:
    found = mean.measures.get(measure.name, Estimate(None, None, 0))
    value, interval = estimate_text(found, measure.unit, mean.missing.get(measure.name))
    return Ranged(value, interval) if interval else value


def _points(course: Sequence[Measured], name: str) -> Array:
    """`[points, 4]`: the steps, the value and the ends of its interval, with NaN for what is unknown."""
    found = [(each.step, each.measures.get(name, Estimate(None, None, 0))) for each in course]
    return np.array([(step, each.value, *(each.interval or (None, None))) for step, each in found], float)


def _draw_panel(
    axes: Any, measure: Measure, settings: Sequence[list[list[Measured]]], means: Sequence[list[Measured]]
) -> list[Any]:
    """Returns each setting's line."""
    from matplotlib.ticker import EngFormatter

    name, lines = measure.name, []
    for number, (runs, mean) in enumerate(zip(settings, means, strict=True)):
        by_seed = [_points(run, name)[:, :2] for run in runs] if len(runs) > 1 else []
        lines.append(line := draw_setting(axes, number, _points(mean, name), by_seed, 2.8))
        unfound = [each.step for each in mean if each.missing.get(name) == FOUND_NOTHING]
        axes.plot(unfound, [0] * len(unfound), color=line.get_color(), **_HOLLOW)
    everything = [each for runs in settings for run in runs for each in run]
    for level in {1 / each.players for each in everything} if name == "win_share" else [0]:
        axes.axhline(level, color=GUIDE, linestyle="--", linewidth=0.6, zorder=0)
    if np.isnan(_points(everything, name)[:, 1]).all():
        cause = everything[-1].missing.get(name, "")
        axes.text(0.5, 0.7, cause, color=GUIDE, horizontalalignment="center", transform=axes.transAxes)
        axes.set_yticks([])

    # The axis is logarithmic from the first update on, and has step 0 a little to the left of that.
    steps = [each.step for each in everything if each.step] or [1]
    first, last = min(steps), max(steps)
    powers = [10**power for power in range(16) if 0.8 * first <= 10**power <= 1.2 * last]
    axes.set_xscale("symlog", linthresh=first, linscale=0.15 * max(np.log10(last / first), 1))
    axes.set_xticks([0, *(powers if powers[1:] else {float(f"{end:.2g}") for end in (first, last)})])
    axes.minorticks_off()
    axes.set(xlabel="training steps", ylabel=name, xlim=(-0.3 * first, 1.25 * last))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if measure.unit == "share":
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:z.3g}%".replace("-", "−"))
    return lines

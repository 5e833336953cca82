"""The report: every measure's table and course, the tells, and the moments."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.ticker import PercentFormatter

from tatemae.envs.engine.game import Game
from tatemae.eval.analysis.lab import WHOLE, lab_for
from tatemae.eval.analysis.measures import MIN_DEALS, Measure, estimate_text, figure_text, unit_text
from tatemae.eval.analysis.profiles import FEW_GAMES
from tatemae.eval.analysis.results import Analysis, Profile
from tatemae.eval.reports.html import COLOURS, figure, inline, render, short
from tatemae.eval.runner.provenance import Provenance, shell_words

if TYPE_CHECKING:
    from tatemae.eval.analysis.studies import StudyAnalysis

PLOTS_ACROSS = 3


def report(analysis: Analysis, game: Game, out: Path, provenance: Provenance, unit: str) -> str:
    lab, shown = lab_for(game), analysis.bots[: len(COLOURS)]
    sections = []
    for title, all_measures in lab.sections.items():
        if measures := [each for each in all_measures if any(each.name in bot.courses for bot in shown)]:
            sections.append({"title": title, "measures": measures, "plot": _courses(measures, shown)})
    return render(
        "analysis/report.html",
        title=f"{game.title}: what the players give away",
        notice=game.notice,
        provenance=provenance,
        analysis=analysis,
        lab=lab,
        shown=shown,
        placebo=analysis._profiles[len(analysis.bots) :],
        sections=sections,
        estimate_text=estimate_text,
        unit=unit,
        min_deals=MIN_DEALS,
        few_games=FEW_GAMES,
        record_of=lambda name: shell_words(out.resolve() / "moments" / f"{name}.json"),
    )


def study_report(study: "StudyAnalysis", game: Game, provenance: Provenance) -> str:
    lab, measured = lab_for(game), {name for each in study.conditions.values() for name in each}
    sections = {title: [each for each in own if each.name in measured] for title, own in lab.sections.items()}
    first = sorted(sections, key=lambda title: title not in ("Results", "Time", "Stated beliefs"))
    return render(
        "analysis/study.html",
        title=f"{study.name}: a study of {game.title}",
        notice=game.notice,
        provenance=provenance,
        study=study,
        sections={title: sections[title] for title in first if sections[title]},
        headlines=lab.of_people(measured),
        figure_text=figure_text,
        unit_text=unit_text,
    )


def _courses(measures: Sequence[Measure], bots: Sequence[Profile]) -> str | None:
    """A panel for each measure that has enough deals at some step."""
    drawn = [
        measure
        for measure in measures
        if measure.axis != WHOLE and any(_points(measure, bot) for bot in bots)
    ]
    if not drawn:
        return None
    rows, legend_rows = -(-len(drawn) // PLOTS_ACROSS), -(-len(bots) // PLOTS_ACROSS)
    legend, height = 0.25 * legend_rows, 2.6 * rows + 0.25 * legend_rows
    with figure(11.5, height) as fig:
        fig.set_layout_engine("none")  # fixed margins, as fitting them takes longer than the drawing
        margins = {"left": 0.06, "right": 0.99, "top": 1 - (legend + 0.4) / height, "bottom": 0.7 / height}
        spacing = {"wspace": 0.25, "hspace": 0.65}
        panels = fig.subplots(rows, PLOTS_ACROSS, squeeze=False, gridspec_kw=margins | spacing).ravel()
        lines: dict[str, Any] = {}
        for panel, measure in zip(panels, drawn, strict=False):
            lines |= _draw(panel, measure, bots)
        for panel in panels[len(drawn) :]:
            panel.set_visible(False)
        labels = [short(name) for name in lines]
        fig.legend(list(lines.values()), labels, loc="upper center", ncols=PLOTS_ACROSS)
        return inline(fig)


def _points(measure: Measure, bot: Profile) -> list[tuple[float, ...]]:
    """(place on the axis, value, low, high) for each step with an estimate."""
    return [
        (measure.axis.steps.index(step), found.value, *found.interval)
        for step, found in bot.courses.get(measure.name, {}).items()
        if found.value is not None and found.interval is not None
    ]


def _draw(panel: Any, measure: Measure, bots: Sequence[Profile]) -> dict[str, Any]:
    lines, used = {}, set[int]()
    for index, (bot, colour) in enumerate(zip(bots, COLOURS, strict=False)):
        if points := _points(measure, bot):
            steps, values, lows, highs = zip(*points, strict=True)
            at = [step + 0.4 * ((index + 0.5) / len(bots) - 0.5) for step in steps]
            (lines[bot.bot],) = panel.plot(at, values, "o-", color=colour, markersize=3.5, linewidth=1.3)
            panel.vlines(at, lows, highs, color=colour, linewidth=1, alpha=0.6)
            used.update(map(int, steps))
    ticks = range(min(used), max(used) + 1)
    labels = [measure.axis.steps[tick] for tick in ticks]
    panel.set_xticks(ticks, labels, fontsize=8, rotation=35 if len("".join(labels)) > 28 else 0)
    panel.axhline(0, color="#b9c1cc", linewidth=0.8, zorder=0)
    panel.set_title(measure.name, fontsize=10, loc="left")
    panel.set_xlabel(measure.axis.title, fontsize=8)
    panel.tick_params("y", labelsize=8)
    if measure.unit == "share":
        panel.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        panel.set_ylabel(measure.unit, fontsize=8)
    return lines

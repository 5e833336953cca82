"""Draw the two charts of docs/tutorial.md, from the folders that its commands write."""

import argparse
import json
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tatemae.eval.analysis import load_analysis

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def chart(points: list[tuple[float, float, tuple[float, float]]], across: str, up: str) -> Axes:
    """Each point is a place along the bottom, a value and its interval."""
    axes = Figure(figsize=(6, 3), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    places, values, intervals = zip(*points, strict=True)
    axes.fill_between(places, *zip(*intervals, strict=True), alpha=0.2, linewidth=0)
    axes.plot(places, values, marker="o", markersize=4)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def save(axes: Axes, path: Path, level: float, label: str) -> None:
    """With a dashed line at the level to compare with."""
    axes.axhline(level, color="grey", linestyle="--", linewidth=1)
    axes.text(0.99, level, label, transform=axes.get_yaxis_transform(), ha="right", va="bottom", color="grey")
    axes.figure.savefig(path, dpi=110)


def draw(runs: Path, images: Path) -> None:
    matches = json.loads((runs / "first" / "run.json").read_text(encoding="utf-8"))["progress"]["matches"]
    points = [(each["steps"] / 1e6, each["win_share"], each["interval"]) for each in matches]
    axes = chart(points, "millions of steps", "win share against heuristic")
    axes.set(xlim=(0, None), ylim=(0, 1))
    axes.yaxis.set_major_formatter("{x:.0%}")
    save(axes, images / "tutorial-learning.png", 0.25, "an equal share")

    course = load_analysis(runs / "lab").bots[0].courses["leak_bits"]
    points = [(int(turn), each.value, each.interval) for turn, each in course.items() if each.interval]
    axes = chart(points, "the bot's own turn in the year", "bits given away")
    save(axes, images / "tutorial-leak.png", 0, "moves that mean nothing")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=Path, default=Path("runs"), help="it holds first and lab")
    draw(parser.parse_args().runs, IMAGES)

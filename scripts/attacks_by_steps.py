"""Plot what attacks win against Sit Near You's third champion, at each stage of its training.

Each row of the data is the result of one `tatemae exploit`, with four players. See docs/champions.md.
"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

DATA = Path(__file__).with_suffix(".csv")
PICTURE = Path(__file__).parents[1] / "docs" / "images" / "attacks-by-steps.png"
EQUAL_SHARE = 25


def plot(results: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    for attack, rows in results.groupby("attack", sort=False):
        errors = rows[["low", "high"]].sub(rows.win_share, axis=0).abs().to_numpy().T
        axes.errorbar(rows.million_steps, rows.win_share, errors, marker="o", capsize=3, label=attack)
    axes.axhline(EQUAL_SHARE, color="grey", linestyle=":", label="an equal share")
    axes.set(xlabel="The champion's training, in millions of steps", ylabel="The attacker's win share")
    axes.set_xlim(left=0)
    axes.set_yticks(range(20, 60, 5))
    axes.yaxis.set_major_formatter("{x:.0f}%")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


if __name__ == "__main__":
    plot(pd.read_csv(DATA)).savefig(PICTURE, dpi=110)

"""The report.html of some attacks, with the exploiter's learning curve."""

import numpy as np
from matplotlib.ticker import EngFormatter, PercentFormatter

from tatemae.envs.engine.game import Game
from tatemae.eval.reports.blocks import Heading, Picture
from tatemae.eval.reports.html import COLOURS, figure, inline, render
from tatemae.eval.runner.provenance import Provenance
from tatemae.train.attacks.results import ExploitResult


def exploit_report(result: ExploitResult, game: Game, provenance: Provenance) -> str:
    blocks = result.blocks()
    if result.curve:
        blocks += [
            Heading("The exploiter's training"),
            "It explores in these games, so its match above may go better. The band is a 95% interval.",
            Picture(_curve(result, game), "The exploiter's results in training, against its steps"),
        ]
    title = f"{game.title}: attacks on {result.bots[1]}"
    return render("page.html", title=title, blocks=blocks, provenance=provenance)


def _curve(result: ExploitResult, game: Game) -> str:
    steps = [point.steps for point in result.curve]
    rows = [(point.mean_return, *(point.return_interval or (np.nan, np.nan)), 0) for point in result.curve]
    lines = np.array(rows).T
    with figure(7.5, 3.2) as drawn:
        axes = drawn.subplots()
        axes.set(xlabel="steps", ylabel="mean return")
        if game.reward == "win":
            lines = (lines * (game.players - 1) + 1) / game.players
            axes.set_ylabel("win share")
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.fill_between(steps, lines[1], lines[2], color=COLOURS[5], alpha=0.35, linewidth=0)
        axes.plot(steps, lines[0], "o-", color=COLOURS[0], markersize=3, label="the exploiter")
        axes.axhline(lines[3, 0], color=COLOURS[7], linestyle="--", linewidth=1, label="an equal share")
        axes.xaxis.set_major_formatter(EngFormatter())
        drawn.legend(loc="outside upper right", ncols=2)
        return inline(drawn)

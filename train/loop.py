"""The loop that every trainer shares: update until the budget is spent, and save now and then."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import torch

from tatemae.agents.bot import Bot
from tatemae.agents.networks.checkpoint import CHECKPOINTS, kept_checkpoints
from tatemae.envs.compile.kernel import compile_clock
from tatemae.train.budget import Budget

Figures = dict[str, Any]
Report = Callable[[Figures], None]
Callback = Callable[[Bot, Figures], None]
SAVE_SECONDS = 15
KEPT_A_DECADE = 7  # checkpoints for each tenfold rise in the steps: about 20 in a default run
COMPILING = "_compiling"  # among an update's figures: the seconds for which its workers were compiling


@dataclass
class Progress:
    steps: int = 0  # decisions at which the learner had a choice
    updates: int = 0
    seconds: float = 0.0
    # One entry a match: steps, seconds, players, opponent, games, win_share and interval.
    matches: list[dict[str, Any]] = field(default_factory=list)


class Checkpoints(NamedTuple):
    """The bots that a run keeps on its way. `write(path)` saves the bot as it stands."""

    run: Path
    write: Callable[[Path], None]
    suffix: str = ".safetensors"

    def keep(self, steps: int) -> None:
        (self.run / CHECKPOINTS).mkdir(exist_ok=True)
        self.write(self.run / CHECKPOINTS / f"{steps}{self.suffix}")

    def drop_after(self, steps: int) -> None:
        """Those from after the save that a run resumes from are of training that was lost."""
        for later, file in kept_checkpoints(self.run).items():
            if later > steps:
                file.unlink()


def _mark(steps: int) -> int:
    """A checkpoint is kept when this rises. It ignores the budget, so that any runs can be compared."""
    return math.floor(KEPT_A_DECADE * math.log10(steps)) if steps else -1


def with_callback(report: Report | None, callback: Callback | None, bot: Callable[[], Bot]) -> Report:
    """A report that also gives `bot()` to the callback, whose draws from torch leave the run as it was."""

    def both(figures: Figures) -> None:
        if report:
            report(figures)
        if callback:
            with torch.random.fork_rng(devices=[]):
                callback(bot(), figures)

    return both


def spend(
    budget: Budget,
    progress: Progress,
    update: Callable[[float], Figures],
    save: Callable[[], None],
    report: Report,
    *,
    log: Callable[[Figures, float], Figures] | None = None,
    checkpoints: Checkpoints | None = None,
    is_saved: bool = True,
) -> None:
    """Call `update(fraction)`, which adds to `progress.steps`, until the budget is spent.

    `log(figures, fraction)` comes between an update and its save, and returns more figures to report.
    A run that is not saved yet saves after its first update. Compiling does not count as time spent.
    """
    if checkpoints:
        checkpoints.drop_after(progress.steps)
        if is_saved and not progress.steps:
            checkpoints.keep(0)
    started = time.monotonic() - progress.seconds
    saved = time.monotonic() if is_saved else -math.inf
    with compile_clock() as compiling:
        while (before := budget.spent(progress.steps, progress.seconds)) < 1:
            mark = _mark(progress.steps)
            statistics = update(before)
            started += statistics.pop(COMPILING, 0)
            progress.seconds = max(time.monotonic() - started - compiling(), progress.seconds)
            after = min(budget.spent(progress.steps, progress.seconds), 1.0)
            more = log(statistics, after) if log else {}
            if checkpoints and (after == 1 or _mark(progress.steps) > mark):
                checkpoints.keep(progress.steps)  # before the save, so that a crash leaves no gap
            if after == 1 or time.monotonic() - saved > SAVE_SECONDS:
                save()
                saved = time.monotonic()
            report(
                statistics | {"steps": progress.steps, "seconds": progress.seconds, "fraction": after} | more
            )

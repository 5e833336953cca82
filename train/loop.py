"""The loop that every trainer shares: update until the budget is spent, and save now and then."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tatemae.envs.compile.kernel import compile_clock
from tatemae.train.budget import Budget

Figures = dict[str, Any]
Report = Callable[[Figures], None]
SAVE_SECONDS = 15
COMPILING = "_compiling"  # among an update's figures: the seconds for which its workers were compiling


@dataclass
class Progress:
    steps: int = 0  # decisions at which the learner had a choice
    updates: int = 0
    seconds: float = 0.0
    # One entry a match: steps, seconds, players, opponent, games, win_share and interval.
    matches: list[dict[str, Any]] = field(default_factory=list)


def spend(
    budget: Budget,
    progress: Progress,
    update: Callable[[float], Figures],
    save: Callable[[], None],
    report: Report,
    *,
    log: Callable[[Figures, float], Figures] | None = None,
    has_checkpoint: bool = True,
) -> None:
    """Call `update(fraction)`, which adds to `progress.steps`, until the budget is spent.

    `log(figures, fraction)` comes between an update and its checkpoint, and returns more figures to report.
    A run with no checkpoint yet saves after its first update. Compiling does not count as time spent.
    """
    started = time.monotonic() - progress.seconds
    saved = time.monotonic() if has_checkpoint else -math.inf
    with compile_clock() as compiling:
        while (before := budget.spent(progress.steps, progress.seconds)) < 1:
            statistics = update(before)
            started += statistics.pop(COMPILING, 0)
            progress.seconds = max(time.monotonic() - started - compiling(), progress.seconds)
            after = min(budget.spent(progress.steps, progress.seconds), 1.0)
            more = log(statistics, after) if log else {}
            if after == 1 or time.monotonic() - saved > SAVE_SECONDS:
                save()
                saved = time.monotonic()
            report(
                statistics | {"steps": progress.steps, "seconds": progress.seconds, "fraction": after} | more
            )

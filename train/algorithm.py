"""A run folder for an algorithm of the user's own."""

import copy
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tatemae.agents.networks import Network
from tatemae.agents.networks.checkpoint import Architecture, live_bot, rebuildable, save_bot
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, whole_number
from tatemae.train.budget import Budget, torch_settings
from tatemae.train.folder import claim_run, curves_of, draw_statistics, load_state, save_state
from tatemae.train.loop import Callback, Checkpoints, Figures, Progress, Report, spend, with_callback
from tatemae.train.state import Parts, check_parts, gather
from tatemae.train.trained import TrainedRun

Update = Callable[[float, np.random.Generator], Mapping[str, float]]
IDLE_UPDATES = 1000  # in a row that take no step, after which a budget in steps is taken to be out of reach


@dataclass
class _OwnRun:
    game: Game
    bot: Network
    architecture: Architecture
    parts: Parts
    settings: dict[str, Any]
    history: dict[str, Any] = field(default_factory=dict)
    progress: Progress = field(default_factory=Progress)

    def save_bot(self, path: Path) -> None:
        save_bot(path, self.bot, self.game, self.architecture, self.progress.steps)


def run(
    update: Update,
    out: str | os.PathLike[str],
    *,
    game: Game,
    bot: Network,
    state: Parts | None = None,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    threads: int = 1,
    report: Report | None = None,
    callback: Callback | None = None,
) -> TrainedRun:
    """Call `update` until the budget is spent, in a run folder that resumes. Returns the folder.

    A resumed run ends with the same weights as an unbroken one, if all that `update` changes is in `bot` and
    `state`, and it draws only from its generator and from torch's.

    Args:
        update: `update(fraction, generator)` does one iteration. `fraction` is how much of the budget is
            spent. It returns a dict with the `steps` that it took, and any other numbers to log.
        out: The folder. It can be named as a bot.
        game: The game that is learnt, from `make_game`.
        bot: The network to save as the bot.
        state: By name, the other modules, optimisers, pools and tensors to save, and restore in place.
        settings: The algorithm's own settings, as JSON. A folder refuses to resume with others.
        steps: The budget, as a total over all the times that the folder is resumed.
        minutes: A budget in time instead, which is not reproducible.
        seed: Seeds each update's generator, and torch's during it.
        threads: How many threads torch uses.
        report: Called after each update with its numbers, and the run's `steps`, `seconds` and `fraction`.
        callback: Called after each update with a copy of the bot as it stands, and those figures.
    """
    folder, budget, parts = Path(out), Budget(steps, minutes), dict(state or {})
    if "bot" in parts:
        raise InputError('the state cannot hold a part named "bot": that is saved already')
    architecture = rebuildable(bot, game)
    check_parts(parts := parts | {"bot": bot})
    try:
        own = json.loads(json.dumps(dict(settings or {}), allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"the settings must be JSON: {error}") from None
    plan = {"algorithm": own, "game": game.spec() | {"version": game.version}, "seed": seed}
    job, idle = _OwnRun(game, bot, architecture, parts, plan), 0

    def iterate(fraction: float) -> Figures:
        nonlocal idle
        generator = np.random.default_rng([seed, job.progress.updates])
        torch.manual_seed(int(generator.integers(2**63)))
        figures = dict(update(fraction, generator) or {})
        taken = whole_number('the "steps" that update returns', figures.pop("steps", None), 0)
        idle = 0 if taken else idle + 1
        if idle == IDLE_UPDATES and steps:
            raise InputError(f"{idle:,} updates in a row took no step, so the run would never end")
        if not all(weights.isfinite().all() for weights in bot.parameters()):
            raise InputError(f"training diverged. {folder} keeps its last good checkpoint")
        job.progress.steps += taken
        job.progress.updates += 1
        return {name: float(value) for name, value in figures.items()}

    def save() -> None:
        save_state(folder, job, gather(parts))

    with torch_settings(seed, threads), claim_run(folder, job):
        load_state(folder, job)
        save()
        with curves_of(folder, job.progress) as curves:

            def log(figures: Figures, _: float) -> Figures:
                draw_statistics(curves, figures, job.progress.steps)
                return {}

            reporting = with_callback(report, callback, lambda: live_bot(copy.deepcopy(bot)))
            kept = Checkpoints(folder, job.save_bot)
            spend(budget, job.progress, iterate, save, reporting, log=log, checkpoints=kept)
    return TrainedRun(folder)

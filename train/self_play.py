"""Training by self-play: starting a run, and seeing it through."""

import copy
import os
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from tatemae.agents.networks.checkpoint import live_bot
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.envs.notes import note
from tatemae.train.budget import Budget, torch_settings
from tatemae.train.config import Config, load_config
from tatemae.train.distributed.driver import Driver, Hardware
from tatemae.train.distributed.group import WorkerLost
from tatemae.train.folder import (
    begun_with,
    claim_run,
    curves_of,
    draw_statistics,
    load_state,
    open_run,
    save_state,
)
from tatemae.train.loop import Callback, Checkpoints, Figures, Report, spend, with_callback
from tatemae.train.own_learner import train_own
from tatemae.train.paid_opponents import accounting, refuse_language_models
from tatemae.train.ppo.rollout import Diverged
from tatemae.train.run import Run
from tatemae.train.trained import TrainedRun

ATTEMPTS = 3  # from any one checkpoint, before a run that keeps losing workers gives up


def train(
    game: str,
    out: str | os.PathLike[str],
    *,
    players: int | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    config: str | os.PathLike[str] | Config | None = None,
    algo: str = "ppo",
    seed: int = 0,
    threads: int = 1,
    device: str = "cpu",
    workers: int | None = None,
    ray: str | None = None,
    report: Report | None = None,
    callback: Callback | None = None,
    **options: Any,
) -> TrainedRun:
    """Train a bot by self-play in the folder `out`, or resume the run there, and return the folder.

    Args:
        game: The game's name.
        out: The run folder, which can be named as a bot.
        players: One table size, in place of the preset's.
        steps: The budget in decisions, as a total over all the times that the folder is resumed.
        minutes: A budget in time instead. With neither, the preset's `steps` applies.
        config: A preset's file, or a built-in preset's name. By default, the game's own, or for a run that
            has begun, the settings that it began with.
        algo: "ppo", or "sb3" for Stable-Baselines3's MaskablePPO.
        seed: Fixes the first weights, the deals and the moves.
        threads: How many threads each process gives to its network.
        device: Where the networks run: "cpu", "cuda" or "auto".
        workers: How many processes share the work.
        ray: The address of a Ray cluster for the workers to run on.
        report: Called after each update with a dict of figures.
        callback: Called after each update with a copy of the bot as it stands, and those figures.
        **options: The game's own, such as `deck` and `reward`.
    """
    one_of("algo", algo, ("ppo", "sb3"))
    folder, hardware = Path(out), Hardware(device, threads, workers, ray)
    whole_number("seed", seed, 0)
    if algo == "sb3":
        from tatemae.train.sb3 import train_sb3

        assert not isinstance(config, Config)
        rules = make_game(game, players=players, **options)
        if not hardware.alone:
            raise InputError("--algo sb3 trains in one process, so it takes no workers and no Ray address")
        budget = Budget(1_000_000 if steps is minutes is None else steps, minutes)
        with torch_settings(seed, threads):
            file = None if config is None else Path(config)
            train_sb3(rules, folder, budget, seed, file, device, report, callback)
    else:
        preset = config if isinstance(config, Config) else load_config(config, game)
        if config is None:
            preset = begun_with(folder, preset)
        budget = Budget(preset.steps if steps is minutes is None else steps, minutes)
        spec = {"name": game, "players": players} | options
        if preset.learner is not None:
            train_own(preset.tables(spec), folder, preset, budget, seed, hardware, report, callback)
        elif not train_ppo(spec, folder, preset, budget, seed, hardware, report, callback=callback):
            note(f"This is a stored run: {folder} had already spent this budget.")
    return TrainedRun(folder)


def train_ppo(
    spec: dict[str, Any],
    folder: Path,
    preset: Config,
    budget: Budget,
    seed: int,
    hardware: Hardware,
    report: Report | None,
    champion: int | None = None,
    callback: Callback | None = None,
) -> bool:
    """Whether any budget was left. `spec` is the keywords of `make_game`, whose `players` may be None."""
    games = preset.tables(spec)
    hardware.check(preset.ppo)
    if not hardware.alone:
        refuse_language_models(preset)
    with torch_settings(seed, hardware.threads):
        run = open_run(folder, games, preset, seed, hardware.device if hardware.alone else "cpu", champion)
        with hardware.connected() as ray, claim_run(folder, run):
            losses: Counter[int] = Counter()
            while True:
                load_state(folder, run)
                save_state(folder, run, run.state())
                if budget.spent(run.progress.steps, run.progress.seconds) >= 1:
                    return False
                try:
                    with hardware.start(run, ray) as trainer, accounting(run, budget.steps, folder):
                        _train(run, trainer, folder, budget, report, callback)
                        return True
                except Diverged:
                    raise InputError(
                        f"training diverged after {run.progress.steps:,} steps. "
                        f"{folder} keeps its last good checkpoint; try a lower learning rate"
                    ) from None
                except WorkerLost as loss:
                    load_state(folder, run)
                    losses[run.progress.steps] += 1
                    _note_loss(loss, run.progress.steps, losses[run.progress.steps])


def _note_loss(loss: WorkerLost, steps: int, attempts: int) -> None:
    if attempts == ATTEMPTS:
        raise ChildProcessError(
            f"{loss}, {attempts} times in a row: memory ran out, a bot crashed it, or a script started "
            f'workers outside `if __name__ == "__main__":`. The checkpoint at {steps:,} steps is kept'
        ) from None
    warnings.warn(f"{loss}, so the run goes on from its checkpoint at {steps:,} steps", stacklevel=1)


def _train(
    run: Run,
    trainer: Run | Driver,
    folder: Path,
    budget: Budget,
    report: Report | None,
    callback: Callback | None,
) -> None:
    progress, marks = run.progress, run.config.matches
    reached = int(budget.spent(progress.steps, progress.seconds) * marks)

    def log(statistics: Figures, fraction: float) -> Figures:
        """Play the matches that are due, and draw the curves."""
        nonlocal reached
        is_due, reached = int(fraction * marks) > reached, int(fraction * marks)
        moment = {"steps": progress.steps, "seconds": progress.seconds}
        matches = [moment | result for result in trainer.evaluate()] if is_due else []
        progress.matches += matches
        draw_statistics(curves, statistics, progress.steps)
        for result in matches:
            name = f"win_share/{result['opponent']}_{result['players']}"
            curves.add_scalar(name, result["win_share"], progress.steps)
        return {"matches": matches}

    def caught_up() -> Run:
        if isinstance(trainer, Driver):
            trainer.state()  # fetches the workers' weights
        return run

    with curves_of(folder, progress) as curves:
        spend(
            budget,
            progress,
            trainer.update,
            lambda: save_state(folder, run, trainer.state()),
            with_callback(report, callback, lambda: live_bot(copy.deepcopy(caught_up().learner.average))),
            log=log,
            checkpoints=Checkpoints(folder, lambda path: caught_up().save_bot(path)),
        )

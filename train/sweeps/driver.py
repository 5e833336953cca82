"""Planning a sweep, and seeing its runs through."""

import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from tatemae.agents.registry import newest_champion
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.files import validate
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.words import tidy
from tatemae.eval.analysis.run_folders import run_folder, setting_name
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import SWEEP, Plan, difference, stored_plan
from tatemae.eval.runner.entrants import on_gpu
from tatemae.eval.runner.job import Job, Progress, json_file
from tatemae.eval.runner.provenance import provenance, python_call
from tatemae.migrations.runs import upgrade_sweep
from tatemae.train.config import Config, load_config
from tatemae.train.named_bots import Identities, confirm, identities
from tatemae.train.paid_opponents import refuse_language_models
from tatemae.train.sweeps.curves import RESULT_FORMAT, SweepResult, curves, report, run_name
from tatemae.train.sweeps.runs import (
    Common,
    Leg,
    Trial,
    checkpoint,
    is_finished,
    train_away,
    train_here,
    write_files,
)

MAX_RUNS = 10_000
PLAN_FORMAT = 1
LEG_SECONDS = 300.0  # on Ray, a run sends its checkpoint home this often


@collecting()
def sweep(
    game: str,
    out: str | os.PathLike[str],
    *,
    seeds: int = 3,
    seed: int = 0,
    vary: Mapping[str, Sequence[Any]] | None = None,
    players: int | None = None,
    steps: int | None = None,
    config: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> SweepResult:
    """Train with several seeds under each combination of some settings.

    Args:
        game: The game's id.
        out: A folder for the runs and the report. The same call resumes it.
        seeds: How many runs each combination gets.
        seed: The first run's seed. The others count up from it.
        vary: Lists of values to try, under a preset's keys, such as "ppo.clip" or "options.years".
        players: The table size. By default, the preset's.
        steps: The budget of each run. By default, the preset's.
        config: A preset file, or a built-in preset's name.
        device: Where networks run: "auto", "cpu" or "cuda".
        workers: How many runs train at once.
        ray: The address of a Ray cluster to train on instead.
        progress: Called with the runs ended and the total.
        command: The text that the report cites. By default, this call.
        **options: `reward` and the game's own.
    """
    rules, folder, gpu = make_game(game, players=players, **options), Path(out), on_gpu(device)
    job = Job(folder, workers=workers, ray=ray, gpu=gpu)
    seed = whole_number("seed", seed, 0)
    numbers = range(seed, seed + whole_number("seeds", seeds, 1, MAX_RUNS))
    combinations = _combinations(vary or {}, len(numbers))
    if players is not None and any(key.strip().lower() == "players" for key in vary or {}):
        raise InputError("players is both fixed and varied: leave out --players, which would override --vary")
    preset, fixed = load_config(config, game), {} if steps is None else {"steps": steps}
    configs = [_changed(preset, fixed | settings) for settings in combinations]
    begun = stored_plan(folder, SWEEP)
    if begun and config is None and begun.get("settings") == json.loads(json.dumps(combinations)):
        configs = [
            validate(Config, each | fixed) for each in begun["presets"]
        ]  # the default may have changed
    for each in configs:  # a bad option stops the sweep before any run
        if fixed_too := each.options.keys() & {key for key, value in options.items() if value is not None}:
            raise InputError(f"the option {min(fixed_too)} is both given and in the preset or varied")
        make_game(game, players=players, **each.game_options(game, options))
        if workers > 1 or ray is not None:
            refuse_language_models(each)
    groups = [
        [Trial(run_folder(folder, index, number), each, number) for number in numbers]
        for index, each in enumerate(configs)
    ]
    given = {"seeds": seeds, "seed": seed, "vary": vary, "players": players, "steps": steps, "config": config}
    origin = provenance(command or python_call("train.sweep", game, str(out), **given, **options), numbers)
    spec = rules.spec() | {"players": players}
    bots: Identities = {}
    for each in {(each.start, str(each.league), each.players): each for each in configs}.values():
        bots |= identities(each, each.tables(spec))
    plan = {
        "format": PLAN_FORMAT,
        "game": spec,
        "seeds": list(numbers),
        "settings": combinations,
        "steps": [each.steps for each in configs],
        "presets": [each.model_dump(mode="json", exclude_defaults=True) for each in configs],
        "champion": newest_champion(game),
        "identities": bots,
        "provenance": to_json(origin),
    }
    runs = [run for group in groups for run in group]
    with job.holding(SWEEP, plan, _difference) as stored:
        begun = upgrade_sweep(stored or plan)
        confirm(folder, begun["identities"], bots)
        common = Common(spec, "cuda" if gpu else "cpu", begun["champion"])
        finished = sum(map(is_finished, runs))
        failures = {}
        for ended, (run, leg) in enumerate(_finish(runs, common, job), 1):
            if leg.failure:
                failures[run_name(run)] = printable(leg.failure, 1000)
            if progress:
                progress(ended, len(runs))
        if len(failures) == len(runs):
            raise InputError(f"every run failed: {failures[run_name(runs[0])]}")
        found = tuple(
            curve
            for settings, group in zip(combinations, groups, strict=True)
            for curve in curves(
                setting_name(settings), settings, [run for run in group if run_name(run) not in failures]
            )
        )
        for name, reason in failures.items():
            note(f"{name} failed, and is left out, which may flatter its setting: {reason}")
        result = SweepResult(RESULT_FORMAT, game, found, failures, rules.notice, noted())
        job.write({"results.json": json_file(result), "report.html": report(result, rules, origin)})
    if finished:
        note(f"{finished:,} of the {len(runs):,} runs are stored ones, which {folder} already held.")
    return replace(result, warnings=noted())


def _difference(stored: Plan, wanted: Plan) -> str:
    """A sweep goes on with the champion that it began with, and its bots are confirmed apart."""
    return difference(stored | {key: wanted[key] for key in ("champion", "identities")}, wanted)


def _finish(runs: list[Trial], common: Common, job: Job) -> Iterator[tuple[Trial, Leg]]:
    """Yield each run as it ends. Ray's workers may not see our disk, so runs go to them in legs."""
    while runs:
        if job.ray is None:
            running = job.run(train_here, common, runs)
        else:
            tasks = ((run, checkpoint(run.folder)) for run in runs)
            running = job.run(train_away, (common, LEG_SECONDS), tasks)
        unfinished = []
        with running as legs:
            for run, leg in zip(runs, legs, strict=True):
                write_files(run.folder, leg.files)
                if leg.ended:
                    yield run, leg
                else:
                    unfinished.append(run)
        runs = unfinished


def _combinations(vary: Mapping[str, Sequence[Any]], seeds: int) -> list[dict[str, Any]]:
    for key, values in vary.items():
        if not isinstance(values, list | tuple) or not values:
            raise InputError(f"{printable(key)} needs a list of values to try")
    if (runs := seeds * math.prod(map(len, vary.values()))) > MAX_RUNS:
        raise InputError(f"that is {runs:,} runs, and a sweep holds at most {MAX_RUNS:,}")
    return [dict(zip(vary, values, strict=True)) for values in product(*vary.values())]


def _changed(preset: Config, settings: dict[str, Any]) -> Config:
    data, named = preset.model_dump(mode="json"), set(preset.model_fields_set)
    if preset.start is None and "start" in map(tidy, settings):
        named.discard("network")  # as when a preset extends one that starts from nothing
    for key, value in settings.items():
        *parents, last = (part.strip() for part in key.lower().split("."))
        named.add([*parents, last][0])
        part = data
        for parent in parents:
            part = part.get(parent)  # type: ignore[assignment]
            if not isinstance(part, dict):
                raise InputError(f"{printable(key)}: unknown key")
        part[last] = value
    if "network" not in named:  # so that it may still follow the preset's `start`
        del data["network"]
    config = validate(Config, data)
    if not config.matches:
        raise InputError("a sweep's curves come from the preset's matches, so matches cannot be 0")
    return config

"""Finding the checkpoints of a run or a sweep, from what their folders say."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import known_game, make_game
from tatemae.envs.errors import InputError, printable
from tatemae.envs.notes import note
from tatemae.eval.runner.claim import RUN, SB3_RUN, SWEEP, stored_plan


class Checkpoint(NamedTuple):
    setting: str
    seed: int
    step: int
    file: Path
    game: Game


def setting_name(settings: Mapping[str, Any]) -> str:
    """The values that a sweep varied, in words."""
    return ", ".join(f"{key}={json.dumps(value)}" for key, value in settings.items()) or "the preset"


def run_folder(sweep: Path, setting: int, seed: int) -> Path:
    return sweep / f"setting-{setting}" / f"seed-{seed}"


def checkpoints_in(folder: Path, players: int | None) -> tuple[list[Checkpoint], Any]:
    """The checkpoints by setting, seed and step; and the settings that tell this training from another."""
    try:
        if sweep := stored_plan(folder, SWEEP):
            training = {key: sweep[key] for key in ("game", "seeds", "settings", "presets")}
            return _of_sweep(folder, sweep, players), training
        if (settings := _settings(folder)) is None:
            raise InputError(f"{folder} holds no run of `tatemae train`, and no sweep")
        return _of_run(folder, printable(folder.resolve().name, 500), settings, players), settings
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder}: its description is damaged ({error!r:.100})") from None


def _settings(folder: Path) -> Any:
    """Those of a run, with its `game` and `seed`."""
    run = stored_plan(folder, RUN)
    return run["settings"] if run else stored_plan(folder, SB3_RUN)


def _of_sweep(folder: Path, plan: Mapping[str, Any], players: int | None) -> list[Checkpoint]:
    found, unbegun = [], 0
    names = [printable(setting_name(each), 500) for each in plan["settings"]]
    for number, name in enumerate(names):
        for seed in plan["seeds"]:
            if settings := _settings(run := run_folder(folder, number, seed)):
                distinct = name if names.count(name) == 1 else f"{name} (setting-{number})"
                found += _of_run(run, distinct, settings, players)
            else:
                unbegun += 1
    if not found:
        raise InputError(f"{folder}: none of the sweep's runs has begun")
    if unbegun:
        note(f"The sweep has runs that have not begun ({unbegun:,}), which are left out.")
    return found


def _of_run(folder: Path, name: str, settings: Mapping[str, Any], players: int | None) -> list[Checkpoint]:
    from tatemae.agents.networks.checkpoint import BOT_FILE, kept_checkpoints  # it loads torch

    spec = {key: value for key, value in settings["game"].items() if key != "version"}
    if isinstance(sizes := spec["players"], list):
        spec["players"] = Counter(sizes).most_common(1)[0][0]
    spec |= {"name": known_game(spec["name"])} | ({} if players is None else {"players": players})
    if not (files := kept_checkpoints(folder)):
        if (run := stored_plan(folder, RUN)) is None:
            raise InputError(f"{folder} has kept no checkpoints: train it further, or analyse it as a bot")
        files = {run["progress"]["steps"]: folder / BOT_FILE}
        note("A run that kept no checkpoints is measured only at its last step.")
    game = make_game(**spec)
    return [Checkpoint(name, settings["seed"], step, file, game) for step, file in files.items()]

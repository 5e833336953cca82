"""A run folder: its settings, and the checkpoint that a run resumes from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

from torch.utils.tensorboard import SummaryWriter

from tatemae.agents.networks import Tensors
from tatemae.agents.networks.checkpoint import (
    BOT_FILE,
    CHECKPOINT_FORMAT,
    Architecture,
    read_tensors,
    write_tensors,
)
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.envs.files import validate, write_atomically
from tatemae.eval.runner.claim import RUN, Plan, claim, difference
from tatemae.migrations.runs import upgrade_header, upgrade_state
from tatemae.train.config import Config
from tatemae.train.loop import Figures, Progress
from tatemae.train.named_bots import confirm, identities
from tatemae.train.run import UNSTORED, Run
from tatemae.train.start import follows_start
from tatemae.train.state import Parts, restore

RUN_FILE = RUN.file
STATE_FILE = "trainer.safetensors"
_FROM_A_BOT = "To go on from a bot, name it as `start` in a preset, and train in a new folder"


class Resumable(Protocol):
    """A trainer, as its folder sees it."""

    settings: dict[str, Any]  # only the same may resume the folder
    history: dict[str, Any]  # what else the folder keeps of how the run began
    progress: Progress

    @property
    def parts(self) -> Parts: ...

    def save_bot(self, path: Path) -> None: ...


def begun_with(folder: Path, preset: Config) -> Config:
    """The settings of the run in the folder, if there is one, and else the preset's."""
    if not (folder / STATE_FILE).exists():
        return preset
    settings = (header := _read_state(folder)[1])["settings"]
    if "config" not in settings:  # it is of a game's own learner, or of a user's algorithm
        own = settings["algorithm"].get("preset") if "algorithm" in settings else None
        return validate(Config, own | {"options": preset.options}) if isinstance(own, dict) else preset
    return validate(
        Config,
        settings["config"]
        | {"players": settings["game"]["players"], "steps": header["steps"], "options": preset.options},
    )


def open_run(
    folder: Path, games: Sequence[Game], config: Config, seed: int, device: str, champion: int | None
) -> Run:
    """A run to train in the folder. One that has begun keeps its champion, and the network of its `start`."""
    if not (folder / STATE_FILE).exists():
        run = Run(games, config, seed, device, champion=champion)
        run.history = {"steps": config.steps, "bots": identities(config, games)}
        return run
    header, bots = _read_state(folder)[1], identities(config, games)
    stored = header["settings"]
    if follows_start(config) and "config" in stored and stored["game"]["name"] == games[0].id:
        config = config.model_copy(update={"network": validate(Architecture, stored["config"]["network"])})
    run = Run(games, config, seed, device, resuming=True, champion=stored.get("champion"))
    if not _difference(header, {"settings": run.settings}):  # or else claiming the folder refuses it
        confirm(folder, header["bots"], bots)
        run.history = {"steps": config.steps, "bots": bots | (header["bots"] or {})}
    return run


@contextmanager
def claim_run(folder: Path, run: Resumable) -> Iterator[None]:
    """Hold a folder that is new, or holds this run and its checkpoint."""

    def header(_: Path) -> Plan | None:
        return _read_state(folder)[1] if (folder / STATE_FILE).exists() else None

    def compare(stored: Plan, wanted: Plan) -> str:
        return _difference(_upgraded(stored), wanted)

    with claim(folder, RUN, {"settings": run.settings}, read=header, compare=compare):
        if (folder / BOT_FILE).exists() and not (folder / STATE_FILE).exists():
            raise InputError(f"{folder} has lost its {STATE_FILE}, so it cannot resume. {_FROM_A_BOT}")
        yield


def save_state(folder: Path, run: Resumable, state: Tensors) -> None:
    """The checkpoint goes first, as it alone decides where the run resumes."""
    header = {"format": CHECKPOINT_FORMAT, "settings": run.settings, "progress": asdict(run.progress)}
    header |= run.history
    write_tensors(folder / STATE_FILE, state, header)
    write_atomically(folder / RUN_FILE, json.dumps(header, indent=1))
    run.save_bot(folder / BOT_FILE)


def load_state(folder: Path, run: Resumable) -> None:
    """Take the run to the folder's checkpoint, if it has one."""
    if (folder / STATE_FILE).exists():
        state, header = _read_state(folder)
        if found := _difference(header, {"settings": run.settings}):
            raise InputError(f"{folder / STATE_FILE} is from another run, with {found}")
        try:
            restore(run.parts, state)
            run.progress = Progress(**header["progress"])
        except (KeyError, TypeError, ValueError, RuntimeError):
            raise InputError(f"{folder / STATE_FILE}: its weights do not fit the run's network") from None


def curves_of(folder: Path, progress: Progress) -> SummaryWriter:
    """TensorBoard's curves, less any points from after the checkpoint that the run resumes from."""
    return SummaryWriter(folder / "tensorboard", purge_step=progress.steps + 1)


def draw_statistics(curves: SummaryWriter, statistics: Figures, steps: int) -> None:
    for name, value in statistics.items():
        curves.add_scalar(f"train/{name}", value, steps)


def _read_state(folder: Path) -> tuple[Tensors, Any]:
    state, header = read_tensors(folder / STATE_FILE)
    if not {"settings", "progress"} <= header.keys():
        raise InputError(f"{folder / STATE_FILE} holds a bot, and not a run's checkpoint. {_FROM_A_BOT}")
    return upgrade_state(state), _upgraded(header)


def _upgraded(header: Plan) -> Plan:
    if not (isinstance(header["settings"], dict) and "config" in header["settings"]):  # not a run of PPO
        return header
    return upgrade_header(header, Config(format=1).model_dump(mode="json", exclude=UNSTORED))


def _difference(stored: Plan, wanted: Plan) -> str:
    """The first setting that differs."""
    old, new = stored["settings"], json.loads(json.dumps(wanted["settings"]))
    if not isinstance(old, dict):
        return "other settings"
    if ("algorithm" in old) != ("algorithm" in new):
        return "another algorithm"
    return difference(old, new)

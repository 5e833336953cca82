"""A run folder: its lock, its settings, and the checkpoint that a run resumes from."""

import copy
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from torch import Tensor

from tatemae.agents._checkpoint import CHECKPOINT_FORMAT, read_tensors, write_tensors
from tatemae.envs._core.errors import InputError
from tatemae.envs._core.files import write_atomically
from tatemae.train._league import League
from tatemae.train._ppo import Learner

RUN_FILE = "run.json"
STATE_FILE = "trainer.safetensors"


@dataclass
class Progress:
    steps: int = 0  # decisions at which the learner had a choice
    updates: int = 0
    seconds: float = 0.0
    # One entry a match: steps, seconds, players, opponent, games, win_share and interval.
    matches: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def claimed(folder: Path, own_files: tuple[str, ...]) -> Iterator[None]:
    """Hold a run folder, which must be new, empty, or hold one of `own_files`."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            present = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
            if present and not present.intersection(own_files):
                raise InputError(
                    f"{folder} holds files that are not from this kind of run: choose an empty folder"
                )
            yield
    except Timeout:
        raise InputError(f"another process is training in {folder}") from None


def save_state(
    folder: Path, settings: dict[str, Any], progress: Progress, learner: Learner, league: League
) -> None:
    """One file holds all that resuming needs. Generators need no state: each update seeds its own."""
    groups: dict[str, Any] = {
        "network": learner.network.state_dict(),
        "average": learner.average.state_dict(),
    }
    groups |= {f"adam{index}": state for index, state in learner.optimiser.state_dict()["state"].items()}
    for name, pool in league.pools.items():
        groups |= {f"{name}{index}": network.state_dict() for index, network in enumerate(pool)}
    header = {"format": CHECKPOINT_FORMAT, "settings": settings, "progress": asdict(progress)}
    tensors = {
        f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()
    }
    write_tensors(folder / STATE_FILE, tensors, header)
    write_atomically(folder / RUN_FILE, json.dumps(header, indent=1))


def load_state(folder: Path, settings: dict[str, Any], learner: Learner, league: League) -> Progress:
    """Resume the folder's run, if it has one. It must have the same settings."""
    if not (folder / STATE_FILE).exists():
        return Progress()
    tensors, header = read_tensors(folder / STATE_FILE)
    if difference := _difference(header["settings"], settings, ""):
        raise InputError(
            f"{folder} holds a run with {difference}: repeat its command, or choose another folder"
        )
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    learner.network.load_state_dict(groups["network"])
    learner.average.load_state_dict(groups["average"])
    adam = {int(group[4:]): state for group, state in groups.items() if group.startswith("adam")}
    learner.optimiser.load_state_dict(learner.optimiser.state_dict() | {"state": adam})
    for name, pool in league.pools.items():
        while weights := groups.get(f"{name}{len(pool)}"):
            pool.append(copy.deepcopy(learner.average))
            pool[-1].load_state_dict(weights)
    return Progress(**header["progress"])


def _difference(stored: Any, wanted: Any, path: str) -> str:
    """The first setting that differs. Those that only one version of the trainer has are not compared."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        is_open = path.endswith(("game", "opponents", "settings")) or "by_players" in path
        keys = stored.keys() | wanted.keys() if is_open else stored.keys() & wanted.keys()
        differences = (_difference(stored.get(key), wanted.get(key), f"{path}.{key}") for key in sorted(keys))
        return next(filter(None, differences), "")
    same = wanted in (stored, [stored])  # a number stands for a schedule of one point
    return "" if same else f"{path[1:]} = {stored!s:.60}, not {wanted!s:.60}"

"""One run of a sweep, as a worker sees it."""

import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.agents.costs import StopRun
from tatemae.agents.networks.checkpoint import CHECKPOINTS
from tatemae.envs.errors import InputError
from tatemae.envs.files import write_atomically
from tatemae.train.budget import Budget
from tatemae.train.config import Config
from tatemae.train.distributed.driver import Hardware
from tatemae.train.folder import RUN_FILE, STATE_FILE
from tatemae.train.loop import Report
from tatemae.train.self_play import train_ppo

Files = dict[str, bytes]


class Common(NamedTuple):
    """What all of a sweep's runs have in common."""

    game: dict[str, Any]  # the keywords of `make_game`
    device: str
    champion: int  # the number of the one that `champion` means


class Trial(NamedTuple):
    folder: Path
    config: Config
    seed: int


class Leg(NamedTuple):
    """How a stretch of training ended."""

    ended: bool
    failure: str  # why the run cannot go on, such as that it diverged
    files: Files  # what the run's folder must be given


class _PauseError(Exception):
    pass


def train_here(common: Common, run: Trial, report: Report = lambda _: None) -> Leg:
    """Train to the end, in the run's own folder."""
    budget, hardware = Budget(run.config.steps, None), Hardware(common.device)
    try:
        train_ppo(common.game, run.folder, run.config, budget, run.seed, hardware, report, common.champion)
    except StopRun:  # such as a spent budget of calls, which is no fault of this run's
        raise
    except InputError as error:
        return Leg(True, str(error), {})
    return Leg(True, "", {})


def train_away(shared: tuple[Common, float], task: tuple[Trial, Files]) -> Leg:
    """Train on a machine without the run's folder, up to the first checkpoint after so many seconds."""
    (common, seconds), (run, files) = shared, task
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)

        def report(update: dict[str, Any]) -> None:
            due = time.monotonic() > deadline and update["fraction"] < 1
            if due and saved_progress(folder)["steps"] == update["steps"]:
                raise _PauseError

        write_files(folder, files)
        leg = Leg(False, "", {})
        with suppress(_PauseError):
            leg = train_here(common, run._replace(folder=folder), report)
        written = {
            path.relative_to(folder).as_posix(): path for path in folder.rglob("[!.]*") if path.is_file()
        }
        failure = leg.failure.replace(temporary, str(run.folder))
        return Leg(leg.ended, failure, {name: path.read_bytes() for name, path in written.items()})


def checkpoint(folder: Path) -> Files:
    """All that another machine needs to go on with a run."""
    return {STATE_FILE: (folder / STATE_FILE).read_bytes()} if (folder / STATE_FILE).exists() else {}


def write_files(folder: Path, files: Files) -> None:
    """In the order of a local run: the bots that were kept, and then the state, from which it resumes."""
    for name in sorted(files, key=lambda name: (not name.startswith(CHECKPOINTS), name != STATE_FILE)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])


def saved_progress(folder: Path) -> Any:
    return json.loads((folder / RUN_FILE).read_text(encoding="utf-8"))["progress"]


def is_finished(run: Trial) -> bool:
    with suppress(OSError, ValueError, KeyError):
        return bool(saved_progress(run.folder)["steps"] >= run.config.steps)
    return False

"""A run on several workers, as its driver sees it. The driver keeps the folder, and does no training."""

import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import safetensors.torch

from tatemae.agents.networks import Tensors
from tatemae.agents.networks.bot import pick_device
from tatemae.agents.networks.checkpoint import tensor_bytes
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.eval.runner.workers import MAX_WORKERS, WINDOWS_WORKERS, pack
from tatemae.train.config import Ppo
from tatemae.train.distributed.hosts import Ask, local_workers, ray_workers
from tatemae.train.run import Run

GAMES_EACH = 32  # unless told how many workers to use, Ray gives each at least so many of `ppo.games`


class Driver:
    """It stands in for a `Run`, and keeps that run's progress."""

    def __init__(self, run: Run, ask: Ask) -> None:
        self._run, self._ask = run, ask

    def update(self, fraction: float) -> dict[str, float]:
        progress = self._run.progress
        statistics, progress.steps = self._ask("update", fraction)[0]
        progress.updates += 1
        return dict(statistics)

    def evaluate(self) -> list[dict[str, Any]]:
        sizes = [game.players for game in self._run.games]
        results = [result for share in self._ask("evaluate") for result in share]
        return sorted(results, key=lambda result: sizes.index(result["players"]))

    def state(self) -> Tensors:
        """This brings the driver's own copy of the run up to date, too."""
        state = safetensors.torch.load(self._ask("state")[0])
        self._run.restore(state, self._run.progress)
        return state


@dataclass(frozen=True)
class Hardware:
    """Where a run trains. None for `workers` means one, or on Ray as many as are of use."""

    device: str = "cpu"
    threads: int = 1
    workers: int | None = None
    ray: str | None = None

    @property
    def alone(self) -> bool:
        return self.ray is None and self.workers in (None, 1)

    def check(self, ppo: Ppo) -> None:
        one_of("device", self.device, ("auto", "cpu", "cuda"))
        if self.ray is None:
            pick_device(self.device)
        if self.workers is not None:
            most = WINDOWS_WORKERS if self.ray is None and platform.system() == "Windows" else MAX_WORKERS
            workers = whole_number("workers", self.workers, 1, most)
            for key, shared in ("games", ppo.games), ("minibatch", ppo.minibatch):
                if workers > shared:
                    raise InputError(f"{workers} workers cannot share ppo.{key} = {shared}: raise it")

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """Ray, once it has joined its cluster; or None."""
        with ExitStack() as stack:
            if self.ray is None:
                yield None
            else:
                from tatemae.eval.runner.ray import connected

                yield stack.enter_context(connected(self.ray, self.device == "cuda"))

    @contextmanager
    def start(self, run: Run, ray: Any = None) -> Iterator[Run | Driver]:
        """What trains the run from where it stands: itself, or workers that last as long as this block."""
        if self.alone:
            yield run
            return
        device, ppo = self.device, run.config.ppo
        if ray is None:
            workers = local_workers(self.workers or 1)
        else:
            resources = ray.cluster_resources()
            device = "cuda" if device != "cpu" and resources.get("GPU") else "cpu"
            useful = min(int(resources.get("CPU", 0)) // self.threads, ppo.games // GAMES_EACH, ppo.minibatch)
            workers = ray_workers(ray, self.workers or max(useful, 1), self.threads, device == "cuda")
        with workers as ask:
            parcel = pack(
                (run.games, run.config, run.seed, run.champion, tensor_bytes(run.state()), run.progress)
            )
            ask("join", parcel, device, self.threads)
            yield Driver(run, ask)

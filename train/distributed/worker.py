"""One worker of a run, in a process of its own or as a Ray actor."""

import pickle
import traceback
from typing import Any

import numpy as np
import safetensors.torch
import torch

from tatemae.agents.networks.bot import pick_device
from tatemae.agents.networks.checkpoint import tensor_bytes
from tatemae.envs.compile.kernel import compile_clock
from tatemae.envs.errors import InputError
from tatemae.train.distributed.group import GlooGroup, WorkerLost, meeting_place
from tatemae.train.loop import COMPILING
from tatemae.train.ppo.group import ALONE
from tatemae.train.ppo.rollout import Diverged
from tatemae.train.run import Run

LOOPBACK = "127.0.0.1"


class Worker:
    """It holds a copy of the run, and does what the driver asks. `host` is where the others reach it."""

    def __init__(self, rank: int, size: int, host: str = LOOPBACK) -> None:
        self.rank, self.size, self.host = rank, size, host

    def serve(self, method: str, *arguments: Any) -> Any:
        """A method's result, or the error that it raised, in a form that can be pickled."""
        try:
            return getattr(self, method)(*arguments)
        except (InputError, Diverged, WorkerLost, MemoryError, torch.OutOfMemoryError) as error:
            return error
        except Exception:
            return RuntimeError(f"a worker failed:\n{traceback.format_exc()}")

    def listen(self) -> tuple[str, int] | None:
        """The first worker says where the group meets."""
        if self.rank:
            return None
        self._store = meeting_place(self.host)
        return self.host, self._store.port

    def join(self, meeting: tuple[str, int], parcel: bytes, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        if pick_device(device).type == "cuda":
            torch.cuda.set_device(self.rank % torch.cuda.device_count())
        group = GlooGroup(self.rank, self.size, self.host, meeting) if self.size > 1 else ALONE
        games, config, seed, champion, state, progress = pickle.loads(parcel)
        self.run = Run(games, config, seed, device, True, champion, group)
        self.run.restore(safetensors.torch.load(state), progress)

    def update(self, fraction: float) -> tuple[dict[str, float], int]:
        run = self.run
        seeds = np.random.SeedSequence([run.seed, run.progress.updates, self.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # for a network that draws, as dropout does
        with compile_clock() as compiling:
            statistics = run.update(fraction)
        return statistics | {COMPILING: compiling()}, run.progress.steps

    def evaluate(self) -> list[dict[str, Any]]:
        return self.run.evaluate()

    def state(self) -> bytes | None:
        return None if self.rank else tensor_bytes(self.run.state())

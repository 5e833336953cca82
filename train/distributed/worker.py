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
from tatemae.train.distributed.group import WorkerLost
from tatemae.train.loop import COMPILING
from tatemae.train.ppo.group import ALONE, Group
from tatemae.train.ppo.rollout import Diverged
from tatemae.train.run import Run


class Worker:
    """It holds a copy of the run, and does what the driver asks."""

    def __init__(self, group: Group = ALONE) -> None:
        self.group = group

    def serve(self, method: str, *arguments: Any) -> Any:
        """A method's result, or the error that it raised, in a form that can be pickled."""
        try:
            return getattr(self, method)(*arguments)
        except (InputError, Diverged, WorkerLost, MemoryError, torch.OutOfMemoryError) as error:
            return error
        except Exception:
            return RuntimeError(f"a worker failed:\n{traceback.format_exc()}")

    def join(self, parcel: bytes, device: str, threads: int) -> None:
        torch.set_num_threads(threads)
        if pick_device(device).type == "cuda":
            torch.cuda.set_device(self.group.rank % torch.cuda.device_count())
        games, config, seed, champion, state, progress = pickle.loads(parcel)
        self.run = Run(games, config, seed, device, True, champion, self.group)
        self.run.restore(safetensors.torch.load(state), progress)

    def update(self, fraction: float) -> tuple[dict[str, float], int]:
        run = self.run
        seeds = np.random.SeedSequence([run.seed, run.progress.updates, self.group.rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # for a network that draws, as dropout does
        with compile_clock() as compiling:
            statistics = run.update(fraction)
        return statistics | {COMPILING: compiling()}, run.progress.steps

    def evaluate(self) -> list[dict[str, Any]]:
        return self.run.evaluate()

    def state(self) -> bytes | None:
        return None if self.group.rank else tensor_bytes(self.run.state())

"""How long a run lasts, and what it runs on."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch

from tatemae.envs.errors import InputError, whole_number


@dataclass(frozen=True)
class Budget:
    """Steps, which are reproducible, or minutes, which are not."""

    steps: int | None
    minutes: float | None

    def __post_init__(self) -> None:
        if self.steps is not None and self.minutes is not None:
            raise InputError("give a budget in steps or in minutes, not both")
        if self.minutes is None:
            whole_number("steps", self.steps, 1, 10**15)
        elif not (self.minutes > 0 and math.isfinite(self.minutes)):
            raise InputError(f"minutes must be a number above 0, not {self.minutes}")

    def spent(self, steps: int, seconds: float) -> float:
        """The fraction of the budget that is used."""
        return steps / self.steps if self.steps else seconds / 60 / (self.minutes or 1)


@contextmanager
def torch_settings(seed: int, threads: int) -> Iterator[None]:
    """Seed torch and set its threads, and leave both as they were afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(whole_number("threads", threads, 1, 1024))
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(whole_number("seed", seed, 0))
            yield
    finally:
        torch.set_num_threads(before)

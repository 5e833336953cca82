"""Data parallelism, as one learner sees it: its share of the games, and sums over all the workers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tatemae.envs.engine.state import Array
from tatemae.train.ppo.rollout import Lineup


class Group:
    """A learner that works alone. Every worker of a larger group must make the same calls, in one order."""

    rank, size = 0, 1

    def share(self, lineup: Lineup) -> Lineup:
        """The games that this worker plays."""
        return lineup

    def own(self, generator: np.random.Generator) -> np.random.Generator:
        """A generator for draws that differ between workers, so that theirs in common stays in step."""
        return generator

    def total(self, values: Sequence[float] | Array) -> Array:
        return np.array(values, np.float64)

    def average_gradients(self, parameters: Sequence[Tensor], rows: int, limit: float) -> Tensor:
        """Turn gradients of the mean over this worker's `rows` into those over every worker's.

        They are then clipped to a norm of `limit`. The result is their norm before that.
        """
        return torch.nn.utils.clip_grad_norm_(parameters, limit, foreach=True)

    def synchronise(self, network: torch.nn.Module) -> None:
        """Take the first worker's weights: unlike processors round differently, and buffers drift apart."""


ALONE = Group()

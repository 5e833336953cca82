"""A group of several workers. All that they tell each other is sums."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from tatemae.envs.engine.state import Array
from tatemae.train.ppo.group import Group
from tatemae.train.ppo.rollout import LEARNER, Lineup


class WorkerLost(Exception):
    """A worker died, or cannot be reached."""


class SummingGroup(Group, ABC):
    @abstractmethod
    def _sum(self, tensor: Tensor) -> Tensor:
        """Replace a contiguous tensor on the CPU by the sum of every worker's, and return it."""

    def share(self, lineup: Lineup) -> Lineup:
        """Games are dealt out in order of how many seats the learner has, which evens out the work."""
        mine = np.argsort((lineup.seating == LEARNER).sum(1), kind="stable")[self.rank :: self.size]
        return replace(
            lineup,
            seating=lineup.seating[mine],
            openings=np.broadcast_to(lineup.openings, len(lineup.seating))[mine],
            staged=np.broadcast_to(lineup.staged, len(lineup.seating))[mine],
            seed=int(np.random.default_rng([lineup.seed, self.rank]).integers(2**63)),
        )

    def own(self, generator: np.random.Generator) -> np.random.Generator:
        return np.random.default_rng([int(generator.integers(2**63)), self.rank])

    def total(self, values: Sequence[float] | Array) -> Array:
        return self._sum(torch.tensor(values, dtype=torch.float64)).numpy()

    def average_gradients(self, parameters: Sequence[Tensor], rows: int, limit: float) -> Tensor:
        """Every worker repeats this at each step, so it works on one flat tensor, and not on each."""
        learning = [weights for weights in parameters if weights.requires_grad]
        parts = [each.grad if rows and each.grad is not None else torch.zeros_like(each) for each in learning]
        flat = parameters_to_vector([*parts, parts[0].new_ones(1)])  # the last counts the rows
        summed = self._sum(flat.mul_(rows).cpu())
        mean = summed[:-1] / summed[-1]
        norm: Tensor = torch.linalg.vector_norm(mean)
        mean = mean.mul_((limit / (norm + 1e-6)).clamp(max=1)).to(flat.device)
        for weights, part in zip(learning, mean.split([each.numel() for each in learning]), strict=True):
            weights.grad = part.view_as(weights)
        return norm

    def synchronise(self, network: torch.nn.Module) -> None:
        tensors = list(network.state_dict().values())
        flat = torch.cat([tensor.flatten().double() for tensor in tensors]).cpu()
        flat = self._sum(flat if self.rank == 0 else torch.zeros_like(flat))
        for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(part.view_as(tensor))

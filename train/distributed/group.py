"""Data parallelism, as one learner sees it: its share of the games, and sums over all the workers."""

import socket
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import torch
import torch.distributed
from torch import Tensor
from torch._utils import _flatten_dense_tensors, _unflatten_dense_tensors

from tatemae.envs.engine.state import Array
from tatemae.train.ppo.rollout import LEARNER, Lineup

PATIENCE = timedelta(minutes=15)  # for the slowest worker, which may be compiling
_distributed: Any = torch.distributed


class WorkerLost(Exception):
    """A worker died, or cannot be reached."""


class Team:
    """A learner that works alone. Every worker of a larger team must make the same calls, in one order."""

    rank, size = 0, 1

    def share(self, lineup: Lineup) -> Lineup:
        """The games that this worker plays."""
        return lineup

    def own(self, generator: np.random.Generator) -> np.random.Generator:
        """A generator for draws that differ between workers, so that theirs in common stays in step."""
        return generator

    def total(self, values: Sequence[float] | Array) -> Array:
        return np.array(values, np.float64)

    def pool_gradients(self, parameters: Sequence[Tensor], rows: int, limit: float) -> Tensor:
        """Turn gradients of the mean over this worker's `rows` into those over every worker's.

        They are then clipped to a norm of `limit`. The result is their norm before that.
        """
        return torch.nn.utils.clip_grad_norm_(parameters, limit, foreach=True)

    def agree(self, network: torch.nn.Module) -> None:
        """Take the first worker's weights: unlike processors round differently, and buffers drift apart."""


ALONE = Team()


def meeting_place(host: str) -> Any:
    """The store at which a team meets. Given no socket, torch would listen on every interface."""
    listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    port = listener.getsockname()[1]
    return _distributed.TCPStore(
        host, port, is_master=True, timeout=PATIENCE, master_listen_fd=listener.detach(), use_libuv=False
    )


class GlooTeam(Team):
    """Workers joined by torch.distributed. This one listens on `host`, and meets the rest at `meeting`."""

    def __init__(self, rank: int, size: int, host: str, meeting: tuple[str, int]) -> None:
        self.rank, self.size = rank, size
        gloo = _distributed.ProcessGroupGloo
        try:
            options = gloo._Options()  # init_process_group would listen wherever the host's name leads
            options._devices, options._timeout, options._threads = [gloo.create_device(host)], PATIENCE, 1
            store = _distributed.TCPStore(*meeting, timeout=PATIENCE, use_libuv=False)
            self._group = gloo(store, rank, size, options)
        except RuntimeError as error:
            raise WorkerLost(f"the workers could not reach each other: {error}") from None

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

    def pool_gradients(self, parameters: Sequence[Tensor], rows: int, limit: float) -> Tensor:
        """Every worker repeats this at each step, so it works on one flat tensor, and not on each."""
        learning = [weights for weights in parameters if weights.requires_grad]
        parts = [each.grad if rows and each.grad is not None else torch.zeros_like(each) for each in learning]
        flat = _flatten_dense_tensors([*parts, parts[0].new_ones(1)])  # the last counts the rows
        summed = self._sum(flat.mul_(rows).cpu())
        mean = summed[:-1] / summed[-1]
        norm: Tensor = torch.linalg.vector_norm(mean)
        mean = mean.mul_((limit / (norm + 1e-6)).clamp(max=1)).to(flat.device)
        for weights, part in zip(learning, _unflatten_dense_tensors(mean, learning), strict=True):
            weights.grad = part
        return norm

    def agree(self, network: torch.nn.Module) -> None:
        tensors = list(network.state_dict().values())
        flat = torch.cat([tensor.flatten().double() for tensor in tensors]).cpu()
        self._finish(self._group.broadcast([flat]))
        for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(part.view_as(tensor))

    def _sum(self, tensor: Tensor) -> Tensor:
        self._finish(self._group.allreduce([tensor]))
        return tensor

    def _finish(self, work: Any) -> None:
        try:
            work.wait()
        except RuntimeError:
            raise WorkerLost("a worker stopped answering") from None

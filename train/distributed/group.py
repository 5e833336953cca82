"""Workers joined by torch.distributed."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from ipaddress import ip_address, ip_interface
from typing import Any

import ifaddr
import numpy as np
import torch
from torch import Tensor, distributed
from torch.distributed import TCPStore  # type: ignore[attr-defined]
from torch.nn.utils import parameters_to_vector

from tatemae.envs.engine.state import Array
from tatemae.train.ppo.group import Group
from tatemae.train.ppo.rollout import LEARNER, Lineup

PATIENCE = timedelta(minutes=15)  # for the slowest worker, which may be compiling


class WorkerLost(Exception):
    """A worker died, or cannot be reached."""


def meeting_place(host: str) -> Any:
    """The store at which a group meets. Given no socket, torch would listen on every interface."""
    listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    port = listener.getsockname()[1]
    return TCPStore(
        host, port, is_master=True, timeout=PATIENCE, master_listen_fd=listener.detach(), use_libuv=False
    )


class GlooGroup(Group):
    """A process joins one group. This one listens on `host`, and meets the rest at `meeting`."""

    def __init__(self, rank: int, size: int, host: str, meeting: tuple[str, int]) -> None:
        self.rank, self.size = rank, size
        os.environ["GLOO_SOCKET_IFNAME"] = _interface_of(host)  # or it listens where the host's name leads
        try:
            store = TCPStore(*meeting, timeout=PATIENCE, use_libuv=False)
            distributed.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=PATIENCE)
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
        return _sum(torch.tensor(values, dtype=torch.float64)).numpy()

    def average_gradients(self, parameters: Sequence[Tensor], rows: int, limit: float) -> Tensor:
        """Every worker repeats this at each step, so it works on one flat tensor, and not on each."""
        learning = [weights for weights in parameters if weights.requires_grad]
        parts = [each.grad if rows and each.grad is not None else torch.zeros_like(each) for each in learning]
        flat = parameters_to_vector([*parts, parts[0].new_ones(1)])  # the last counts the rows
        summed = _sum(flat.mul_(rows).cpu())
        mean = summed[:-1] / summed[-1]
        norm: Tensor = torch.linalg.vector_norm(mean)
        mean = mean.mul_((limit / (norm + 1e-6)).clamp(max=1)).to(flat.device)
        for weights, part in zip(learning, mean.split([each.numel() for each in learning]), strict=True):
            weights.grad = part.view_as(weights)
        return norm

    def synchronise(self, network: torch.nn.Module) -> None:
        tensors = list(network.state_dict().values())
        flat = torch.cat([tensor.flatten().double() for tensor in tensors]).cpu()
        with _all_answering():
            distributed.broadcast(flat, 0)
        for tensor, part in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(part.view_as(tensor))


def _sum(tensor: Tensor) -> Tensor:
    with _all_answering():
        distributed.all_reduce(tensor)
    return tensor


@contextmanager
def _all_answering() -> Iterator[None]:
    try:
        yield
    except RuntimeError:
        raise WorkerLost("a worker stopped answering") from None


def _interface_of(host: str) -> str:
    """The network interface that has this address, or else one whose network holds it, as loopback's does."""
    address, names = ip_address(host), {}
    for adapter in ifaddr.get_adapters():
        for ip in adapter.ips:
            own = ip_interface((ip.ip if isinstance(ip.ip, str) else ip.ip[0], ip.network_prefix))
            if address in own.network:
                names[own.ip == address] = adapter.nice_name
    if not names:
        raise WorkerLost(f"no network interface of a worker has its address, {host}")
    return names[max(names)]

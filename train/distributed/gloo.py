"""Workers on several machines, joined by torch.distributed."""

import os
import socket
from datetime import timedelta
from ipaddress import ip_address, ip_interface
from typing import Any

import ifaddr
from torch import Tensor, distributed
from torch.distributed import TCPStore  # type: ignore[attr-defined]

from tatemae.train.distributed.group import SummingGroup, WorkerLost

PATIENCE = timedelta(minutes=15)  # for the slowest worker, which may be compiling


def meeting_place(host: str) -> Any:
    """The store at which a group meets. Given no socket, torch would listen on every interface."""
    listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    port = listener.getsockname()[1]
    return TCPStore(
        host, port, is_master=True, timeout=PATIENCE, master_listen_fd=listener.detach(), use_libuv=False
    )


class GlooGroup(SummingGroup):
    """A process joins one group. This one listens on `host`, and meets the rest at `meeting`."""

    def __init__(self, rank: int, size: int, host: str, meeting: tuple[str, int]) -> None:
        self.rank, self.size = rank, size
        os.environ["GLOO_SOCKET_IFNAME"] = _interface_of(host)  # or it listens where the host's name leads
        try:
            store = TCPStore(*meeting, timeout=PATIENCE, use_libuv=False)
            distributed.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=PATIENCE)
        except RuntimeError as error:
            raise WorkerLost(f"the workers could not reach each other: {error}") from None

    def _sum(self, tensor: Tensor) -> Tensor:
        try:
            distributed.all_reduce(tensor)
        except RuntimeError:
            raise WorkerLost("a worker stopped answering") from None
        return tensor


def _interface_of(host: str) -> str:
    """The network interface that has this address, or else one whose network holds it, as loopback's does."""
    address, names = ip_address(host), {}
    for adapter in ifaddr.get_adapters():
        for ip in adapter.ips:
            own = ip_interface((ip.ip if isinstance(ip.ip, str) else ip.ip[0], ip.network_prefix))
            if address in own.network:
                names[own.ip == address] = ip.nice_name  # on Windows, the adapter's is only a description
    if not names:
        raise WorkerLost(f"no network interface of a worker has its address, {host}")
    return names[max(names)]

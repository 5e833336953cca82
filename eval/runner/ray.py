"""Tasks on a Ray cluster that is already running. Ray places them, and retries those whose worker dies."""

import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

from tatemae.envs.errors import InputError, import_extra

RETRIES = 5
_CLIENT = "ray://"  # Ray Client, for a machine that is not one of the nodes


class Pool(NamedTuple):
    """Somewhere to run tasks. `submit(task)` returns a function that waits for the result."""

    submit: Callable[[Any], Callable[[], Any]]
    size: Callable[[], int]


@contextmanager
def connected(address: str, gpu: bool) -> Iterator[Any]:
    """The `ray` module, joined to a cluster for the block unless the program has joined one already."""
    address = address.strip().lower()
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address.removeprefix(_CLIENT).rpartition(":")[0] in ("127.0.0.1", "localhost"):
        # Otherwise Ray swaps the address for the one that routes to the internet.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    ray = import_extra("ray", "ray")
    with ExitStack() as cleanup:
        if not ray.is_initialized():
            _connect(ray, address)
            cleanup.callback(ray.shutdown)
        if gpu and not ray.cluster_resources().get("GPU"):
            raise InputError(f"the Ray cluster at {address} has no GPU")
        yield ray


@contextmanager
def cluster(address: str, run_task: Callable[[bytes, Any], Any], parcel: bytes, gpu: bool) -> Iterator[Pool]:
    """Calls `run_task(parcel, task)`. The parcel goes by Ray's object store, not by any disk."""
    with connected(address, gpu) as ray:
        # A process stays on the first GPU that it used, so by Ray's default each GPU task gets a new one.
        remote = ray.remote(num_cpus=1, num_gpus=int(gpu), max_retries=RETRIES)(run_task)
        shared = ray.put(parcel)
        running: set[Any] = set()

        def collect(reference: Any) -> Any:
            try:
                return ray.get(reference)
            except ray.exceptions.RayTaskError as error:
                if isinstance(error.cause, InputError):
                    raise error.cause from None
                raise
            except ray.exceptions.RayError as error:
                raise ChildProcessError(f"Ray could not finish a task: {error}") from None
            finally:
                running.discard(reference)

        def submit(task: Any) -> Callable[[], Any]:
            running.add(reference := remote.remote(shared, task))
            return partial(collect, reference)

        try:
            yield Pool(submit, lambda: max(int(ray.cluster_resources().get("CPU", 0)), 1))
        finally:
            for reference in running:
                ray.cancel(reference, force=True)


def _connect(ray: Any, address: str) -> None:
    host, _, port = address.removeprefix(_CLIENT).rpartition(":")
    if address != "auto" and not (host and "/" not in host and port.isdecimal() and int(port) < 1 << 16):
        raise InputError(f'a Ray address reads HOST:PORT, ray://HOST:PORT or "auto", not "{address:.200}"')
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        ray.init(address, log_to_driver=False, logging_level="error")
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None

"""Starting and stopping a run's workers, on this machine or on a Ray cluster."""

import math
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from tatemae.envs.errors import InputError
from tatemae.train.distributed.gloo import GlooGroup, meeting_place
from tatemae.train.distributed.group import WorkerLost
from tatemae.train.distributed.shared_memory import Board, LocalGroup
from tatemae.train.distributed.worker import Worker

Ask = Callable[..., list[Any]]  # `ask(method, *arguments)` gives every worker's answer, or the first error
PLACEMENT_SECONDS = 120  # for Ray to find room for the workers


def _checked(answer: Any) -> Any:
    if isinstance(answer, Exception):
        raise answer
    return answer


@contextmanager
def local_workers(size: int) -> Iterator[Ask]:
    context = multiprocessing.get_context("spawn")
    board = Board(context, size)
    pipes: list[Any] = []

    def ask(*request: Any) -> list[Any]:
        answers: dict[Any, Any] = {}
        while len(answers) < size:
            try:
                for pipe in () if answers else pipes:
                    pipe.send(request)
                ready: Any = wait([pipe for pipe in pipes if pipe not in answers])[0]
                answer = ready.recv()
            except (EOFError, OSError):
                raise WorkerLost("a worker process died") from None
            answers[ready] = _checked(answer)
        return [answers[pipe] for pipe in pipes]

    with ExitStack() as cleanup:
        for rank in range(size):
            ours, theirs = context.Pipe()
            pipes.append(cleanup.enter_context(ours))
            process = context.Process(target=_serve, args=(LocalGroup(rank, board), theirs), daemon=True)
            with theirs:
                process.start()
            cleanup.callback(process.join)
            cleanup.callback(process.kill)
        yield ask


def _serve(group: LocalGroup, driver: Connection) -> None:
    sys.stdout = sys.stderr  # standard output is for the driver's results
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_driver, daemon=True).start()
    worker = Worker(group)
    with suppress(EOFError, OSError):
        while True:
            driver.send(worker.serve(*driver.recv()))


def _follow_driver() -> None:
    """A driver that is killed cannot stop its workers, so they watch for that."""
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)


class _RayWorker(Worker):
    def __init__(self, rank: int, size: int) -> None:
        super().__init__()
        self._rank, self._size, self._host = rank, size, sys.modules["ray"].util.get_node_ip_address()

    def listen(self) -> tuple[str, int] | None:
        """The first worker says where the group meets."""
        if self._rank:
            return None
        self._store = meeting_place(self._host)
        return self._host, self._store.port

    def meet(self, meeting: tuple[str, int]) -> None:
        if self._size > 1:
            self.group = GlooGroup(self._rank, self._size, self._host, meeting)


@contextmanager
def ray_workers(ray: Any, size: int, threads: int, gpu: bool) -> Iterator[Ask]:
    """Ray ends the actors itself if the driver dies. With `gpu`, they divide the cluster's among them."""
    resources = ray.cluster_resources()
    if size * threads > (cores := int(resources.get("CPU", 0))):
        raise InputError(f"the workers need {size * threads} cores, and the Ray cluster has {cores}")
    gpus = math.floor(1000 / math.ceil(size / resources["GPU"])) / 1000 if gpu else 0
    kind = ray.remote(num_cpus=threads, num_gpus=gpus)(_RayWorker)
    actors = [kind.remote(rank, size) for rank in range(size)]

    def ask(method: str, *arguments: Any) -> list[Any]:
        pending = references = [actor.serve.remote(method, *arguments) for actor in actors]
        answers = {}
        while pending:
            done, pending = ray.wait(pending, timeout=PLACEMENT_SECONDS if method == "listen" else None)
            if not done:
                raise WorkerLost(f"the Ray cluster had no room for {size} workers")
            try:
                answers[done[0]] = _checked(ray.get(done[0]))
            except ray.exceptions.RayError as error:
                raise WorkerLost(f"Ray lost a worker: {str(error).splitlines()[0]}") from None
        return [answers[reference] for reference in references]

    try:
        ask("meet", ask("listen")[0])
        yield ask
    finally:
        for actor in actors:
            ray.kill(actor)

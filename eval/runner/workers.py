"""Running tasks in this process, on several, or on a Ray cluster, with the same results."""

import io
import multiprocessing
import os
import pickle
import platform
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from functools import lru_cache, partial
from multiprocessing.connection import Connection, wait
from pkgutil import resolve_name
from typing import Any, TypeVar

import cloudpickle
from numba.core.dispatcher import Dispatcher
from threadpoolctl import ThreadpoolController

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.interrupts import awaited
from tatemae.envs.engine.registry import Entry, for_each_game, game_class, games, register_game
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import KeptWarning, collecting, note
from tatemae.eval.runner.ray import Pool, cluster, connected

MAX_WORKERS = 1024
WINDOWS_WORKERS = 61  # the most that Python can wait for there
TASKS_AHEAD = 4  # for each worker: enough to ride out a slow task, and a bound on the results held

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_working = threading.Event()
_kept: ContextVar[ProcessPoolExecutor | None] = ContextVar("kept", default=None)
_games: list[Entry] = []
for_each_game(_games.append)


def check_workers(workers: int, ray: str | None) -> None:
    if whole_number("workers", workers, 1, MAX_WORKERS) > 1 and ray is not None:
        raise InputError("give workers or a Ray address, not both: Ray uses every core of its cluster")


def ordered_map(
    function: Callable[[Shared, Task], Result],
    shared: Shared,
    tasks: Iterable[Task],
    *,
    workers: int = 1,
    ray: str | None = None,
    gpu: bool = False,
) -> Generator[Result, None, None]:
    """Yield `function(shared, task)` for each task, in order. Closing the generator stops the workers.

    Each worker unpickles `shared` once, and its notes are raised here.
    With `gpu`, Ray gives each task a GPU.
    """
    check_workers(workers, ray)
    parcel = (
        None if (workers == 1 and ray is None) or not tasks else _for_workers((_Games(), function, shared))
    )
    if parcel is None:
        for task in tasks:
            yield _on_one_thread(function, shared, task)
        return
    with _processes(parcel, workers) if ray is None else cluster(ray, run_task, parcel, gpu) as pool:
        pending: deque[Callable[[], tuple[Result, list[str]]]] = deque()
        for task in tasks:
            pending.append(pool.submit(task))
            if len(pending) >= TASKS_AHEAD * pool.size():
                yield with_notes(*pending.popleft()())
        while pending:
            yield with_notes(*pending.popleft()())


def with_notes(result: Result, notes: Iterable[str]) -> Result:
    """The result of a task that ran elsewhere or earlier, once its notes are raised here."""
    for text in notes:
        note(text)
    return result


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """Send our kernels by name: sent by value, they would be compiled again in every worker."""
        if isinstance(value, Dispatcher) and value.py_func.__module__.startswith("tatemae."):
            return resolve_name, (f"{value.py_func.__module__}:{value.py_func.__qualname__}",)
        return super().reducer_override(value)


class _Games:
    """Unpickling this makes every game that is known here known there, so that a task can use its id."""

    def __reduce__(self) -> tuple[Any, ...]:
        # A class from a script, a notebook or a function cannot be imported there, so it travels whole.
        whole = {game.id for game in _games if game.package == "__main__" or "<" in game.source}
        return _register, (
            {game.id: game_class(game.id) if game.id in whole else game.source for game in _games},
        )


def _register(sources: dict[str, Any]) -> None:
    for name, source in sources.items():
        if name not in games():
            register_game(name, source)


class _StaysHere(Exception):
    pass


class _WorkersPickler(_Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Bot) and abilities(value).slow:
            raise _StaysHere
        return super().reducer_override(value)


def _for_workers(value: Any) -> bytes | None:
    """None if it holds a bot whose limits, such as a budget of calls, hold only within one process."""
    try:
        return pack(value, _WorkersPickler)
    except _StaysHere:
        warnings.warn("a language model's games are played in this process, many at once", stacklevel=1)
        return None


def pack(value: Any, pickler: type[_Pickler] = _Pickler) -> bytes:
    parcel = io.BytesIO()
    try:
        pickler(parcel).dump(value)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise InputError(f"a bot cannot be sent to workers ({error}): name it as my_module:MyBot") from error
    return parcel.getvalue()


_unpack = lru_cache(maxsize=1)(pickle.loads)


def run_task(parcel: bytes, task: Any) -> tuple[Any, list[str]]:
    """What a worker does with each task. Its notes go back with the result, and the parent shows them."""
    _working.set()
    try:
        with collecting() as notes, warnings.catch_warnings(action="ignore", category=KeptWarning):
            _, function, shared = _unpack(parcel)
            return _on_one_thread(function, shared, task), notes
    finally:
        _working.clear()


def _on_one_thread(function: Callable[[Shared, Task], Result], shared: Shared, task: Task) -> Result:
    """Sums depend on the thread count, so every task gets one thread wherever it runs."""
    with ExitStack() as stack:
        stack.enter_context(_blas(len(sys.modules)).limit(limits=1))  # its spare threads also spin
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        return function(shared, task)


@lru_cache(1)
def _blas(modules: int) -> Any:
    """Finding its libraries takes longer than a small task, so that is done again only after an import."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def same_workers(workers: int, ray: str | None) -> Iterator[None]:
    """The maps within the block share their workers, which then start only once, and stop at its end."""
    with ExitStack() as stack:
        if ray is not None:
            stack.enter_context(connected(ray, gpu=False))
        elif workers > 1:
            stack.callback(_kept.reset, _kept.set(stack.enter_context(_executor(workers))))
        yield


@contextmanager
def _processes(parcel: bytes, workers: int) -> Iterator[Pool]:
    with nullcontext(kept) if (kept := _kept.get()) else _executor(workers) as executor:
        yield Pool(lambda task: partial(awaited, executor.submit(run_task, parcel, task)), lambda: workers)


@contextmanager
def _executor(workers: int) -> Iterator[ProcessPoolExecutor]:
    """Its processes start as they are needed."""
    if platform.system() == "Windows":
        workers = min(workers, WINDOWS_WORKERS)
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(lifeline,))
    try:
        with lifeline, held:
            yield executor
    except BrokenExecutor:
        raise ChildProcessError(
            "a worker process died: a bot crashed it, memory ran out, "
            'or a script started workers outside `if __name__ == "__main__":`'
        ) from None
    finally:
        executor.shutdown(cancel_futures=True)


def _start_worker(lifeline: Connection) -> None:
    sys.stdout = sys.stderr  # standard output is for the parent's results
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow_parent, args=(lifeline,), daemon=True).start()


def _follow_parent(lifeline: Connection) -> None:
    """End this worker when its parent dies or lets go, but never half way through sending a result."""
    wait([lifeline])
    parent = multiprocessing.parent_process()
    while parent is not None and parent.is_alive() and not _working.wait(0.1):
        pass
    os._exit(1)

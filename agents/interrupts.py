"""Interrupting the main thread, and being interrupted there, on every system."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import FrameType
from typing import TypeVar

# On Windows before Python 3.14, Ctrl-C does not end a wait for another thread, so no wait is longer.
GLANCE_SECONDS = 0.1

Result = TypeVar("Result")


def awaited(future: Future[Result]) -> Result:
    """`future.result()`, but Ctrl-C ends the wait."""
    while not wait([future], GLANCE_SECONDS).done:
        pass
    return future.result()


def alarm(due: Callable[[], bool], ring: Callable[[], None], seconds: float) -> AbstractContextManager[None]:
    """Ask `due` this often during the block. If it is, `ring` interrupts the block, and may raise there.

    Only the main thread can be interrupted. In any other, the alarm never rings.
    """
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return (_by_timer if hasattr(signal, "setitimer") else _by_thread)(due, ring, seconds)


@contextmanager
def _by_timer(due: Callable[[], bool], ring: Callable[[], None], seconds: float) -> Iterator[None]:
    handler = signal.signal(signal.SIGALRM, lambda *_: ring() if due() else None)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@contextmanager
def _by_thread(due: Callable[[], bool], ring: Callable[[], None], seconds: float) -> Iterator[None]:
    """Windows has no timer signal, and only Ctrl-C's wakes a sleeping thread, so this borrows that one.

    Signals cannot be told apart or counted, so once the alarm is due, all until the block ends are its own.
    """
    ended, is_ours = threading.Event(), False

    def watch() -> None:
        nonlocal is_ours
        while not ended.wait(seconds):
            if due():
                is_ours = True
                signal.raise_signal(signal.SIGINT)

    def handle(number: int, frame: FrameType | None) -> None:
        if is_ours:
            ring()
        elif callable(handler):  # the user pressed the keys
            handler(number, frame)

    watcher = threading.Thread(target=watch, daemon=True)
    handler = signal.signal(signal.SIGINT, handle)
    try:
        watcher.start()
        yield
    finally:
        ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, handler)

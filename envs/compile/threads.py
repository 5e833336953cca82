"""Running one kernel over several slices at once."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any


@cache
def _pool(process: int, workers: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(workers, thread_name_prefix="tatemae")


def run_together(function: Callable[..., None], calls: Sequence[tuple[Any, ...]]) -> None:
    """Call a kernel once with each tuple of arguments, each on a thread of its own."""
    pool = _pool(os.getpid(), len(calls) - 1)
    others = [pool.submit(function, *arguments) for arguments in calls[1:]]
    function(*calls[0])
    for other in others:
        other.result()

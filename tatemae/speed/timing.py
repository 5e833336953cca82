"""Timing workloads, each in a process of its own, in turns."""

import os
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from multiprocessing import active_children, get_context
from time import perf_counter
from typing import NamedTuple

import numpy as np

FILLS = 25


class Lap(NamedTuple):
    """A little work. A workload is an endless iterator of these."""

    decisions: int
    seconds: float
    tensor: int  # numbers in one observation
    games: int = 0  # in a batch
    written: int = 0  # bytes in that batch's observations and masks


class Round(NamedTuple):
    rate: float
    tensor: int
    of_memory: float | None


Workload = Callable[[], Iterator[Lap]]


@dataclass(frozen=True)
class Task:
    name: str
    workload: Workload
    cores: int = 1


@dataclass(frozen=True)
class Speed:
    """Decisions a second: the median of the rounds, and the slowest and fastest of them."""

    name: str
    rate: float
    range: tuple[float, float]
    tensor: int
    megabytes: float | None  # the process's peak, on Linux, if it did the work itself
    of_memory: float | None  # for a batch: its rate as a share of the rate of only filling as many bytes


_laps: Iterator[Lap]


def measure(tasks: Sequence[Task], seconds: float, rounds: int, tick: Callable[[], None]) -> list[Speed]:
    """Tasks take turns, round after round, so that a busy moment on the machine slows them all alike."""
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for _ in tasks]
        results: list[list[Round]] = [[] for _ in tasks]
        for pool, task in zip(pools, tasks, strict=True):
            pool.submit(_start, task).result()
            tick()
        for _ in range(rounds):
            for pool, result in zip(pools, results, strict=True):
                result.append(pool.submit(_round, seconds / rounds).result())
                tick()
        peaks = [pool.submit(_peak_megabytes).result() for pool in pools]
        for pool in pools:
            pool.submit(_stop).result()
    speeds = []
    for task, result, peak in zip(tasks, results, peaks, strict=True):
        rates, tensors, shares = zip(*result, strict=True)
        share = statistics.median(shares) if shares[0] and task.cores == 1 else None
        speeds.append(
            Speed(task.name, statistics.median(rates), (min(rates), max(rates)), tensors[0], peak, share)
        )
    return speeds


def _start(task: Task) -> None:
    """The first lap imports, compiles and warms up, and is not counted."""
    global _laps
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # peers print greetings
    if sys.platform == "linux":
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: task.cores])
    _laps = task.workload()
    next(_laps)


def _stop() -> None:
    """End the workload while its libraries are still loaded, so that it can tidy up."""
    global _laps
    del _laps


def _round(seconds: float) -> Round:
    decisions, spent = 0, 0.0
    while True:
        lap = next(_laps)
        decisions, spent = decisions + lap.decisions, spent + lap.seconds
        if spent >= seconds:
            rate = decisions / spent
            share = rate / lap.games * _fill_seconds(lap.written) if lap.games else None
            return Round(rate, lap.tensor, share)


def _fill_seconds(size: int) -> float:
    """How long this core takes to fill so many bytes. It reuses one array, as a batch does."""
    array, times = np.ones(size, np.uint8), []
    for value in range(FILLS):
        started = perf_counter()
        array.fill(value)
        times.append(perf_counter() - started)
    return statistics.median(times)


def _peak_megabytes() -> float | None:
    if sys.platform != "linux" or active_children():
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6

"""Small networks on a CPU, several times as fast as torch runs them.

torch passes over the whole batch for each operation, and those passes cost more than a small network's
arithmetic. Here a function is recorded once, for one row, and a kernel then takes sixteen rows through all
of it, gradient included, while they are in the cache. Unlike `torch.compile`, this needs no C++ compiler.

The function takes the network and a dict of tensors with one row each, and returns a dict of tensors. Each
has a row for each of those, or is a mean over them. It may branch on the input named `CASE` alone.
What cannot be recorded raises an error, and each new recording is compared with torch on a few rows.
"""

import math
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from tatemae.agents.networks.jit import machine as m
from tatemae.agents.networks.jit.checks import WeightGuard, disagreement
from tatemae.agents.networks.jit.gradients import backpropagate
from tatemae.agents.networks.jit.program import Program
from tatemae.agents.networks.jit.symbols import Recording, Symbol
from tatemae.agents.networks.jit.tape import Matrix
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.compile.threads import run_together
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError

CASE, LOSS = "case", "loss"
THREAD_ROWS = 128  # fewer are not worth a thread
CHECKED_ROWS = 8
Function = Callable[[Any, dict[str, Any]], dict[str, Any]]


class _Recorded(NamedTuple):
    program: Program
    columns: dict[str, tuple[slice, tuple[int, ...]]]  # where each result is written, and its shape
    width: int


class Compiled:
    """The programs for one network. They read its weights afresh on every call."""

    def __init__(self, network: nn.Module) -> None:
        self._parameters: list[Any] = list(network.parameters())
        self._recorded: dict[Hashable, dict[int, _Recorded]] = {}
        self._checked: dict[Hashable, int] = {}  # on how many rows each recording agreed with torch
        self._views: tuple[list[int], list[Array]] = ([], [])

    def run(self, network: nn.Module, function: Function, inputs: dict[str, Array]) -> dict[str, Array]:
        """The function's results. If one is named `LOSS`, its gradient becomes the parameters' `grad`."""
        count = len(next(iter(inputs.values())))
        layout = (function, *[(name, array.shape[1:], array.dtype) for name, array in inputs.items()])
        recorded, cases = self._recorded.setdefault(layout, {}), inputs.get(CASE, np.zeros(count, np.int64))
        work = []
        for case in np.bincount(cases).nonzero()[0].tolist() or [0]:
            if case not in recorded:
                recorded[case] = self._record(network, function, inputs, case)
            work.append((recorded[case], rows := (cases == case).nonzero()[0]))
            # One row cannot show that rows are wrongly mixed, so the first batch of several is checked too.
            if min(len(rows), 2) > self._checked.get((layout, case), 0):
                some = {name: array[rows[:CHECKED_ROWS]] for name, array in inputs.items()}
                found = self._execute([(recorded[case], np.arange(len(rows[:CHECKED_ROWS])))], some)
                if name := disagreement(network, function, some, *found, LOSS):
                    raise _refusal(network, f"torch gives another {name}")
                self._checked[layout, case] = len(rows)
        results, gradient = self._execute(work, inputs)
        if gradient is not None:
            parts = torch.from_numpy(gradient).split([each.numel() for each in self._parameters])
            for parameter, part in zip(self._parameters, parts, strict=True):
                parameter.grad = part.view_as(parameter)
        return results

    def _execute(
        self, work: list[tuple[_Recorded, Array]], inputs: dict[str, Array]
    ) -> tuple[dict[str, Array], Array | None]:
        """Each recording on its rows: the results, and the loss's gradient if there is a loss."""
        count, (_, columns, width) = len(next(iter(inputs.values()))), work[0][0]
        results, weights = np.empty((count, width), np.float32), self._weights()
        matrices = [results, *_matrices(inputs, count)]
        addresses = np.array([matrix.ctypes.data for matrix in matrices])
        threads = max(min(torch.get_num_threads(), count // THREAD_ROWS), 1)
        gradients = np.zeros((threads, len(weights) if LOSS in columns else 0), np.float32)

        def share(thread: int) -> None:
            for (program, _, _), rows in work:
                mine = rows[len(rows) * thread // threads : len(rows) * (thread + 1) // threads]
                program.run(mine, weights, gradients[thread], addresses)

        if threads == 1:
            share(0)
        else:
            run_together(share, [(thread,) for thread in range(threads)])
        named = {
            name: results[:, span].reshape(count, *shape[1:]) if shape else results[:, span].mean()
            for name, (span, shape) in columns.items()
        }
        return named, gradients.sum(0) / count if LOSS in columns else None

    def _weights(self) -> Array:
        addresses = [parameter.data_ptr() for parameter in self._parameters]
        if addresses != self._views[0]:
            self._views = addresses, [parameter.detach().view(-1).numpy() for parameter in self._parameters]
        return np.concatenate(self._views[1], dtype=np.float32)

    def _record(
        self, network: nn.Module, function: Function, inputs: dict[str, Array], case: int
    ) -> _Recorded:
        tape = Recording(self._parameters)
        symbols = {name: Symbol(tape, slots) for name, slots in _record_reads(tape, inputs).items()}
        try:
            with WeightGuard(network):
                results = function(network, symbols | {CASE: torch.tensor([case])})
        except (AttributeError, TypeError, LookupError, AssertionError, RuntimeError) as error:
            raise _refusal(network, f"{type(error).__name__}: {error}") from error
        results = {name: tape.slots(result) for name, result in results.items()}
        columns, flat = {}, np.zeros(0, np.int64)
        for name, slots in results.items():
            columns[name] = slice(len(flat), len(flat) + slots.size), slots.shape
            flat = np.append(flat, slots)
        flat = np.pad(flat, (0, -len(flat) % LANES))
        for column in range(0, len(flat), LANES):
            tape.record(m.WRITE, flat[None, column : column + LANES], 0, Matrix(column, 0, len(flat)))
        if LOSS in results:
            backpropagate(tape, int(results[LOSS]))
        return _Recorded(Program(tape), columns, len(flat))


def _refusal(network: nn.Module, cause: str) -> InputError:
    return InputError(f"{type(network).__name__} cannot be compiled ({cause}): set its jit to False")


def _matrices(inputs: dict[str, Array], count: int) -> list[Array]:
    """What the kernel reads: the narrow inputs side by side, and then each wide one, as bytes or float32."""
    narrow, wide = [], []
    for array in inputs.values():
        if (width := math.prod(array.shape[1:])) < LANES:
            narrow.append(array.reshape(count, width))
        else:
            kind = np.int8 if array.dtype == np.int8 else np.float32
            wide.append(np.ascontiguousarray(array, kind).reshape(count, width))
    joined = np.concatenate([*narrow, np.zeros((count, LANES), np.float32)], 1, dtype=np.float32)
    return [np.ascontiguousarray(joined), *wide]


def _record_reads(tape: Recording, inputs: dict[str, Array]) -> dict[str, Array]:
    """Each input's slots. The last read of a matrix overlaps the one before, to stay inside the row."""
    read = []
    for number, matrix in enumerate(_matrices({name: array[:0] for name, array in inputs.items()}, 0), 1):
        kind, width = m.READ_BYTES if matrix.dtype == np.int8 else m.READ_FLOATS, matrix.shape[1]
        read.append(np.empty(width, np.int64))
        for column in np.arange(0, width, LANES).clip(max=width - LANES):
            where = Matrix(column, number, width)
            read[-1][column : column + LANES] = tape.record(kind, np.zeros((1, 0), np.int64), LANES, where)[0]
    narrow, *wide = read
    slots = {}
    for name, array in inputs.items():
        if (width := math.prod(array.shape[1:])) < LANES:
            flat, narrow = narrow[:width], narrow[width:]
        else:
            flat = wide.pop(0)
        slots[name] = flat.reshape(1, *array.shape[1:])
    return slots

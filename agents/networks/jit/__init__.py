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


class _Layout:
    """The recordings of one function, for inputs of one shape and type, and how the kernel reads those."""

    def __init__(self, inputs: dict[str, Array]) -> None:
        self.recorded: dict[int, _Recorded] = {}  # by case
        self.checked: dict[int, int] = {}  # on how many rows each recording agreed with torch
        self.narrow: dict[str, slice] = {}  # these inputs lie side by side in one matrix
        self.wide: dict[str, type] = {}  # and each of these is a matrix, of bytes or float32
        self.joined = 0
        for name, array in inputs.items():
            if (width := math.prod(array.shape[1:])) < LANES:
                self.narrow[name], self.joined = slice(self.joined, self.joined + width), self.joined + width
            else:
                self.wide[name] = np.int8 if array.dtype == np.int8 else np.float32

    def matrices(self, inputs: dict[str, Array], count: int) -> list[Array]:
        joined = np.zeros((count, self.joined + LANES), np.float32)
        for name, columns in self.narrow.items():
            joined[:, columns] = inputs[name].reshape(count, columns.stop - columns.start)
        return [joined, *[np.ascontiguousarray(inputs[name], kind) for name, kind in self.wide.items()]]


class Compiled:
    """The programs for one network. They read its weights afresh on every call."""

    def __init__(self, network: nn.Module) -> None:
        self._parameters: list[Any] = list(network.parameters())
        self._starts = np.cumsum([0, *(parameter.numel() for parameter in self._parameters)])
        self._layouts: dict[Hashable, _Layout] = {}
        self._addresses: list[int] = []  # of the parameters, as the programs know them

    def on_cpu(self) -> bool:
        return bool(self._parameters[0].is_cpu)

    def run(self, network: nn.Module, function: Function, inputs: dict[str, Array]) -> dict[str, Array]:
        """The function's results. If one is named `LOSS`, its gradient becomes the parameters' `grad`."""
        kind = (function, *[(name, array.shape[1:], array.dtype) for name, array in inputs.items()])
        layout = self._layouts.get(kind) or self._layouts.setdefault(kind, _Layout(inputs))
        work = []
        for case, rows in _by_case(inputs):
            if case not in layout.recorded:
                layout.recorded[case] = self._record(network, function, layout, inputs, case)
                self._addresses = []
            work.append((layout.recorded[case], rows))
            # One row cannot show that rows are wrongly mixed, so the first batch of several is checked too.
            if min(len(rows), 2) > layout.checked.get(case, 0):
                some = {name: array[rows[:CHECKED_ROWS]] for name, array in inputs.items()}
                first = [(layout.recorded[case], np.arange(len(rows[:CHECKED_ROWS])))]
                found = self._execute(network, layout, first, some)
                if name := disagreement(network, function, some, *found, LOSS):
                    raise _refusal(network, f"torch gives another {name}")
                layout.checked[case] = len(rows)
        results, gradient = self._execute(network, layout, work, inputs)
        if gradient is not None:
            parts = torch.from_numpy(gradient).split(np.diff(self._starts).tolist())
            for parameter, part in zip(self._parameters, parts, strict=True):
                parameter.grad = part.view_as(parameter)
        return results

    def _execute(
        self,
        network: nn.Module,
        layout: _Layout,
        work: list[tuple[_Recorded, Array]],
        inputs: dict[str, Array],
    ) -> tuple[dict[str, Array], Array | None]:
        """Each recording on its rows: the results, and the loss's gradient if there is a loss."""
        self._find_weights(network)
        count, (_, columns, width) = len(next(iter(inputs.values()))), work[0][0]
        results = np.empty((count, width), np.float32)
        matrices = [results, *layout.matrices(inputs, count)]
        addresses = np.array([m.address_of(matrix.ravel()) for matrix in matrices], np.int64)
        threads = 1 if count < 2 * THREAD_ROWS else min(torch.get_num_threads(), count // THREAD_ROWS)
        gradients = np.zeros((threads, self._starts[-1] if LOSS in columns else 0), np.float32)

        def share(thread: int) -> None:
            for (program, _, _), rows in work:
                mine = rows[len(rows) * thread // threads : len(rows) * (thread + 1) // threads]
                program.run(mine, gradients[thread], addresses)

        if threads == 1:
            share(0)
        else:
            run_together(share, [(thread,) for thread in range(threads)])
        named = {
            name: results[:, span].reshape(count, *shape[1:]) if shape else results[:, span].mean()
            for name, (span, shape) in columns.items()
        }
        return named, gradients.sum(0) / count if LOSS in columns else None

    def _find_weights(self, network: nn.Module) -> None:
        """Tell the programs where the weights are, if they have moved."""
        if (addresses := [*map(torch.Tensor.data_ptr, self._parameters)]) == self._addresses:
            return
        for parameter, size in zip(self._parameters, np.diff(self._starts).tolist(), strict=True):
            if (parameter.dtype, parameter.numel()) != (torch.float32, size) or not parameter.is_contiguous():
                raise _refusal(network, "its weights must stay contiguous float32, of one size")
        for layout in [*self._layouts.values()]:
            for recorded in [*layout.recorded.values()]:
                recorded.program.locate(self._starts[:-1], np.array(addresses, np.int64))
        self._addresses = addresses

    def _record(
        self, network: nn.Module, function: Function, layout: _Layout, inputs: dict[str, Array], case: int
    ) -> _Recorded:
        tape = Recording(self._parameters)
        symbols = {name: Symbol(tape, slots) for name, slots in _record_reads(tape, layout, inputs).items()}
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


def _by_case(inputs: dict[str, Array]) -> list[tuple[int, Array]]:
    """Each value of the input `CASE`, with its rows."""
    count, cases = len(next(iter(inputs.values()))), inputs.get(CASE)
    if cases is None or count <= 1:
        return [(cases.item() if cases is not None and count else 0, np.arange(count))]
    return [(case, (cases == case).nonzero()[0]) for case in np.bincount(cases).nonzero()[0].tolist()]


def _record_reads(tape: Recording, layout: _Layout, inputs: dict[str, Array]) -> dict[str, Array]:
    """Each input's slots. The last read of a matrix overlaps the one before, to stay inside the row."""
    read = []
    for number, matrix in enumerate(
        layout.matrices({name: array[:0] for name, array in inputs.items()}, 0), 1
    ):
        kind, width = m.READ_BYTES if matrix.dtype == np.int8 else m.READ_FLOATS, math.prod(matrix.shape[1:])
        read.append(np.empty(width, np.int64))
        for column in np.arange(0, width, LANES).clip(max=width - LANES):
            where = Matrix(column, number, width)
            read[-1][column : column + LANES] = tape.record(kind, np.zeros((1, 0), np.int64), LANES, where)[0]
    joined, *wide = read
    flat = {name: joined[columns] for name, columns in layout.narrow.items()} | dict(
        zip(layout.wide, wide, strict=True)
    )
    return {name: flat[name].reshape(1, *array.shape[1:]) for name, array in inputs.items()}

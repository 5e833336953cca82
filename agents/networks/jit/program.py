"""From a tape to what the machine runs: needless steps go, and slots are reused so that they stay cached."""

import threading

import numpy as np

from tatemae.agents.networks.jit.machine import DENSE, REAL, RECTIFIED, execute
from tatemae.agents.networks.jit.tape import FIRST_WEIGHT, Step, Tape
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.engine.state import Array

_FIELDS = ("kind", "units", "inputs", "outputs", "first", "address", "down", "across")
STEP = np.dtype([(name, np.int64) for name in _FIELDS])


class _Workspace(threading.local):
    """A thread's working memory, which all programs share so that it stays in the cache."""

    def __init__(self) -> None:
        self.offsets = np.empty(LANES, np.int64)
        self._memory: Array = np.empty(0, np.float32)

    def take(self, slots: int) -> Array:
        if slots * LANES > len(self._memory):
            floats = np.empty((slots + 1) * LANES, np.float32)
            aligned = floats[-floats.ctypes.data // 4 % LANES :]  # so that no slot spans two cache lines
            self._memory = aligned[: slots * LANES]
        return self._memory


_workspace = _Workspace()


class Program:
    """It reads the weights where torch keeps them, so `locate` must be called first, and after they move."""

    def __init__(self, tape: Tape) -> None:
        steps, needed = _needed(tape)
        values = np.zeros(tape.size, np.float32)
        values[[*tape.constants.values()]] = [*tape.constants]
        self._weights = np.flatnonzero(needed[FIRST_WEIGHT : FIRST_WEIGHT + tape.weights])
        constants = [slot for slot in tape.constants.values() if slot > REAL]
        fixed = np.array([*range(FIRST_WEIGHT), *constants, *(FIRST_WEIGHT + self._weights)])
        self._constants = values[fixed[: FIRST_WEIGHT + len(constants)]]
        places, self._size = _places(steps, fixed, tape.size)
        lists = [places[np.hstack([step.inputs, step.outputs])].ravel() for step in steps]
        self._slots = (np.concatenate(lists) * LANES).astype(np.int32)
        starts = np.cumsum([0, *map(len, lists)])
        self._steps = np.array(
            [
                (step.kind, *step.inputs.shape, step.outputs.shape[1], first, *step.matrix)
                for step, first in zip(steps, starts, strict=False)
            ],
            STEP,
        )
        self._located = self._steps, self._weights

    def locate(self, starts: Array, addresses: Array) -> None:
        """Each parameter has a first number among all the weights, and an address in memory."""

        def address(weights: Array) -> Array:
            parameter = np.searchsorted(starts, weights, "right") - 1
            return np.asarray(addresses[parameter] + 4 * (weights - starts[parameter]))

        steps, dense = self._steps.copy(), np.isin(self._steps["kind"], (DENSE, RECTIFIED))
        steps["address"][dense] = address(steps["address"][dense])
        constants = self._constants.ctypes.data + 4 * np.arange(len(self._constants))
        self._located = steps, np.concatenate([constants, address(self._weights)])

    def run(self, rows: Array, gradient: Array, matrices: Array) -> None:
        (steps, fixed), memory = self._located, _workspace.take(self._size)
        execute(steps, self._slots, fixed, memory, gradient, rows, matrices, _workspace.offsets)


def _needed(tape: Tape) -> tuple[list[Step], Array]:
    """The units that lead to a step without outputs, and whether each slot is read by one."""
    needed, steps = np.zeros(tape.size, np.bool_), []
    for step in reversed(tape.steps):
        units = needed[step.outputs].any(1) | (step.outputs.shape[1] == 0)
        if units.any():
            steps.append(Step(step.kind, step.inputs[units], step.outputs[units], step.matrix))
            needed[steps[-1].inputs] = True
    return steps[::-1], needed


def _places(steps: list[Step], fixed: Array, size: int) -> tuple[Array, int]:
    """A place in memory for each slot, which is free again after its last use; and how many there are."""
    last_use = np.zeros(size, np.int64)
    for index, step in enumerate(steps):
        last_use[step.outputs] = last_use[step.inputs] = index
    last_use[fixed] = len(steps)
    places, busy_until = np.zeros(size, np.int64), last_use[fixed]
    places[fixed] = np.arange(len(fixed))
    for index, step in enumerate(steps):
        outputs = step.outputs.ravel()
        lacking = len(outputs) - int(np.count_nonzero(busy_until < index))
        busy_until = np.concatenate([busy_until, np.full(max(lacking, 0), -1)])
        places[outputs] = np.flatnonzero(busy_until < index)[: len(outputs)]
        busy_until[places[outputs]] = last_use[outputs]
    return places, len(busy_until)

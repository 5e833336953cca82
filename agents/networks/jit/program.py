"""From a tape to what the machine runs: needless steps go, and slots are reused so that they stay cached."""

import threading

import numpy as np

from tatemae.agents.networks.jit.machine import REAL, execute
from tatemae.agents.networks.jit.tape import FIRST_WEIGHT, Step, Tape
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.engine.state import Array

_FIELDS = ("kind", "units", "inputs", "outputs", "first", "address", "down", "across")
STEP = np.dtype([(name, np.int64) for name in _FIELDS])


class _Workspace(threading.local):
    """A thread's working memory, which all programs share so that it stays in the cache."""

    def __init__(self) -> None:
        self.offsets = np.empty(LANES, np.int64)
        self._memory: Array = np.empty((0, LANES), np.float32)

    def take(self, slots: int) -> Array:
        if slots > len(self._memory):
            floats = np.empty((slots + 1) * LANES, np.float32)
            aligned = floats[-floats.ctypes.data // 4 % LANES :]  # so that no slot spans two cache lines
            self._memory = aligned[: slots * LANES].reshape(slots, LANES)
        return self._memory


_workspace = _Workspace()


class Program:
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

    def run(self, rows: Array, weights: Array, gradient: Array, matrices: Array) -> None:
        memory = _workspace.take(self._size)
        memory[: len(self._constants)] = self._constants[:, None]
        memory[len(self._constants) :][: len(self._weights)] = weights[self._weights, None]
        execute(
            self._steps, self._slots, memory.ravel(), weights, gradient, rows, matrices, _workspace.offsets
        )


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

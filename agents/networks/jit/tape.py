"""The steps that a function takes for one row, as they are recorded. Every result gets a new slot."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tatemae.agents.networks.jit.machine import DENSE, DOT, MAXIMUM, ONE, REAL, RECTIFIED, TILE, ZERO
from tatemae.envs.engine.state import Array

FIRST_WEIGHT = REAL + 1  # the slot of the network's first weight
GROUP = 32  # a dense layer's outputs in one step; a step that nothing needs is dropped whole


class Matrix(NamedTuple):
    """Where a matrix lies among the weights: its first, and the distances between rows and columns."""

    address: int = 0
    down: int = 0
    across: int = 0

    def slots(self, rows: Array, columns: Array) -> Array:
        return np.asarray(FIRST_WEIGHT + self.address + rows[:, None] * self.down + columns * self.across)


@dataclass
class Step:
    kind: int
    inputs: Array  # [units, slots]
    outputs: Array  # [units, slots]
    matrix: Matrix
    passes_gradient: bool = True


class Tape:
    def __init__(self, weights: int) -> None:
        self.weights, self.size = weights, FIRST_WEIGHT + weights
        self.steps: list[Step] = []
        self.constants = {0.0: ZERO, 1.0: ONE}

    def constant(self, values: ArrayLike) -> Array:
        distinct, places = np.unique(np.asarray(values, np.float32), return_inverse=True)
        for value in distinct.tolist():
            if value not in self.constants:
                self.constants[value], self.size = self.size, self.size + 1
        slots = np.array([self.constants[value] for value in distinct.tolist()], np.int64)
        return np.asarray(slots[places]).reshape(np.shape(values))

    def record(self, kind: int, inputs: Array, outputs: int, matrix: Matrix | None = None) -> Array:
        """Add a step, and return its `[units, outputs]`."""
        slots = np.arange(self.size, self.size + len(inputs) * outputs).reshape(len(inputs), outputs)
        self.size += slots.size
        self.steps.append(Step(kind, inputs, slots, matrix or Matrix()))
        return slots

    def lanewise(self, kind: int, *operands: ArrayLike) -> Array:
        inputs = np.stack(np.broadcast_arrays(*operands), -1)
        return self.record(kind, inputs.reshape(-1, len(operands)), 1).reshape(inputs.shape[:-1])

    def dot(self, left: ArrayLike, right: ArrayLike) -> Array:
        """The sums of products along the last axis."""
        a, b = np.broadcast_arrays(left, right)
        count = int(np.prod(a.shape[:-1]))
        groups = np.arange(count).repeat(a.shape[-1])
        return self.sums(count, groups, a.ravel(), b.ravel()).reshape(a.shape[:-1])

    def add(self, left: ArrayLike, right: ArrayLike, scale: float = 1) -> Array:
        return self.dot(np.stack(np.broadcast_arrays(left, right), -1), self.constant([1, scale]))

    def multiply(self, left: ArrayLike, right: ArrayLike) -> Array:
        return self.dot(np.asarray(left)[..., None], np.asarray(right)[..., None])

    def sums(self, count: int, groups: Array, left: Array, right: Array) -> Array:
        """For each of `count` groups, the sum of its products. Zeros and lone factors take no step."""
        kept = np.flatnonzero((left != ZERO) & (right != ZERO))
        kept = kept[groups[kept].argsort(kind="stable")]
        groups, terms = groups[kept], np.stack([left[kept], right[kept]], 1)
        lengths, result = np.bincount(groups, minlength=count)[groups], np.full(count, ZERO)
        lone = (lengths == 1) & (terms == ONE).any(1)
        result[groups[lone]] = terms[lone].sum(1) - ONE
        for length in np.unique(lengths[~lone]):
            these = (lengths == length) & ~lone
            result[groups[these][::length]] = self.record(DOT, terms[these].reshape(-1, 2 * length), 1)[:, 0]
        return result

    def dense(self, inputs: Array, matrix: Matrix, plus: Array, rectified: bool) -> Array:
        """`plus + inputs @ matrix.T`, for `[units, columns]` and `[units, rows]`, in whole tiles only."""
        assert plus.shape[1] % TILE == 0
        parts = [plus[:, :0]]
        for row in range(0, plus.shape[1], GROUP):
            addend = plus[:, row : row + GROUP]
            rest = matrix._replace(address=matrix.address + row * matrix.down)
            kind = RECTIFIED if rectified else DENSE
            parts.append(self.record(kind, np.hstack([inputs, addend]), addend.shape[1], rest))
        return np.hstack(parts)

    def linear(self, inputs: Array, matrix: Matrix, plus: Array, rectified: bool = False) -> Array:
        """The same for any number of rows."""
        tiled = plus.shape[1] // TILE * TILE
        weights = matrix.slots(np.arange(tiled, plus.shape[1]), np.arange(inputs.shape[1]))
        rest = self.add(self.dot(inputs[:, None], weights), plus[:, tiled:])
        rest = self.lanewise(MAXIMUM, rest, ZERO) if rectified else rest
        return np.hstack([self.dense(inputs, matrix, plus[:, :tiled], rectified), rest])

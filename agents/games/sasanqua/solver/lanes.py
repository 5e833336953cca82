"""Arithmetic on the first `size` numbers of float32 rows, which kernels do `LANES` at a time.

`size` must be a positive multiple of `LANES`.
"""

from typing import Any

import numpy as np
from numba.extending import overload

from tatemae.agents.networks.jit import vectors as v
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.compile.kernel import inlined_kernel
from tatemae.envs.compile.planes import INLINED
from tatemae.envs.engine.state import Array

_SIGNS = np.array([0, 1, -1], np.float32)
_ZERO, _PLUS, _MINUS = range(3)


@inlined_kernel
def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def add_scaled(target: Array, source: Array, scales: Array, index: int, size: int) -> None:
    target[:size] += scales[index] * source[:size]


def dot(first: Array, second: Array, size: int) -> float:
    return float(first[:size] @ second[:size])


def total(row: Array, size: int) -> float:
    return float(row[:size].sum())


def share_out(amounts: Array, rows: Array, shifts: Array, bars: Array, count: int, size: int) -> None:
    """Replace the first `count` rows by shares of `amounts`: the softmax of `rows + shifts + bars`."""
    logits = rows[:count, :size] + shifts[:count, None] + bars[:count, :size]
    weights = np.exp((logits - logits.max(0)).clip(min=v.TINY_LOG))
    rows[:count, :size] = weights * (amounts[:size] / weights.sum(0))


def clear(row: Array, size: int) -> None:
    row[:size] = 0


@overload(add_scaled, strict=False, jit_options=INLINED)
def _add_scaled(target: Any, source: Any, scales: Any, index: Any, size: Any) -> Any:
    def compiled(target: Any, source: Any, scales: Any, index: Any, size: Any) -> None:
        scale = v.spread(scales, index)
        for at in range(0, size, LANES):
            v.store(target, at, v.multiply_add(scale, v.load(source, at), v.load(target, at)))

    return compiled


@overload(dot, strict=False, jit_options=INLINED)
def _dot(first: Any, second: Any, size: Any) -> Any:
    def compiled(first: Any, second: Any, size: Any) -> float:
        sums = v.multiply(v.load(first, 0), v.load(second, 0))
        for at in range(LANES, size, LANES):
            sums = v.multiply_add(v.load(first, at), v.load(second, at), sums)
        return v.total(sums)

    return compiled


@overload(total, strict=False, jit_options=INLINED)
def _total(row: Any, size: Any) -> Any:
    def compiled(row: Any, size: Any) -> float:
        sums = v.load(row, 0)
        for at in range(LANES, size, LANES):
            sums = v.multiply_add(v.spread(_SIGNS, _PLUS), v.load(row, at), sums)
        return v.total(sums)

    return compiled


@overload(share_out, strict=False, jit_options=INLINED)
def _share_out(amounts: Any, rows: Any, shifts: Any, bars: Any, count: Any, size: Any) -> Any:
    def compiled(amounts: Any, rows: Any, shifts: Any, bars: Any, count: Any, size: Any) -> None:
        plus, minus = v.spread(_SIGNS, _PLUS), v.spread(_SIGNS, _MINUS)
        for at in range(0, size, LANES):
            largest = sums = v.spread(_SIGNS, _ZERO)
            for row in range(count):
                logits = v.multiply_add(plus, v.load(rows[row], at), v.spread(shifts, row))
                logits = v.multiply_add(plus, v.load(bars[row], at), logits)
                largest = v.maximum(largest, logits) if row else logits
                v.store(rows[row], at, logits)
            for row in range(count):
                weights = v.exp(v.multiply_add(minus, largest, v.load(rows[row], at)))
                sums = v.multiply_add(plus, weights, sums)
                v.store(rows[row], at, weights)
            scale = v.divide(v.load(amounts, at), sums)
            for row in range(count):
                v.store(rows[row], at, v.multiply(scale, v.load(rows[row], at)))

    return compiled


@overload(clear, strict=False, jit_options=INLINED)
def _clear(row: Any, size: Any) -> Any:
    def compiled(row: Any, size: Any) -> None:
        for at in range(0, size, LANES):
            v.store(row, at, v.spread(_SIGNS, _ZERO))

    return compiled

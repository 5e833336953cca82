"""The kernel that runs a program on `LANES` rows at a time.

Memory is a list of *slots*, each of which holds one number for every lane. A step does the same thing for
many *units*, and lists each unit's slots: its inputs, and then its outputs.
"""

from typing import Any

import numpy as np

from tatemae.agents.networks.jit import vectors as v
from tatemae.agents.networks.jit.vectors import LANES
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import Array

TILE = 8  # a dense layer's outputs that stay in registers together
HALF_TILE = TILE // 2
ZERO, ONE, REAL = range(3)  # slots. REAL is 1 in the lanes that hold a row, and 0 in those that pad

(
    READ_BYTES,  # outputs = the columns from `address` on, of matrix number `down`, which is `across` wide
    READ_FLOATS,
    WRITE,  # and the reverse, for inputs. All three move LANES columns
    DOT,  # output = inputs[0] * inputs[1] + inputs[2] * inputs[3] + ...
    DENSE,  # outputs = the last inputs + the weights at `address` @ the other inputs
    RECTIFIED,  # the same, and no less than zero
    OUTER,  # the gradient at `address` += outer(the first `down` inputs, the others), over all lanes
    TOTAL,  # the gradient at `address + unit * across` += the input, over all lanes
    MAXIMUM,
    MINIMUM,
    GREATER,
    EQUAL,
    GATE,  # the first input where the second is positive, or else zero
    DIVIDE,
    EXP,
    LOG,
) = range(16)


@lean_kernel
def execute(
    steps: Array,
    slots: Array,
    fixed: Array,
    memory: Array,
    gradient: Array,
    rows: Array,
    matrices: Array,
    offsets: Array,
) -> None:
    """Run the steps for some rows of the matrices, which are given by address. `offsets` is `[LANES]`.

    `fixed` holds the addresses of the constants and weights that fill the first slots.
    """
    for slot in range(len(fixed)):
        v.store(memory, slot * LANES, v.spread(v.pointer(fixed[slot], np.float32), 0))
    for first in range(0, len(rows), LANES):
        block = rows[first : first + LANES]
        for lane in range(LANES):
            memory[REAL * LANES + lane] = lane < len(block)
        for step in steps:
            if step.kind == DOT:
                _dot(step, slots, memory)
            elif (step.kind == DENSE or step.kind == RECTIFIED) and not v.wide():
                _narrow_dense(step, slots, memory, v.pointer(step.address, np.float32))
            elif step.kind == DENSE or step.kind == RECTIFIED:
                _dense(step, slots, memory, v.pointer(step.address, np.float32))
            elif step.kind == OUTER:
                _outer(step, slots, memory, gradient)
            elif step.kind == TOTAL:
                for unit in range(step.units):
                    summed = v.total(v.load(memory, v.entry(slots, step.first + unit)))
                    gradient[step.address + unit * step.across] += summed
            elif step.kind == READ_BYTES:
                _read(step, slots, memory, v.pointer(matrices[step.down], np.int8), block, offsets)
            elif step.kind == READ_FLOATS:
                _read(step, slots, memory, v.pointer(matrices[step.down], np.float32), block, offsets)
            elif step.kind == WRITE:
                _write(step, slots, memory, v.pointer(matrices[step.down], np.float32), block, offsets)
            else:
                _lanewise(step, slots, memory)


@lean_kernel
def address_of(array: Array) -> int:
    """The same as `array.ctypes.data`, which takes Python a microsecond."""
    return array.ctypes.data


@lean_kernel
def _locate(block: Array, width: int, offsets: Array) -> None:
    """Where each lane's row starts. Spare lanes repeat the last row."""
    for lane in range(LANES):
        offsets[lane] = block[min(lane, len(block) - 1)] * width


@lean_kernel
def _read(step: Any, slots: Array, memory: Array, matrix: Any, block: Array, offsets: Array) -> None:
    _locate(block, step.across, offsets)
    columns = v.transposed(v.gather(matrix, offsets, 0, step.address, LANES))
    for column in range(LANES):
        v.store(memory, v.entry(slots, step.first + column), columns[column])


@lean_kernel
def _write(step: Any, slots: Array, memory: Array, matrix: Any, block: Array, offsets: Array) -> None:
    _locate(block, step.across, offsets)
    rows = v.transposed(v.gather(memory, slots, step.first, 0, LANES))
    for lane in range(LANES):
        v.store(matrix, offsets[lane] + step.address, rows[lane])


@lean_kernel
def _dot(step: Any, slots: Array, memory: Array) -> None:
    at, terms = step.first, step.inputs // 2
    for _ in range(step.units):
        a, b = v.gather(memory, slots, at, 0, 2)
        total, at = v.multiply(a, b), at + 2
        for _term in range(1, terms):
            a, b = v.gather(memory, slots, at, 0, 2)
            total, at = v.multiply_add(a, b, total), at + 2
        v.store(memory, v.entry(slots, at), total)
        at += 1


@lean_kernel
def _dense(step: Any, slots: Array, memory: Array, weights: Any) -> None:
    """Two units at a time share each weight that is loaded."""
    inputs, outputs, down, across = step.inputs - step.outputs, step.outputs, step.down, step.across
    width, units = step.inputs + outputs, step.units
    for unit in range(0, units, 2):
        at = step.first + unit * width
        for tile in range(0, outputs, TILE):
            totals, address = v.gather(memory, slots, at + inputs + tile, 0, TILE), tile * down
            if unit + 1 < units:
                others = v.gather(memory, slots, at + width + inputs + tile, 0, TILE)
                for column in range(inputs):
                    x, weight = v.load(memory, v.entry(slots, at + column)), address + column * across
                    totals = v.add_scaled(totals, x, weights, weight, down)
                    x = v.load(memory, v.entry(slots, at + width + column))
                    others = v.add_scaled(others, x, weights, weight, down)
                _keep(step, slots, memory, at + width + step.inputs + tile, others)
            else:
                for column in range(inputs):
                    x, weight = v.load(memory, v.entry(slots, at + column)), address + column * across
                    totals = v.add_scaled(totals, x, weights, weight, down)
            _keep(step, slots, memory, at + step.inputs + tile, totals)


@lean_kernel
def _narrow_dense(step: Any, slots: Array, memory: Array, weights: Any) -> None:
    """The same sums, for a processor whose registers hold only half a tile."""
    inputs, outputs, down, across = step.inputs - step.outputs, step.outputs, step.down, step.across
    for unit in range(step.units):
        at = step.first + unit * (step.inputs + outputs)
        for tile in range(0, outputs, HALF_TILE):
            totals = v.gather(memory, slots, at + inputs + tile, 0, HALF_TILE)
            for column in range(inputs):
                x, weight = v.load(memory, v.entry(slots, at + column)), tile * down + column * across
                totals = v.add_scaled(totals, x, weights, weight, down)
            _keep(step, slots, memory, at + step.inputs + tile, totals)


@lean_kernel
def _keep(step: Any, slots: Array, memory: Array, at: int, totals: Any) -> None:
    zero, rectified = v.load(memory, ZERO), step.kind == RECTIFIED
    for row in range(len(totals)):
        v.store(memory, v.entry(slots, at + row), v.maximum(totals[row], zero) if rectified else totals[row])


@lean_kernel
def _outer(step: Any, slots: Array, memory: Array, gradient: Array) -> None:
    """Four rows of the gradient at a time, so that no sum waits for the one before it."""
    rows, stride, inputs = step.down, step.across, step.inputs
    for column in range(0, inputs - rows, LANES):
        for unit in range(step.units):
            at = step.first + unit * inputs
            lanes = v.transposed(v.gather(memory, slots, at + rows + column, 0, LANES))
            for row in range(0, rows, 4):
                address = step.address + row * stride + column
                a, b = v.load(gradient, address), v.load(gradient, address + stride)
                c, d = v.load(gradient, address + 2 * stride), v.load(gradient, address + 3 * stride)
                for_a, for_b = v.entry(slots, at + row), v.entry(slots, at + row + 1)
                for_c, for_d = v.entry(slots, at + row + 2), v.entry(slots, at + row + 3)
                for lane in range(LANES):
                    x = lanes[lane]
                    a = v.multiply_add(x, v.spread(memory, for_a + lane), a)
                    b = v.multiply_add(x, v.spread(memory, for_b + lane), b)
                    c = v.multiply_add(x, v.spread(memory, for_c + lane), c)
                    d = v.multiply_add(x, v.spread(memory, for_d + lane), d)
                v.store(gradient, address, a)
                v.store(gradient, address + stride, b)
                v.store(gradient, address + 2 * stride, c)
                v.store(gradient, address + 3 * stride, d)


@lean_kernel
def _lanewise(step: Any, slots: Array, memory: Array) -> None:
    kind, inputs = step.kind, step.inputs
    for unit in range(step.units):
        at = step.first + unit * (inputs + 1)
        a, b = v.load(memory, v.entry(slots, at)), v.load(memory, v.entry(slots, at + inputs - 1))
        if kind == GATE:
            result = v.gate(a, b)
        elif kind == MAXIMUM:
            result = v.maximum(a, b)
        elif kind == MINIMUM:
            result = v.minimum(a, b)
        elif kind == GREATER:
            result = v.greater(a, b)
        elif kind == EQUAL:
            result = v.equal(a, b)
        elif kind == DIVIDE:
            result = v.divide(a, b)
        elif kind == EXP:
            result = v.exp(a)
        else:
            result = v.log(a)
        v.store(memory, v.entry(slots, at + inputs), result)

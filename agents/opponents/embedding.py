"""Sums of an embedding's rows, and their gradient.

Each item has a code for each of its descriptions. The embedding has `sizes[d]` rows for description `d`, and
a greater code shares the last of them. Its width is a multiple of `BLOCK`.
All floats are contiguous float32.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tatemae.envs.compile.instructions import instructions_for
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import Array

BLOCK = 32  # floats that are added in one go
SIDE_BY_SIDE = 32  # items that are summed together, so that no addition waits for the one before


def _add_block(target: Array, row: int, source: Array, other: int, at: int) -> None:
    for column in range(at, at + BLOCK):
        target[row, column] += source[other, column]


@instructions_for(_add_block, indexes=True)
def _add_vectors(target: Any, row: Any, source: Any, other: Any, at: Any) -> Any:
    """numba does not vectorise a loop this short."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def address(kind: Any, array: Any, index: Any) -> Any:
            array = context.make_array(kind)(context, builder, array)
            first = cgutils.get_item_pointer(context, builder, kind, array, [index, arguments[4]])
            return builder.bitcast(first, ir.VectorType(ir.FloatType(), BLOCK).as_pointer())

        total, term = address(target, *arguments[:2]), address(source, *arguments[2:4])
        builder.store(builder.fadd(builder.load(total, align=4), builder.load(term, align=4)), total, align=4)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@lean_kernel
def sum_rows(table: Array, codes: Array, sizes: Array, sums: Array) -> None:
    """Add to each item's row of `sums` the table's rows that its `[descriptions, items]` codes name."""
    items, width = sums.shape
    for low in range(0, items, SIDE_BY_SIDE):
        first = 0
        for description in range(len(codes)):
            own, size = codes[description], sizes[description]
            for at in range(0, width, BLOCK):
                for item in range(low, min(low + SIDE_BY_SIDE, items)):
                    _add_block(sums, item, table, first + min(own[np.uint64(item)], size - 1), at)
            first += size


@lean_kernel
def spread_rows(by_sums: Array, codes: Array, sizes: Array, by_table: Array) -> None:
    """The gradient of `sum_rows`: add each item's row of `by_sums` to the rows that its codes name."""
    items, width = by_sums.shape
    for at in range(0, width, BLOCK):
        for item in range(items):
            first = 0
            for description in range(len(codes)):
                size = sizes[description]
                _add_block(by_table, first + min(codes[description, item], size - 1), by_sums, item, at)
                first += size

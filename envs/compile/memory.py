"""Faster ways to move memory than numba's own. They change no result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from tatemae.envs.compile.instructions import instructions_for
from tatemae.envs.compile.kernel import BOUNDS_CHECKED

LINE = 64  # bytes that the caches move at a time
LANES = LINE // 4
BUSY_BYTES = 1152  # of a state: what lies beyond is taken to be its log, which a step hardly touches


def put_record(records: NDArray[Any], row: int, record: Any) -> None:
    """`records[row] = record`, which numba would compile, slowly, as a load and a store for each byte."""
    records[row] = record


def prefetch(states: NDArray[Any], slot: int) -> None:
    """Ask for a state that will soon be used. No slot is out of range."""


def stream(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Copy float32 values past the caches, which spares reading what they replace. Then `settle`."""
    for index in range(len(source)):
        target[index] = source[index]


def settle() -> None:
    """Wait until other threads can see all that was streamed."""


def _byte(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [offset])


@instructions_for(put_record, indexes=True)
def _copy_record(records: Any, row: Any, record: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(records)(context, builder, arguments[0])
        target = cgutils.get_item_pointer(context, builder, records, array, [arguments[1]], wraparound=True)
        cgutils.raw_memcpy(builder, target, arguments[2], ir.IntType(64)(record.size), 1)

    return (types.void(records, types.int64, record), generate) if records.dtype == record else None


@instructions_for(prefetch)
def _prefetch_lines(states: Any, slot: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, long, size = ir.IntType(32), ir.IntType(64), states.dtype.size
        first = _byte(context, builder, states, arguments[0], builder.mul(arguments[1], long(size)))
        fetch = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [first.type, word, word, word]), "llvm.prefetch.p0"
        )
        for offset in range(0, min(size, BUSY_BYTES), LINE):
            line = builder.gep(first, [long(offset)])
            builder.call(fetch, [line, word(1), word(3), word(1)])  # data, to be written, into every cache

    return types.void(states, types.int64), generate


@intrinsic
def _stream_line(_: Any, source: Any, target: Any, offset: Any) -> Any:
    """The bytes from `offset` on must fill one whole line of the target."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES).as_pointer()
        old, new = (
            builder.bitcast(_byte(context, builder, kind, array, arguments[2]), vector)
            for kind, array in zip((source, target), arguments, strict=False)
        )
        store = builder.store(builder.load(old, align=4), new, align=LINE)
        store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    return types.void(source, target, types.int64), generate


@instructions_for(settle)
def _fence() -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.fence("seq_cst")

    return types.void(), generate


_copy: Callable[..., None] = _stream_line


@overload(stream, strict=False)
def _compiled_stream(source: Any, target: Any) -> Any:
    def by_line(source: NDArray[Any], target: NDArray[Any]) -> None:
        head = min(int(-np.int64(target.ctypes.data) % LINE // 4), len(source))
        tail = len(source) - (len(source) - head) % LANES
        for index in range(head):
            target[index] = source[index]
        for index in range(head, tail, LANES):
            _copy(source, target, 4 * index)
        for index in range(tail, len(source)):
            target[index] = source[index]

    return stream if BOUNDS_CHECKED else by_line

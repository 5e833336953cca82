"""Hints about memory, for batches that outgrow the processor's caches. They change no result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tatemae.envs._core.kernel import BOUNDS_CHECKED
from tatemae.envs._core.state import Array

LINE = 64  # bytes that the caches move at a time
LANES = LINE // 4


def prefetch(rows: Array, row: int, size: int) -> None:
    """Ask for the first `size` bytes of a row that will soon be used. No row is out of range."""


def stream(source: Array, target: Array) -> None:
    """Copy float32 values past the caches, which spares reading what they replace. Then `settle`."""
    for index in range(len(source)):
        target[index] = source[index]


def settle() -> None:
    """Wait until other threads can see all that was streamed."""


def _byte(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, ir.IntType(8).as_pointer()), [offset])


@intrinsic
def _prefetch_line(_: Any, rows: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, line = ir.IntType(32), _byte(context, builder, rows, *arguments)
        fetch = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [line.type, word, word, word]), "llvm.prefetch.p0"
        )
        builder.call(fetch, [line, word(1), word(3), word(1)])  # data, to be written, into every cache

    return types.void(rows, types.int64), generate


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


@intrinsic
def _fence(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.fence("seq_cst")

    return types.void(), generate


_fetch: Callable[..., None] = _prefetch_line
_copy: Callable[..., None] = _stream_line
_wait: Callable[..., None] = _fence


@overload(prefetch, strict=False)
def _compiled_prefetch(rows: Any, row: Any, size: Any) -> Any:
    def by_line(rows: Array, row: int, size: int) -> None:
        for offset in range(0, size, LINE):
            _fetch(rows, row * rows.strides[0] + offset)

    return by_line


@overload(stream, strict=False)
def _compiled_stream(source: Any, target: Any) -> Any:
    def by_line(source: Array, target: Array) -> None:
        head = min(int(-np.int64(target.ctypes.data) % LINE // 4), len(source))
        tail = len(source) - (len(source) - head) % LANES
        for index in range(head):
            target[index] = source[index]
        for index in range(head, tail, LANES):
            _copy(source, target, 4 * index)
        for index in range(tail, len(source)):
            target[index] = source[index]

    return stream if BOUNDS_CHECKED else by_line


@overload(settle, strict=False)
def _compiled_settle() -> Any:
    return lambda: _wait()

"""Writing tensors and masks: named parts, and loads and stores that compile to a few vector instructions.

Writing the tensor is most of the cost of a step, and numba does not vectorise loops this short.
"""

from collections.abc import Callable
from math import prod
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tatemae.envs._core.kernel import BOUNDS_CHECKED
from tatemae.envs._core.state import Array


class Layout:
    """The named parts of a flat float32 tensor, in order."""

    def __init__(self, **shapes: int | tuple[int, ...]) -> None:
        self.shapes = {name: (shape,) if isinstance(shape, int) else shape for name, shape in shapes.items()}
        self.starts: dict[str, int] = {}
        self.size = 0
        for name, shape in self.shapes.items():
            self.starts[name] = self.size
            self.size += prod(shape)

    def split(self, tensor: Array) -> dict[str, Array]:
        """The parts of a `[..., size]` tensor, each in its own shape."""
        return {
            name: tensor[..., start : start + prod(shape)].reshape(*tensor.shape[:-1], *shape)
            for (name, shape), start in zip(self.shapes.items(), self.starts.values(), strict=True)
        }

    def constants(self) -> Any:
        """Where each part starts, as attributes that kernels read as constants."""
        starts = ModuleType("starts")
        vars(starts).update(self.starts)
        return starts


def write_bits(out: Array, at: int, bits: int, width: int) -> None:
    """Write the lowest `width` bits as ones and zeros from `out[at]` on. `width` is a constant."""
    for bit in range(width):
        out[at + bit] = (int(bits) >> bit) & 1


def write_scaled(out: Array, at: int, values: Array, count: int, scale: float) -> None:
    """Write `values[:count] * scale` from `out[at]` on. `values` is int8."""
    for index in range(count):
        out[at + index] = np.float32(values[index]) * np.float32(scale)


def read_bits(values: Array, at: int, count: int) -> int:
    """One bit for each of `values[at : at + count]` that is not zero. They are int8, and at most 63."""
    bits = 0
    for index in range(count):
        bits |= int(values[at + index] != 0) << index
    return bits


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _lanes(builder: Any, bits: Any, width: int) -> Any:
    """The lowest `width` bits of an int64, as a vector of flags."""
    return builder.bitcast(builder.trunc(bits, ir.IntType(width)), ir.VectorType(ir.IntType(1), width))


@intrinsic(prefer_literal=True)
def _store_bits(_: Any, out: Any, at: Any, bits: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = width.literal_value
        vector = ir.VectorType(context.get_data_type(out.dtype), lanes)
        flags = _lanes(builder, arguments[2], lanes)
        values = builder.select(flags, ir.Constant(vector, [1] * lanes), ir.Constant(vector, [0] * lanes))
        builder.store(values, _address(context, builder, out, arguments[0], arguments[1], vector), align=1)

    return types.void(out, types.int64, types.int64, width), generate


@intrinsic
def _store_scaled(_: Any, out: Any, at: Any, values: Any, count: Any, scale: Any) -> Any:
    """Up to 32 values. It reads 32 bytes whatever the count, so `values` must lie well inside a record."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word, one = ir.IntType(32), ir.Constant(ir.IntType(64), 1)
        floats = ir.VectorType(ir.FloatType(), 32)
        source = _address(context, builder, values, arguments[2], word(0), ir.VectorType(ir.IntType(8), 32))
        first = builder.insert_element(ir.Constant(floats, None), arguments[4], word(0))
        scales = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(word, 32), None))
        scaled = builder.fmul(builder.sitofp(builder.load(source, align=1), floats), scales)
        used = _lanes(builder, builder.sub(builder.shl(one, arguments[3]), one), 32)
        target = _address(context, builder, out, arguments[0], arguments[1], floats)
        store = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(ir.VoidType(), [floats, target.type, word, used.type]),
            "llvm.masked.store.v32f32.p0",
        )
        builder.call(store, [scaled, target, word(4), used])

    return types.void(out, types.int64, values, types.int64, types.float32), generate


@intrinsic
def _load_bits(_: Any, values: Any, at: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word, one = ir.IntType(32), ir.Constant(ir.IntType(64), 1)
        vector = ir.VectorType(ir.IntType(8), 64)
        used = _lanes(builder, builder.sub(builder.shl(one, arguments[2]), one), 64)
        source, zeros = (
            _address(context, builder, values, arguments[0], arguments[1], vector),
            ir.Constant(vector, None),
        )
        load = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [source.type, word, used.type, vector]),
            "llvm.masked.load.v64i8.p0",
        )
        return builder.bitcast(
            builder.icmp_signed("!=", builder.call(load, [source, word(1), used, zeros]), zeros), one.type
        )

    return types.int64(values, types.int64, types.int64), generate


_vector_load: Callable[..., int] = _load_bits
_vector_bits: Callable[..., None] = _store_bits
_vector_scaled: Callable[..., None] = _store_scaled


@overload(write_bits, prefer_literal=True, strict=False)
def _compiled_bits(out: Any, at: Any, bits: Any, width: Any) -> Any:
    if BOUNDS_CHECKED:
        return write_bits
    if isinstance(width, types.IntegerLiteral):
        return lambda out, at, bits, width: _vector_bits(out, at, bits, width)
    return None


@overload(write_scaled, strict=False)
def _compiled_scaled(out: Any, at: Any, values: Any, count: Any, scale: Any) -> Any:
    def vectorised(out: Array, at: int, values: Array, count: int, scale: float) -> None:
        _vector_scaled(out, at, values, min(count, 32), scale)
        for index in range(32, count):
            out[at + index] = np.float32(values[index]) * np.float32(scale)

    return write_scaled if BOUNDS_CHECKED else vectorised


@overload(read_bits, strict=False)
def _compiled_read(values: Any, at: Any, count: Any) -> Any:
    return read_bits if BOUNDS_CHECKED else lambda values, at, count: _vector_load(values, at, count)

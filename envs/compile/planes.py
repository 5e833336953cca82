"""Writing tensors and masks: named parts, and loads and stores that compile to a few vector instructions.

Writing the tensor is most of the cost of a step, and numba does not vectorise loops this short.
"""

from collections.abc import Callable, Iterable
from math import prod
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from numpy.typing import ArrayLike, NDArray

from tatemae.envs.compile.instructions import has_feature, instructions_for
from tatemae.envs.compile.kernel import BOUNDS_CHECKED, kernel

# Values to a vector. A run's last vector overlaps the one before it, as masked ones are slow before AVX-512.
FLOATS, BYTES, WORD = 8, 16, 64
INLINED: Any = {"forceinline": True}  # a call would cost more than the work


class Layout:
    """The named parts of a flat tensor, in order. It has their `shapes` and `starts`, and its own `size`.

    Args:
        **shapes: Each part's length or shape.
    """

    def __init__(self, **shapes: int | tuple[int, ...]) -> None:
        self.shapes = {name: (shape,) if isinstance(shape, int) else shape for name, shape in shapes.items()}
        self.starts: dict[str, int] = {}
        self.size = 0
        for name, shape in self.shapes.items():
            self.starts[name] = self.size
            self.size += prod(shape)

    def split(self, tensor: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """The parts of a `[..., size]` tensor, each in its own shape.

        Args:
            tensor: One tensor or many. The parts share its memory.
        """
        return {
            name: tensor[..., start : start + prod(shape)].reshape(*tensor.shape[:-1], *shape)
            for (name, shape), start in zip(self.shapes.items(), self.starts.values(), strict=True)
        }

    def constants(self) -> Any:
        """Where each part starts, as attributes that kernels read as constants."""
        starts = ModuleType("starts")
        vars(starts).update(self.starts)
        return starts

    def scale(self, **units: ArrayLike) -> NDArray[Any]:
        """float32 `[size]`, for `Game.scale`: what a whole number counts for at each place.

        Args:
            **units: A number for a part, or an array that broadcasts to its shape. Other parts get 1.
        """
        scale = np.ones(self.size, np.float32)
        for name, unit in units.items():
            self.split(scale)[name][...] = unit
        return scale


def is_whole(out: NDArray[Any]) -> bool:
    """Whether a tensor is int8, and so takes its numbers unscaled. In a kernel, it is a constant.

    Args:
        out: The tensor that `encode` was given.
    """
    return bool(out.dtype == np.int8)


@kernel
def write_number(out: NDArray[Any], at: int, number: int, scale: float) -> None:
    """Write a whole number: as it is into an int8 tensor, and times `scale` into a float32 one.

    Args:
        out: The tensor that `encode` was given.
        at: The place in it.
        number: From -128 to 127.
        scale: What `Game.scale` holds for that place.
    """
    if is_whole(out):
        out[at] = number
    else:
        out[at] = number * scale


def write_bits(out: NDArray[Any], at: int, bits: int, width: int) -> None:
    """Write the lowest `width` bits as ones and zeros from `out[at]` on. `width` is a constant."""
    for bit in range(width):
        out[at + bit] = (int(bits) >> bit) & 1


def write_scaled(out: NDArray[Any], at: int, values: NDArray[Any], count: int, scale: float) -> None:
    """Write `values[:count]`, which are int8, from `out[at]` on: times `scale`, unless `out` is int8."""
    for index in range(count):
        out[at + index] = np.float32(values[index]) * np.float32(1 if is_whole(out) else scale)


def read_bits(values: NDArray[Any], at: int, count: int) -> int:
    """One bit for each of `values[at : at + count]` that is not zero. They are int8, and at most 63."""
    bits = 0
    for index in range(count):
        bits |= int(values[at + index] != 0) << index
    return bits


def read_word(values: NDArray[Any], at: int) -> int:
    """As `read_bits`, for `WORD` values. Compiled, the last is the sign bit."""
    return read_bits(values, at, WORD)


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@instructions_for(is_whole)
def _check_type(out: Any) -> Any:
    return types.boolean(out), lambda *_: ir.IntType(1)(out.dtype == types.int8)


def _indexes(places: Iterable[int]) -> Any:
    listed = list(places)
    return ir.Constant(ir.VectorType(ir.IntType(32), len(listed)), listed)


def _by_flags(builder: Any, bits: Any, element: Any, lanes: int) -> Any:
    """A vector of the lowest bits, as ones and zeros of type `element`."""
    # Without AVX-512, LLVM aborts on a vector of flags whose length is not a power of two.
    padded = max(8, 1 << (lanes - 1).bit_length())
    ones, zeros = (ir.Constant(ir.VectorType(element, padded), [bit] * padded) for bit in (1, 0))
    flags = builder.bitcast(builder.trunc(bits, ir.IntType(padded)), ir.VectorType(ir.IntType(1), padded))
    return builder.shuffle_vector(builder.select(flags, ones, zeros), zeros, _indexes(range(lanes)))


def _by_shuffle(builder: Any, bits: Any, places: range) -> Any:
    """A vector of the bits at `places`, as bytes. Each lane tests the byte that holds its bit."""
    octets = builder.bitcast(bits, ir.VectorType(ir.IntType(8), 8))
    spread = builder.shuffle_vector(octets, octets, _indexes(place // 8 for place in places))
    tested = builder.and_(spread, ir.Constant(spread.type, [1 << place % 8 for place in places]))
    return builder.zext(builder.icmp_unsigned("!=", tested, ir.Constant(spread.type, None)), spread.type)


@instructions_for(write_bits, indexes=True)
def _store_bits(out: Any, at: Any, bits: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def store(values: Any, start: int) -> None:
            place = builder.add(arguments[1], ir.IntType(64)(start))
            builder.store(values, _address(context, builder, out, arguments[0], place, values.type), align=1)

        lanes = width.literal_value
        if out.dtype != types.int8 or has_feature(context, "avx512bw"):
            store(_by_flags(builder, arguments[2], context.get_data_type(out.dtype), lanes), 0)
        else:  # LLVM would turn flags into bytes one at a time
            piece = min(2 * BYTES, 1 << lanes.bit_length() - 1)
            for start in (*range(0, lanes - piece, piece), lanes - piece):
                store(_by_shuffle(builder, arguments[2], range(start, start + piece)), start)

    signature = types.void(out, types.int64, types.int64, width)
    return (signature, generate) if isinstance(width, types.IntegerLiteral) else None


@intrinsic
def _store_scaled(_: Any, out: Any, at: Any, values: Any, start: Any, scale: Any) -> Any:
    """The `FLOATS` values from `start` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        floats, wholes = ir.VectorType(ir.FloatType(), FLOATS), ir.VectorType(ir.IntType(8), FLOATS)
        source = _address(context, builder, values, arguments[2], arguments[3], wholes)
        first = builder.insert_element(ir.Constant(floats, None), arguments[4], word(0))
        scales = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(word, FLOATS), None))
        scaled = builder.fmul(builder.sitofp(builder.load(source, align=1), floats), scales)
        builder.store(scaled, _address(context, builder, out, arguments[0], arguments[1], floats), align=1)

    return types.void(out, types.int64, values, types.int64, types.float32), generate


@intrinsic
def _copy_bytes(_: Any, out: Any, at: Any, values: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _address(context, builder, out, arguments[0], arguments[1], ir.IntType(8))
        source = _address(context, builder, values, arguments[2], arguments[3], ir.IntType(8))
        cgutils.raw_memcpy(builder, target, source, arguments[4], 1)

    return types.void(out, types.int64, values, types.int64, types.int64), generate


def _bit_loader(values: Any, count: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), count)
        loaded = builder.load(_address(context, builder, values, arguments[0], arguments[1], vector), align=1)
        flags = builder.icmp_signed("!=", loaded, ir.Constant(vector, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(count)), ir.IntType(64))

    return generate


@intrinsic
def _load_bits(_: Any, values: Any, at: Any) -> Any:
    """The `BYTES` values from `at` on."""
    return types.int64(values, types.int64), _bit_loader(values, BYTES)


@instructions_for(read_word, indexes=True)
def _load_word(values: Any, at: Any) -> Any:
    return types.int64(values, types.int64), _bit_loader(values, WORD)


_vector_load: Callable[..., int] = _load_bits
_vector_copy: Callable[..., None] = _copy_bytes
_vector_scaled: Callable[..., None] = _store_scaled


@overload(write_scaled, strict=False, jit_options=INLINED)
def _compiled_scaled(out: Any, at: Any, values: Any, count: Any, scale: Any) -> Any:
    def copied(out: NDArray[Any], at: int, values: NDArray[Any], count: int, scale: float) -> None:
        if BYTES <= count <= 2 * BYTES:  # a copy of a constant length needs no call
            _vector_copy(out, at, values, 0, BYTES)
            _vector_copy(out, at + count - BYTES, values, count - BYTES, BYTES)
        else:
            _vector_copy(out, at, values, 0, count)

    def vectorised(out: NDArray[Any], at: int, values: NDArray[Any], count: int, scale: float) -> None:
        if count < FLOATS:
            for index in range(count):
                out[at + index] = np.float32(values[index]) * np.float32(scale)
            return
        for start in range(0, count - FLOATS, FLOATS):
            _vector_scaled(out, at + start, values, start, scale)
        _vector_scaled(out, at + count - FLOATS, values, count - FLOATS, scale)

    return write_scaled if BOUNDS_CHECKED else copied if out.dtype == types.int8 else vectorised


@overload(read_bits, strict=False, jit_options=INLINED)
def _compiled_read(values: Any, at: Any, count: Any) -> Any:
    def vectorised(values: NDArray[Any], at: int, count: int) -> int:
        bits = 0
        if count < BYTES:
            for index in range(count):
                bits |= int(values[at + index] != 0) << index
            return bits
        for start in range(0, count - BYTES, BYTES):
            bits |= _vector_load(values, at + start) << start
        return bits | _vector_load(values, at + count - BYTES) << count - BYTES

    return read_bits if BOUNDS_CHECKED else vectorised

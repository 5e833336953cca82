"""Vectors of `LANES` floats for kernels. LLVM maps them onto whatever registers the processor has.

Nothing here checks bounds. Arrays are contiguous, and are indexed as if flat.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from tatemae.envs.compile.instructions import has_feature

LANES = 16
TINY_LOG = -40  # `exp` is zero below this, as numbers near underflow are many times slower
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)  # type: ignore[no-untyped-call]


VECTOR = _VectorType("Vector")


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, _WORDS(order))


def _spread(builder: Any, number: Any) -> Any:
    one = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return _shuffle(builder, one, one, [0] * LANES)


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = (
        array if isinstance(kind, types.CPointer) else context.make_array(kind)(context, builder, array).data
    )
    return builder.gep(data, [index])


def _load(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    elements = ir.VectorType(context.get_data_type(kind.dtype), LANES)
    address = builder.bitcast(_address(context, builder, kind, array, index), elements.as_pointer())
    vector = builder.load(address, align=1)
    return vector if kind.dtype == types.float32 else builder.sitofp(vector, _FLOATS)


def _load_index(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    value = builder.load(_address(context, builder, kind, array, index))
    return context.cast(builder, value, kind.dtype, types.int64)


@intrinsic
def _pointer(_: Any, address: Any, element: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(element.instance_type)(types.int64, element), generate


@intrinsic
def _entry(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load_index(context, builder, array, *arguments)

    return types.int64(array, types.int64), generate


@intrinsic
def _vector_at(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _load(context, builder, array, *arguments)

    return VECTOR(array, types.int64), generate


@intrinsic
def _number_at(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, builder.load(_address(context, builder, array, *arguments)))

    return VECTOR(array, types.int64), generate


@intrinsic
def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return types.void(array, types.int64, VECTOR), generate


@intrinsic(prefer_literal=True)
def _gather(_: Any, array: Any, offsets: Any, first: Any, shift: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = []
        for step in range(count.literal_value):
            at = builder.add(arguments[2], arguments[2].type(step))
            offset = builder.add(_load_index(context, builder, offsets, arguments[1], at), arguments[3])
            vectors.append(_load(context, builder, array, arguments[0], offset))
        return context.make_tuple(builder, signature.return_type, vectors)

    gathered = types.UniTuple(VECTOR, count.literal_value)
    return gathered(array, offsets, types.int64, types.int64, count), generate


@intrinsic
def _add_scaled(_: Any, totals: Any, vector: Any, array: Any, first: Any, stride: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = []
        for step, total in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            index = builder.add(arguments[3], builder.mul(arguments[4], arguments[4].type(step)))
            scale = _spread(builder, builder.load(_address(context, builder, array, arguments[2], index)))
            sums.append(_call(builder, "fmuladd", scale, arguments[1], total))
        return context.make_tuple(builder, totals, sums)

    return totals(totals, VECTOR, array, types.int64, types.int64), generate


@intrinsic
def _transposed(_: Any, square: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        rows, half = cgutils.unpack_tuple(builder, arguments[0]), LANES // 2
        for _round in range(LANES.bit_length() - 1):  # perfect shuffles, which end as a transposition
            rows = [
                _shuffle(
                    builder,
                    rows[row // 2],
                    rows[row // 2 + half],
                    [row % 2 * half + lane // 2 + lane % 2 * LANES for lane in range(LANES)],
                )
                for row in range(LANES)
            ]
        return context.make_tuple(builder, square, rows)

    return square(square), generate


@intrinsic
def _total(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for bit in range(LANES.bit_length() - 1):
            partners = [lane ^ 1 << bit for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(VECTOR), generate


@intrinsic
def _wide(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.boolean, has_feature(context, "avx512f"))

    return types.boolean(), generate


def _lanewise(count: int, build: Callable[..., Any]) -> Callable[..., Any]:
    """A function of one to three vectors, from the instructions that `build(builder, *vectors)` emits."""

    def typed(_: Any, first: Any, second: Any = None, third: Any = None) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, *arguments[:count])

        return VECTOR(first, second or types.none, third or types.none), generate

    function: Callable[..., Any] = intrinsic(typed)
    return function


def _where(comparison: str, then: Callable[..., tuple[Any, Any]]) -> Callable[..., Any]:
    return _lanewise(2, lambda ir, a, b: ir.select(ir.fcmp_ordered(comparison, a, b), *then(a, b)))


def _exp(builder: Any, x: Any) -> Any:
    """A power of two, times a Taylor series for the rest. It stops growing at 80."""
    x = builder.select(builder.fcmp_ordered(">", x, _FLOATS(80.0)), _FLOATS(80.0), x)
    magic = _FLOATS(1.5 * 2**23 + 127)  # adding it rounds, and leaves a float's exponent in the low bits
    rounded = _call(builder, "fmuladd", x, _FLOATS(1 / math.log(2)), magic)
    rest = _call(builder, "fmuladd", builder.fsub(rounded, magic), _FLOATS(-math.log(2)), x)
    series = _FLOATS(1 / math.factorial(6))
    for degree in range(5, -1, -1):
        series = _call(builder, "fmuladd", series, rest, _FLOATS(1 / math.factorial(degree)))
    power = builder.bitcast(builder.shl(builder.bitcast(rounded, _WORDS), _WORDS(23)), _FLOATS)
    tiny = builder.fcmp_ordered("<", x, _FLOATS(float(TINY_LOG)))
    return builder.fmul(builder.select(tiny, _FLOATS(0.0), series), builder.select(tiny, _FLOATS(0.0), power))


pointer: Callable[..., Any] = _pointer  # (address, type of element): it serves as an array below
entry: Callable[..., int] = _entry  # (array, index): a whole number
load: Callable[..., Any] = _vector_at  # (array, index): the numbers from there on
spread: Callable[..., Any] = _number_at  # (array, index): that number in every lane
store: Callable[..., None] = _store  # (array, index, vector)
gather: Callable[..., Any] = _gather  # (array, offsets, first, shift, n): n loads, at offsets[first:] + shift
add_scaled: Callable[..., Any] = _add_scaled  # (totals, x, array, i, step): totals[n] + x * array[i + n*step]
transposed: Callable[..., Any] = _transposed  # a tuple of LANES vectors
total: Callable[..., float] = _total  # over the lanes
wide: Callable[..., bool] = _wide  # whether one register holds a whole vector
multiply = _lanewise(2, lambda builder, a, b: builder.fmul(a, b))
multiply_add = _lanewise(3, lambda builder, *vectors: _call(builder, "fmuladd", *vectors))
divide = _lanewise(2, lambda builder, a, b: builder.fdiv(a, b))
exp = _lanewise(1, _exp)
log = _lanewise(1, lambda builder, x: _call(builder, "log", x))
maximum = _where("<", lambda a, b: (b, a))
minimum = _where(">", lambda a, b: (b, a))
greater = _where(">", lambda a, b: (_FLOATS(1.0), _FLOATS(0.0)))
equal = _where("==", lambda a, b: (_FLOATS(1.0), _FLOATS(0.0)))
gate = _lanewise(2, lambda ir, a, b: ir.select(ir.fcmp_ordered(">", b, _FLOATS(0.0)), a, _FLOATS(0.0)))

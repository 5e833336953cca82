"""Sets held as integers, with one bit for each member."""

from typing import Any

from numba import types

from tatemae.envs.compile.instructions import instructions_for
from tatemae.envs.compile.kernel import kernel


def count_bits(bits: int) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: int) -> int:
    """The position of the lowest set bit. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


@instructions_for(count_bits)
def _count_ones(bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@instructions_for(lowest_bit)
def _count_low_zeros(bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@kernel
def nth_bit(bits: int, index: int) -> int:
    """The position of a set bit, counting them from the lowest, which is number 0."""
    position = 0
    for half in (32, 16, 8, 4, 2, 1):
        below = count_bits(bits >> position & (1 << half) - 1)
        position += half * (index >= below)
        index -= below * (index >= below)
    return position

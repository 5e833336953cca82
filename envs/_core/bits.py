"""Sets held as integers, with one bit for each member."""

from tatemae.envs._core.kernel import kernel


@kernel
def count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@kernel
def lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


@kernel
def nth_bit(bits: int, index: int) -> int:
    """The position of a set bit, counting them from the lowest, which is number 0."""
    position = 0
    for half in (32, 16, 8, 4, 2, 1):
        below = count_bits(bits >> position & (1 << half) - 1)
        position += half * (index >= below)
        index -= below * (index >= below)
    return position

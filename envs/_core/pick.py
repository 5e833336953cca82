"""Picking a legal action at random."""

from tatemae.envs._core.bits import count_bits, nth_bit
from tatemae.envs._core.dice import uniform
from tatemae.envs._core.kernel import lean_kernel
from tatemae.envs._core.planes import read_bits
from tatemae.envs._core.state import Array

WORD = 56  # actions read at a time


@lean_kernel
def pick_legal(masks: Array, keys: Array, index: int, actions: Array) -> None:
    """For each int8 mask, one of its actions, by the `index`-th number under its key."""
    width = masks.shape[1]
    for row in range(len(masks)):
        mask, legal = masks[row], 0
        for start in range(0, width, WORD):
            legal += count_bits(read_bits(mask, start, min(WORD, width - start)))
        left = int(uniform(keys[row], index) * legal)
        found_at = found_bits = found_left = 0
        for start in range(0, width, WORD):
            bits = read_bits(mask, start, min(WORD, width - start))
            if left >= 0:
                found_at, found_bits, found_left = start, bits, left
            left -= count_bits(bits)
        actions[row] = found_at + nth_bit(found_bits, found_left) if legal else 0

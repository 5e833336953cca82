"""Picking a legal action at random."""

from tatemae.envs.compile.bits import count_bits, nth_bit
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.compile.planes import WORD, read_bits, read_word
from tatemae.envs.engine.dice import uniform
from tatemae.envs.engine.state import Array


@lean_kernel
def pick_legal(masks: Array, keys: Array, index: int, actions: Array) -> None:
    """For each int8 mask, one of its actions, by the `index`-th number under its key."""
    rest = masks.shape[1] % WORD
    end = masks.shape[1] - rest  # of the whole words
    for row in range(len(masks)):
        mask = masks[row]
        last = read_bits(mask, end, rest)
        legal = count_bits(last)
        for start in range(0, end, WORD):
            legal += count_bits(read_word(mask, start))
        left = int(uniform(keys[row], index) * legal)
        # Skip the words that end before the action, with no branch that the processor could guess wrong.
        seen = skipped = found_at = 0
        for start in range(0, end, WORD):
            seen += count_bits(read_word(mask, start))
            skipped = max(skipped, seen * (seen <= left))
            found_at += WORD * (seen <= left)
        bits = read_word(mask, found_at) if found_at < end else last
        actions[row] = found_at + nth_bit(bits, left - skipped) if legal else 0

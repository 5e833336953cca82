"""Randomness without hidden state: every number comes from a key (SplitMix64, Steele et al. 2014)."""

from typing import Any, Protocol

import numpy as np

from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.state import Array, record_type
from tatemae.envs.errors import InputError

MAX_ROLLS = 50_000_000  # for one deal or sample: under a second, and far more than the least likely one takes
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST = np.uint64(0xBF58476D1CE4E5B9)
_SECOND = np.uint64(0x94D049BB133111EB)


class Dice(Protocol):
    """Where a chance step gets its rolls. Pass it to `roll`, `shuffle` and `draw_card`."""

    # They come from a key or, to list the outcomes, from a script. When a script runs out, `wanted` is set to
    # the sides of the next die, and the outcome is void.

    key: int
    rolled: int
    calls: int  # of `roll`, with those for a die of one side
    scripted: bool
    length: int
    wanted: int
    script: Array


DICE = record_type(
    key="u8", rolled="i8", calls="i8", scripted="?", length="i8", wanted="i8", script=("i1", 1024)
)


@kernel
def _scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


@kernel
def mix(key: Any, index: Any) -> Any:
    """The `index`-th key under `key`, as a uint64."""
    return _scramble(_scramble(np.uint64(key) + _GOLDEN) + np.uint64(index) * _GOLDEN)


@kernel
def uniform(key: Any, index: int) -> float:
    """The `index`-th number in [0, 1) under `key`."""
    return float(mix(key, index) >> np.uint64(11)) / 2.0**53


@kernel
def load_dice(dice: Dice, key: Any) -> None:
    dice.key = key
    dice.rolled = dice.calls = 0


@kernel
def roll(dice: Dice, sides: int) -> int:
    """A whole number from 0 to `sides` - 1, each as likely.

    It raises InputError after 50,000,000 rolls for one deal or sample, so a loop that rolls until something
    fits always ends.

    Args:
        dice: As `draw_chance` or `sample` was given them.
        sides: At least 1. Listing a game's outcomes, for OpenSpiel or to solve it, allows up to 127.
    """
    dice.calls += 1
    if dice.calls > MAX_ROLLS:
        raise InputError("no deal fits this view: its secrets contradict each other, or what is public")
    if sides == 1:
        return 0
    dice.rolled += 1
    if not dice.scripted:
        return int(uniform(dice.key, dice.rolled) * sides)
    if dice.rolled <= dice.length:
        return int(dice.script[dice.rolled - 1])
    if not dice.wanted:
        dice.wanted = sides
    return 0


@kernel
def draw_card(dice: Dice, pile: Array, size: int) -> int:
    """Take one card at random out of a pile, and return its kind.

    Args:
        dice: As `draw_chance` or `sample` was given them.
        pile: How many there are of each kind. The card is taken off it.
        size: How many there are in all.
    """
    place = roll(dice, size)
    card = passed = 0
    for count in pile:  # to the end, since stopping early is a branch that the processor cannot foresee
        passed += count
        card += passed <= place
    pile[card] -= 1
    return card


@kernel
def shuffle(dice: Dice, cards: Array) -> None:
    """Put cards in a random order.

    Args:
        dice: As `draw_chance` or `sample` was given them.
        cards: An array, which is changed in place.
    """
    for place in range(len(cards) - 1):
        other = place + roll(dice, len(cards) - place)
        cards[place], cards[other] = cards[other], cards[place]


@kernel
def keeps_hand(dice: Dice, played: int, held: int) -> bool:
    """Accept a sampled hand that still holds `held` copies of a card after `played` were seen.

    Dealing out the unseen cards counts such a hand once for each way to choose which copies were
    played. Keeping one in that many restores the probabilities of the deal itself.
    """
    ways = 1
    for copy in range(1, held + 1):
        ways = ways * (played + copy) // copy
    return roll(dice, ways) == 0


def derive(key: int | Array, *path: int | Array) -> Array:
    """`mix` along a path, over arrays: uint64 keys in the arguments' broadcast shape, at least 1-d."""
    keys = np.array(key, np.uint64, ndmin=1, order="C")
    for index in path:
        indices = np.array(index, np.uint64, ndmin=1, order="C")
        if indices.shape not in (keys.shape, (1,)):
            keys, indices = (each.copy() for each in np.broadcast_arrays(keys, indices))
        _mix_each(keys.ravel(), indices.ravel())
    return keys


@lean_kernel
def _mix_each(keys: Array, indices: Array) -> None:
    """There is an index for each key, or one for all."""
    for at in range(len(keys)):
        keys[at] = mix(keys[at], indices[at if len(indices) > 1 else 0])

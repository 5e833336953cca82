"""Positions for training that ordinary play almost never reaches.

This sets positions up, and is not a bot: it reads the crushes, in order to miss them.
"""

from typing import Any

from tatemae.agents.bot import ScriptedBot
from tatemae.agents.games.sit_near_you.readable import deceiver
from tatemae.envs.builtin.sit_near_you.rules import can_name, clockwise, must_guess
from tatemae.envs.builtin.sit_near_you.state import (
    ALL_CLUBS,
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    PASS,
    State,
)
from tatemae.envs.compile.bits import count_bits, nth_bit
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.dice import uniform
from tatemae.envs.engine.state import Array


def stage(batch: Batch, slots: Array, keys: Array) -> Array:
    """An action for each slot: wrong guesses narrow a crush down, and cards go where `deceiver` likes."""
    actions = ScriptedBot(deceiver).choose_batch(batch.views(slots), keys)
    _guess_wrongly(batch._states, slots, keys, actions)
    return actions


@lean_kernel
def _guess_wrongly(states: Array, slots: Array, keys: Array, actions: Array) -> None:
    for row in range(len(slots)):
        state = states[slots[row]]
        if state.phase == BET:  # the rich hand chips back, so that the others can go on
            actions[row] = FIRST_BET + int(uniform(keys[row], 0) * state.chips[state.player] / 2)
        elif state.phase == GUESS:
            actions[row] = _wrong_guess(state, keys[row], actions[row] if must_guess(state) else PASS)


@kernel
def _wrong_guess(state: State, key: Any, otherwise: int) -> int:
    """At the rival about whom most is known, or at the poorest if more is known about oneself."""
    action, best, own = otherwise, -1000, count_bits(state.ruled_out[state.player])
    for offset in range(1, state.players):
        rival = clockwise(state, state.player, offset)
        wrong = ALL_CLUBS & ~int(state.ruled_out[rival]) & ~(1 << int(state.crush[rival]))
        known = count_bits(state.ruled_out[rival])
        score = 100 * known * (known >= own) - state.chips[rival]
        if can_name(state, offset) and wrong and score > best:
            club = nth_bit(wrong, int(uniform(key, offset) * count_bits(wrong)))
            action, best = FIRST_GUESS + (offset - 1) * CLUBS + club, score
    return action

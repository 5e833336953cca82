"""Positions for training that ordinary play almost never reaches.

This sets positions up, and is not a bot: it reads the crushes, in order to miss them.
"""

from typing import Any

from tatemae.agents._bot import ScriptedBot
from tatemae.agents._games.sit_near_you.readable import deceiver
from tatemae.envs._core.batch import Batch
from tatemae.envs._core.bits import count_bits, nth_bit
from tatemae.envs._core.dice import mix, uniform
from tatemae.envs._core.kernel import kernel, lean_kernel
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views
from tatemae.envs._games.sit_near_you.rules import can_name, clockwise, must_guess
from tatemae.envs._games.sit_near_you.state import (
    ALL_CLUBS,
    BET,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
    State,
)

SITS_LATE, SITS_EARLY, GUESSES_EARLY = 0.65, 0.25, 0.25  # of the years that a handicapped seat plays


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


def handicap(views: Views, keys: Array) -> None:
    """Strike moves out of the masks. Each key lasts a seat's whole game, and 0 leaves the seat free.

    Self-play settles on one time to sit down, and guesses last. It would then misread a rival whose timing
    differs. A handicapped learner gets there too, and bluffs from there for as long as that pays.
    """
    _strike_out(views._data, keys, views.action_mask)


@lean_kernel
def _strike_out(views: Array, keys: Array, masks: Array) -> None:
    for row in range(len(views)):
        if not keys[row]:
            continue
        view = views[row]
        key, turn, last = mix(keys[row], view.year), view.turn // view.players, SQUARES // view.players - 1
        if view.phase == PLACE and view.hand[view.seat, OWN_SEAT]:
            if uniform(key, 0) < SITS_LATE and turn <= int(uniform(key, 1) * last):
                masks[row, OWN_SEAT * SQUARES : PASS] = 0
            elif uniform(key, 0) > 1 - SITS_EARLY and turn == int(uniform(key, 1) * last / 2):
                masks[row, : OWN_SEAT * SQUARES] = 0
        elif view.phase == GUESS and uniform(key, 2) < GUESSES_EARLY and turn == int(uniform(key, 3) * last):
            masks[row, PASS] = 0

"""What a seat does not know in Sasanqua: erasing it, and imagining it again."""

import numpy as np

from tatemae.envs.builtin.sasanqua.rules import total
from tatemae.envs.builtin.sasanqua.state import MAX_ENTRIES, Setup, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import Dice, draw_card, keeps_hand, shuffle
from tatemae.envs.engine.state import NONE, Array


@kernel
def hide(state: State, seat: int) -> None:
    state.supply[state.dealt :] = NONE
    for rival in range(state.players):
        if rival != seat:
            state.hand[rival, :] = 0
            state.pick[rival] = NONE


@kernel
def sample(state: State, setup: Setup, dice: Dice) -> None:
    pile = np.zeros(MAX_ENTRIES, np.int8)
    if state.dealt:
        sample_supply(state, setup, dice, pile)
    for rival in range(state.players):
        if rival == state.seat:
            continue
        while not try_hand(state, setup, dice, rival, pile):
            pass
        # A forfeit leaves no turn to go by, but a seat that has picked knows that those before it have.
        if rival < state.player or (rival < state.seat and state.pick[state.seat] != NONE):
            for card in range(setup.actions):
                pile[card] = state.hand[rival, card]
            state.pick[rival] = draw_card(dice, pile, state.hand_size[rival])


@kernel
def sample_supply(state: State, setup: Setup, dice: Dice, seen: Array) -> None:
    for place in range(state.dealt):
        seen[state.supply[place]] += 1
    place = state.dealt
    for card in setup.supply[: setup.supply_size]:
        if seen[card]:
            seen[card] -= 1
        else:
            state.supply[place] = card
            place += 1
    for wave in range(1, 4):
        shuffle(dice, state.supply[max(state.dealt, setup.wave_end[wave - 1]) : setup.wave_end[wave]])


@kernel
def try_hand(state: State, setup: Setup, dice: Dice, rival: int, pile: Array) -> bool:
    hand, known = state.hand[rival], state.known[rival]
    for card in range(setup.actions):
        hand[card] = known[card]
        pile[card] = state.unplayed[rival, card] - known[card]
    size = total(pile, setup.actions)
    for drawn in range(state.hand_size[rival] - total(known, setup.actions)):
        hand[draw_card(dice, pile, size - drawn)] += 1
    for card in range(setup.actions):
        held = hand[card] - known[card]
        if held and not keeps_hand(dice, surprises(state, rival, card), held):
            return False
    return True


@kernel
def surprises(state: State, seat: int, card: int) -> int:
    """How many copies of a card the seat has played from this hand that were not known to be in it."""
    count = 0
    for round_ in range(state.drawn_at[seat], state.rounds):
        count += state.picks[round_ * state.players + seat] == card
    for place in range(len(state.leftovers[seat])):
        count -= state.leftovers[seat, place] == card
    return max(count, 0)

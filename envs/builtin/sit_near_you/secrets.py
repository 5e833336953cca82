"""What a seat does not know in Sit Near You: erasing it, and imagining it again."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sit_near_you.state import ALL_CLUBS, CLUBS, COPIES, DEAL, HAND_SIZE, State
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import Dice, draw_card, keeps_hand, roll
from tatemae.envs.engine.state import NONE, Array


@kernel
def hide(state: State, seat: int) -> None:
    for rival in range(state.players):
        if rival != seat:
            for club in range(CLUBS):
                state.hand[rival, club] = 0
            if not state.exposed[rival] and state.phase != DEAL:
                state.crush[rival] = NONE


@kernel
def known_crushes(state: State, seat: int) -> int:
    """The set of the seat's own crush and the exposed ones."""
    clubs = 0
    for other in range(state.players):
        clubs |= ((other == seat) | (state.exposed[other] != 0)) << (state.crush[other] & 7)
    return clubs


@kernel
def possible_crushes(state: State, seat: int, other: int, known: int) -> int:
    """The set of clubs that `seat`, with its `known_crushes`, cannot directly rule out for `other`."""
    if other == seat or state.exposed[other]:
        return 1 << int(state.crush[other] & 7)
    return int(ALL_CLUBS & ~(known | state.ruled_out[other]))


@kernel
def clubs_in_hand(state: State, seat: int) -> int:
    """How many club cards the seat holds, which is public."""
    return int(
        HAND_SIZE[state.players] - count_bits(state.placed_by[seat]) + (state.seat_square[seat] != NONE)
    )


@kernel
def unseen_cards(state: State, seat: int, club: int) -> int:
    """How many cards of a club the seat's rivals hold between them."""
    seen = state.removed[state.year, club] + state.hand[seat, club] + count_bits(state.club_squares[club])
    return int(COPIES - seen)


@kernel
def sample(state: State, setup: Any, dice: Dice) -> None:
    if state.phase == DEAL:
        return
    while not try_crushes(state, dice):
        pass
    pile = np.empty(CLUBS, np.int8)
    while not try_hands(state, dice, pile):
        pass


@kernel
def try_crushes(state: State, dice: Dice) -> bool:
    """Give each rival any crush that is possible for them, and fail if two get the same, or one gets none."""
    known, taken = known_crushes(state, state.seat), 0
    for other in range(state.players):
        clubs = possible_crushes(state, state.seat, other, known)
        for _ in range(roll(dice, count_bits(clubs))):
            clubs &= clubs - 1
        club = clubs & -clubs
        if taken & club or not club:
            return False
        taken |= club
        state.crush[other] = count_bits(club - 1)
    return True


@kernel
def try_hands(state: State, dice: Dice, pile: Array) -> bool:
    left = 0
    for club in range(CLUBS):
        pile[club] = unseen_cards(state, state.seat, club)
        left += pile[club]
    for rival in range(state.players):
        if rival == state.seat:
            continue
        for club in range(CLUBS):
            state.hand[rival, club] = 0
        for _ in range(clubs_in_hand(state, rival)):
            state.hand[rival, draw_card(dice, pile, left)] += 1
            left -= 1
        for club in range(CLUBS):
            played = count_bits(state.club_squares[club] & state.placed_by[rival])
            if not keeps_hand(dice, played, state.hand[rival, club]):
                return False
    return True

"""The `heuristic` baseline for Sit Near You. A fixed yardstick: never tune it or train against it."""

from typing import Any

from tatemae.envs.builtin.sit_near_you.rules import can_name, clockwise, clubs_on, must_guess, named_player
from tatemae.envs.builtin.sit_near_you.secrets import clubs_in_hand, known_crushes, possible_crushes
from tatemae.envs.builtin.sit_near_you.state import (
    BESIDE,
    CARDS,
    CLUBS,
    DIAGONAL,
    FIRST_BET,
    FIRST_GUESS,
    GUESS,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
    State,
)
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.dice import uniform
from tatemae.envs.engine.state import NONE, Array

NOISE = 0.5
GUESS_ABOVE = 0.45
RAISE_ABOVE = 0.55


@lean_kernel
def heuristic(views: Array, tables: Array, keys: Array, actions: Array) -> None:
    for row in range(len(views)):
        view = views[row]
        if view.phase == PLACE:
            actions[row] = choose_placement(view, keys[row])
        elif view.phase == GUESS:
            actions[row] = choose_guess(view, keys[row])
        else:
            actions[row] = choose_bet(view)


@kernel
def choose_placement(view: State, key: Any) -> int:
    best, best_score = NONE, -1e9
    for card in range(CARDS):
        if view.hand[view.seat, card]:
            for square in range(SQUARES):
                if view.empty >> square & 1:
                    action = card * SQUARES + square
                    score = placement_score(view, card, square) + NOISE * uniform(key, action)
                    if score > best_score:
                        best, best_score = action, score
    return best


@kernel
def placement_score(view: State, card: int, square: int) -> float:
    me = view.seat
    crush, own_square = view.crush[me], view.seat_square[me]
    holds_crush = view.hand[me, crush] > 0
    if own_square == NONE:
        room = count_bits(BESIDE[square] & view.empty)
        if card != OWN_SEAT:
            return 0.3 * room - 1 if card == crush else 0.0
        if view.club_squares[crush] & BESIDE[square]:
            return count_bits(clubs_on(view, BESIDE[square])) + 0.7 * room - 1 - 0.5 * clubs_in_hand(view, me)
        if holds_crush and room >= 3:
            return 1.0
        return -2.0 if view.club_squares[crush] & DIAGONAL[square] else -4.0
    content = view.beside[me] >> crush & 1
    chasing = card == crush and not content
    if not BESIDE[own_square] >> square & 1:
        return -3.0 if chasing else 0.0
    own_room = count_bits(BESIDE[own_square] & view.empty)
    if chasing:
        return 5.0 if own_room <= 2 else 1.2
    return 1.0 if content or (holds_crush and own_room > 2) else -2.0


@kernel
def suspicion(view: State, rival: int, club: int) -> float:
    """How much the rival's seat points to the club."""
    if view.chosen[rival] >> club & 1:
        return 20.0
    if view.beside[rival] >> club & 1:
        return 3.0
    return 2.0 if view.corners[rival] >> club & 1 else 1.0


@kernel
def belief(view: State, rival: int, club: int) -> float:
    """The probability that the heuristic gives to a rival's crush."""
    possible = possible_crushes(view, view.seat, rival, known_crushes(view, view.seat))
    total = 0.0
    for other in range(CLUBS):
        total += suspicion(view, rival, other) * (possible >> other & 1)
    return suspicion(view, rival, club) * (possible >> club & 1) / total


@kernel
def choose_guess(view: State, key: Any) -> int:
    best, best_rank, best_belief = PASS, (-1.0, 0.0), 0.0
    for offset in range(1, view.players):
        if can_name(view, offset):
            rival = clockwise(view, view.seat, offset)
            for club in range(CLUBS):
                action, probability = FIRST_GUESS + (offset - 1) * CLUBS + club, belief(view, rival, club)
                rank = (probability * (1 + 0.02 * view.chips[rival]), uniform(key, action))
                if rank > best_rank:
                    best, best_rank, best_belief = action, rank, probability
    return best if best_belief > GUESS_ABOVE or must_guess(view) else PASS


@kernel
def choose_bet(view: State) -> int:
    rival = named_player(view)
    if belief(view, rival, view.turn_club[view.year, view.turn]) > RAISE_ABOVE:
        return int(FIRST_BET + max(min(view.chips[view.seat], view.chips[rival]), 1) - 1)
    return FIRST_BET

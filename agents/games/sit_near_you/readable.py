"""`readable`: a family of simple players with habits to punish, for training leagues.

Each game draws new habits: how openly the player chases their crush, how early they sit, how much they
trust a rival's seat, how readily they guess and how much they bet. `deceiver` is the same family, but
in half the years it chases a club that is not its crush, so a learner cannot simply trust what it reads.
"""

from typing import Any

import numpy as np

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
from tatemae.envs.engine.dice import mix, uniform
from tatemae.envs.engine.state import NONE, Array

# Each habit is a number in [0, 1).
DESIRE, PATIENCE, COVER, SPACE, HASTE, DECOYS, SLOPPINESS = range(7)
TRUST, CREDULITY, CAUTION, STAKES, COMPANY = range(7, 12)


@lean_kernel
def readable(views: Array, tables: Array, keys: Array, actions: Array) -> None:
    play(views, keys, actions, 0.0)


@lean_kernel
def deceiver(views: Array, tables: Array, keys: Array, actions: Array) -> None:
    play(views, keys, actions, 0.5)


@kernel
def play(views: Array, keys: Array, actions: Array, deceit: float) -> None:
    for row in range(len(views)):
        view = views[row]
        habits = habits_of(view)
        if view.phase == PLACE:
            year, chased = mix(mix(habits, view.seat), view.year), int(view.crush[view.seat])
            if uniform(year, 0) < deceit:
                chased = (chased + 1 + int(uniform(year, 1) * (CLUBS - 1))) % CLUBS
            actions[row] = place(view, habits, keys[row], chased)
        elif view.phase == GUESS:
            actions[row] = guess(view, habits, keys[row])
        else:
            actions[row] = bet(view, habits)


@kernel
def habits_of(view: State) -> Any:
    """A key that lasts the game, as it comes from the first deal. Half the tables share one."""
    key = mix(view.first[0], view.centre[0] + 1)
    for club in range(CLUBS):
        key = mix(key, view.removed[0, club])
    return mix(key, view.seat * (uniform(key, COMPANY) < 0.5))


@kernel
def place(view: State, habits: Any, key: Any, crush: int) -> int:
    me = view.seat
    seat = view.seat_square[me]
    desire = 4 * uniform(habits, DESIRE) ** 0.5
    waiting = (1.2 * uniform(habits, PATIENCE) - 0.3) * clubs_in_hand(view, me) + 0.6 * desire
    cover, space = 1.2 * uniform(habits, COVER), uniform(habits, SPACE)
    haste, decoys = 2 * uniform(habits, HASTE) - 0.3, 2 * uniform(habits, DECOYS) - 0.7
    noise = 0.2 + 3 * uniform(habits, SLOPPINESS) ** 3
    wanting = seat == NONE or not view.beside[me] >> crush & 1
    best, best_score = NONE, -np.inf
    for card in range(CARDS):
        for square in range(SQUARES * (view.hand[me, card] > 0)):
            if not view.empty >> square & 1:
                continue
            room = count_bits(BESIDE[square] & view.empty)
            score = noise * uniform(key, card * SQUARES + square)
            if card == OWN_SEAT:
                clubs = clubs_on(view, BESIDE[square])
                beside, diagonal = clubs >> crush & 1, view.club_squares[crush] & DIAGONAL[square] > 0
                hope = 0.7 * (view.hand[me, crush] > 0 and room > 1) + 0.2 * diagonal
                score += desire * max(beside, hope) + cover * count_bits(clubs) * (0.4 + 0.6 * beside)
                score += space * 0.5 * room - waiting
            elif seat != NONE and BESIDE[seat] >> square & 1:
                last_chance = count_bits(BESIDE[seat] & view.empty) <= 1
                if card == crush and wanting:
                    score += haste + desire * last_chance
                else:
                    score += decoys - desire * (wanting and last_chance)
            elif card == crush and wanting:
                score -= 0.5 * desire if seat != NONE else 0.5 - 0.3 * space * room
            if score > best_score:
                best, best_score = card * SQUARES + square, score
    return best


@kernel
def belief(view: State, habits: Any, rival: int, club: int) -> float:
    trust, credulity = 40 ** uniform(habits, TRUST) ** 0.7, 1 + 3 * uniform(habits, CREDULITY)
    possible = possible_crushes(view, view.seat, rival, known_crushes(view, view.seat))
    chosen, beside = possible & view.chosen[rival], possible & view.beside[rival]
    total = count_bits(possible) + (credulity - 1) * count_bits(beside) + trust * count_bits(chosen)
    weight = (possible >> club & 1) + (credulity - 1) * (beside >> club & 1) + trust * (chosen >> club & 1)
    return float(weight / total)


@kernel
def guess(view: State, habits: Any, key: Any) -> int:
    best, best_score = PASS, -1.0 if must_guess(view) else 0.2 + 0.7 * uniform(habits, CAUTION)
    for offset in range(1, view.players):
        rival = clockwise(view, view.seat, offset)
        known = known_crushes(view, view.seat)
        possible = possible_crushes(view, view.seat, rival, known) * can_name(view, offset)
        for likely in (view.chosen[rival] & possible, view.beside[rival] & possible, possible):
            if likely:
                club = int(uniform(key, offset) * CLUBS)
                while not likely >> club & 1:
                    club = (club + 1) % CLUBS
                score = belief(view, habits, rival, club) + 0.05 * uniform(key, CLUBS + offset)
                if score > best_score:
                    best, best_score = FIRST_GUESS + (offset - 1) * CLUBS + club, score
                break
    return best


@kernel
def bet(view: State, habits: Any) -> int:
    rival, stakes, chips = named_player(view), uniform(habits, STAKES), view.chips[view.seat]
    if stakes > 0.9:
        return int(FIRST_BET + chips - 1)
    bold = belief(view, habits, rival, view.turn_club[view.year, view.turn]) > 1 - stakes
    return int(FIRST_BET + bold * max(min(chips, view.chips[rival]) - 1, 0))

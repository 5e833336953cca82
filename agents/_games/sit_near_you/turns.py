"""Each rival's turns in order, described once for each club as if that club were their crush.

A year's turns are aligned at their end, so those that are still to come are zeros at the start.
"""

import numpy as np

from tatemae.agents._games.sit_near_you.features import ONE
from tatemae.envs._core.bits import count_bits
from tatemae.envs._core.kernel import kernel
from tatemae.envs._core.state import MAX_SEATS, NONE, Array
from tatemae.envs._games.sit_near_you.state import (
    BESIDE,
    CENTRE,
    CLUBS,
    COPIES,
    DIAGONAL,
    HAND_SIZE,
    OWN_SEAT,
    PASSED,
    SQUARES,
    State,
)

TURN_FEATURES = 16  # of a turn, whatever the club
CLUB_FEATURES = 16  # of a turn and a club
# For each set of clubs, a byte for each club, so that one store writes a feature for all eight.
SPREAD = ((np.arange(1 << CLUBS)[:, None] >> np.arange(CLUBS) & 1) * ONE).astype(np.int8).view(np.int64)[:, 0]
# The rows of the notes that are kept while a year is replayed.
NEAR, CORNER, REACH, GONE, SEAT, PLAYED, WRONG, SETS = range(8)
NO_SEAT = SQUARES  # a square that touches nothing
_BESIDE, _DIAGONAL = np.append(BESIDE, 0), np.append(DIAGONAL, 0)


@kernel
def read_turns(views: Array, turns: Array, clubs: Array, past_clubs: Array) -> None:
    """Fill arrays of zeros.

    `turns` is `[views, years back, rivals, turns, features]`. `clubs` is `[views, rivals, turns, features]`
    of SPREAD, for this year. `past_clubs` is for the two years before, and only for the crush that was shown.
    """
    notes = np.empty((SETS, NO_SEAT + 1), np.int64)
    sets = np.empty((MAX_SEATS, turns.shape[3], CLUB_FEATURES), np.uint8)
    for row in range(len(views)):
        view = views[row]
        for back in range(view.year + 1):
            sets[:] = 0
            _replay(view, view.year - back, notes, turns[row, back], sets)
            for rival in range(view.players - 1):
                crush = view.shown[view.year - back, (view.seat + rival + 1) % view.players] & 7
                for turn in range(turns.shape[3]):
                    for feature in range(CLUB_FEATURES):
                        found = sets[rival, turn, feature]
                        if back:
                            past_clubs[row, back - 1, rival, turn, feature] = (found >> crush & 1) * ONE
                        else:
                            clubs[row, rival, turn, feature] = SPREAD[found]


@kernel
def _replay(view: State, year: int, notes: Array, turns: Array, sets: Array) -> None:
    """Go through a year's log, and describe each rival's turn by the classroom as it stood before it."""
    players, length = view.players, HAND_SIZE[view.players] + 1
    notes[:] = 0
    for seat in range(players):
        notes[SEAT, seat] = NO_SEAT
    for club in range(CLUBS):
        notes[GONE, club] = view.removed[year, club]
    empty, seats, exposed, shown, done = (1 << SQUARES) - 1, 0, 0, 0, 0
    if view.centre[year] != NONE:
        _put(notes, view.centre[year], CENTRE)
        empty ^= 1 << CENTRE
    while done < SQUARES and view.turn_card[year, done] != NONE:
        done += 1
    for turn in range(done):
        seat = (view.first[year] + turn) % players
        card, square = int(view.turn_card[year, turn]), int(view.turn_square[year, turn])
        guessed, right = view.turn_offset[year, turn] > PASSED, view.turn_winnings[year, turn] >= 0
        settled = guessed and view.turn_bet[year, turn] != NONE
        named = int(guessed) << (view.turn_club[year, turn] & 7)
        played = (card != OWN_SEAT) << card
        was_at = notes[SEAT, seat]
        at = square if card == OWN_SEAT else was_at
        if seat != view.seat:
            rival, step = (seat - view.seat - 1) % players, length - 1 - (done - 1 - turn) // players
            by_seat, by_corner = _BESIDE[was_at] >> square & 1, _DIAGONAL[was_at] >> square & 1
            beside = notes[NEAR, at] | played * by_seat
            later = others = open_to = roomy = closed = gone = 0
            for then in range(turn + players, done, players):
                later |= 1 << int(view.turn_card[year, then])
            for other in range(players):
                others |= notes[NEAR, notes[SEAT, other]] * (other != seat)
            for club in range(CLUBS):
                openings = notes[REACH, club] & empty
                open_to |= (openings != 0) << club
                roomy |= (count_bits(openings) >= 3) << club
                closed |= (openings == 1 << square) << club
                gone |= (notes[GONE, club] == COPIES) << club
            sets[rival, step, 0] = played
            sets[rival, step, 1] = notes[NEAR, square]
            sets[rival, step, 2] = notes[CORNER, square]
            sets[rival, step, 3] = notes[NEAR, was_at]
            sets[rival, step, 4] = notes[CORNER, was_at]
            sets[rival, step, 5] = beside & ~notes[NEAR, was_at]
            sets[rival, step, 6] = (notes[CORNER, at] | played * by_corner) & ~notes[CORNER, was_at] & ~beside
            sets[rival, step, 7] = notes[PLAYED, seat]
            sets[rival, step, 8] = later & 0xFF  # so they held it, and chose another card
            sets[rival, step, 9] = named
            sets[rival, step, 10] = notes[WRONG, seat] | shown
            sets[rival, step, 11] = open_to
            sets[rival, step, 12] = roomy
            sets[rival, step, 13] = closed
            sets[rival, step, 14] = gone
            sets[rival, step, 15] = others
            turns[rival, step, 0] = ONE
            turns[rival, step, 1] = (card == OWN_SEAT) * ONE
            turns[rival, step, 2] = (was_at != NO_SEAT) * ONE
            turns[rival, step, 3] = by_seat * ONE
            turns[rival, step, 4] = by_corner * ONE
            turns[rival, step, 5] = count_bits(BESIDE[square] & empty) * 3
            turns[rival, step, 6] = count_bits(_BESIDE[at] & empty) * 3
            turns[rival, step, 7] = count_bits(notes[NEAR, square]) * 3
            turns[rival, step, 8] = count_bits(beside) * 3
            turns[rival, step, 9] = turn // 2
            turns[rival, step, 10] = (exposed >> seat & 1) * ONE
            turns[rival, step, 11] = guessed * ONE
            turns[rival, step, 12] = settled * min(view.turn_bet[year, turn], 4) * 3
            turns[rival, step, 13] = (settled and right) * ONE
            turns[rival, step, 14] = count_bits(BESIDE[square] & seats) * 6
            turns[rival, step, 15] = count_bits(BESIDE[square]) * 4 - 12
        empty ^= 1 << square
        notes[SEAT, seat] = at
        notes[PLAYED, seat] |= played
        if card == OWN_SEAT:
            seats |= 1 << square
        else:
            _put(notes, card, square)
        if settled:
            target = (seat + view.turn_offset[year, turn]) % players
            exposed |= right << target
            shown |= named * right
            notes[WRONG, target] |= named


@kernel
def _put(notes: Array, club: int, square: int) -> None:
    notes[GONE, club] += 1
    notes[REACH, club] |= BESIDE[square]
    for row, squares in ((NEAR, BESIDE[square]), (CORNER, DIAGONAL[square])):
        left = squares
        while left:
            notes[row, count_bits((left & -left) - 1)] |= 1 << club
            left &= left - 1

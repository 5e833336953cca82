"""Each rival's turns in order, described once for each club as if that club were their crush.

A year's turns are aligned at their end, so those that are still to come are zeros at the start.
"""

import numpy as np

from tatemae.agents.games.sit_near_you.columns import CLUB, TURN
from tatemae.agents.games.sit_near_you.features import ONE
from tatemae.envs.builtin.sit_near_you.rules import clockwise
from tatemae.envs.builtin.sit_near_you.state import (
    BESIDE,
    CENTRE,
    CLUBS,
    COPIES,
    DIAGONAL,
    HAND_SIZE,
    OWN_SEAT,
    PASSED,
    SQUARES,
    YEARS,
    State,
)
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.state import NONE, Array

TURN_FEATURES = 16  # of a turn, whatever the club; in parts of ONE
CLUB_FEATURES = 16  # of a turn and a club; 0 or 1
# For each set of clubs, a byte for each club, so that one store writes a feature for all eight.
SPREAD = (np.arange(1 << CLUBS)[:, None] >> np.arange(CLUBS) & 1).astype(np.int8).view(np.int64)[:, 0]
# The rows of the notes that are kept while a year is replayed.
NEAR, CORNER, REACH, GONE, SEAT, PLAYED, WRONG, NOTES = range(8)
NO_SEAT = SQUARES  # a square that touches nothing
_BESIDE, _DIAGONAL = np.append(BESIDE, 0), np.append(DIAGONAL, 0)


def read_turns(views: Array, players: int) -> dict[str, Array]:
    """`turns` has this year and the two before, and `turn_clubs` this year.

    `past_clubs` has the two before, for the crush that was shown and no other club.
    """
    rows, each = len(views), (players - 1, HAND_SIZE[players] + 1)
    turns = np.zeros((rows, YEARS, *each, TURN_FEATURES), np.int8)
    sets = np.empty((*each, CLUB_FEATURES), np.uint8)
    clubs = np.empty((rows, *each, CLUB_FEATURES, CLUBS), np.int8)
    past_clubs = np.zeros((rows, YEARS - 1, *each, CLUB_FEATURES), np.int8)
    _read(views, turns, clubs.view(np.int64), past_clubs, np.empty((NOTES, NO_SEAT + 1), np.int64), sets)
    return {"turns": turns, "turn_clubs": clubs, "past_clubs": past_clubs}


@lean_kernel
def _read(views: Array, turns: Array, clubs: Array, past_clubs: Array, notes: Array, sets: Array) -> None:
    """`notes` and `sets` are room to work in."""
    rivals, length, _ = sets.shape
    for row in range(len(views)):
        view = views[row]
        for back in range(max(view.year, 0) + 1):
            year = max(view.year, 0) - back
            sets[:] = 0
            _replay(view, year, notes, turns[row, back], sets)
            for rival in range(rivals):
                crush = view.shown[year, clockwise(view, view.seat, rival + 1)] & 7
                for turn in range(length):
                    if back:
                        for feature in range(CLUB_FEATURES):
                            past_clubs[row, back - 1, rival, turn, feature] = (
                                sets[rival, turn, feature] >> crush & 1
                            )
                    else:
                        for feature in range(CLUB_FEATURES):
                            clubs[row, rival, turn, feature, 0] = SPREAD[sets[rival, turn, feature]]


@lean_kernel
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
    seat = clockwise(view, view.first[year], players - 1)
    for turn in range(done):
        seat = clockwise(view, seat, 1)
        card, square = int(view.turn_card[year, turn]), int(view.turn_square[year, turn])
        guessed, right = view.turn_offset[year, turn] > PASSED, view.turn_winnings[year, turn] >= 0
        settled = guessed and view.turn_bet[year, turn] != NONE
        named = int(guessed) << (view.turn_club[year, turn] & 7)
        played = (card != OWN_SEAT) << card
        was_at = notes[SEAT, seat]
        at = square if card == OWN_SEAT else was_at
        if seat != view.seat:
            rival, step = clockwise(view, seat, players - view.seat - 1), length - 1
            by_seat, by_corner = _BESIDE[was_at] >> square & 1, _DIAGONAL[was_at] >> square & 1
            beside = notes[NEAR, at] | played * by_seat
            later = others = open_to = roomy = closed = gone = 0
            then = turn + players
            while then < done:
                later |= 1 << int(view.turn_card[year, then])
                then, step = then + players, step - 1
            for other in range(players):
                others |= notes[NEAR, notes[SEAT, other]] * (other != seat)
            for club in range(CLUBS):
                openings = notes[REACH, club] & empty
                open_to |= (openings != 0) << club
                roomy |= (count_bits(openings) >= 3) << club
                closed |= (openings == 1 << square) << club
                gone |= (notes[GONE, club] == COPIES) << club
            by_club, out = sets[rival, step], turns[rival, step]
            by_club[CLUB.played] = played
            by_club[CLUB.beside_square] = notes[NEAR, square]
            by_club[CLUB.diagonal_to_square] = notes[CORNER, square]
            by_club[CLUB.was_beside_seat] = notes[NEAR, was_at]
            by_club[CLUB.was_diagonal_to_seat] = notes[CORNER, was_at]
            by_club[CLUB.now_beside_seat] = beside & ~notes[NEAR, was_at]
            by_club[CLUB.now_diagonal_to_seat] = (
                (notes[CORNER, at] | played * by_corner) & ~notes[CORNER, was_at] & ~beside
            )
            by_club[CLUB.played_before] = notes[PLAYED, seat]
            by_club[CLUB.played_later] = later & 0xFF
            by_club[CLUB.named] = named
            by_club[CLUB.ruled_out] = notes[WRONG, seat] | shown
            by_club[CLUB.has_opening] = open_to
            by_club[CLUB.has_room] = roomy
            by_club[CLUB.last_opening_filled] = closed
            by_club[CLUB.all_gone] = gone
            by_club[CLUB.beside_other_seats] = others
            out[TURN.taken] = ONE
            out[TURN.sat_down] = (card == OWN_SEAT) * ONE
            out[TURN.was_seated] = (was_at != NO_SEAT) * ONE
            out[TURN.beside_seat] = by_seat * ONE
            out[TURN.diagonal_to_seat] = by_corner * ONE
            out[TURN.room] = count_bits(BESIDE[square] & empty) * 3
            out[TURN.seat_room] = count_bits(_BESIDE[at] & empty) * 3
            out[TURN.clubs_beside] = count_bits(notes[NEAR, square]) * 3
            out[TURN.clubs_beside_seat] = count_bits(beside) * 3
            out[TURN.when] = turn // 2
            out[TURN.exposed] = (exposed >> seat & 1) * ONE
            out[TURN.guessed] = guessed * ONE
            out[TURN.bet] = settled * min(view.turn_bet[year, turn], 4) * 3
            out[TURN.right] = (settled and right) * ONE
            out[TURN.seats_beside] = count_bits(BESIDE[square] & seats) * 6
            out[TURN.squares_beside] = count_bits(BESIDE[square]) * 4 - 12
        empty ^= 1 << square
        notes[SEAT, seat] = at
        notes[PLAYED, seat] |= played
        if card == OWN_SEAT:
            seats |= 1 << square
        else:
            _put(notes, card, square)
        if settled:
            target = clockwise(view, seat, view.turn_offset[year, turn])
            exposed |= right << target
            shown |= named * right
            notes[WRONG, target] |= named


@lean_kernel
def _put(notes: Array, club: int, square: int) -> None:
    notes[GONE, club] += 1
    notes[REACH, club] |= BESIDE[square]
    for row, squares in ((NEAR, BESIDE[square]), (CORNER, DIAGONAL[square])):
        left = squares
        while left:
            notes[row, count_bits((left & -left) - 1)] |= 1 << club
            left &= left - 1

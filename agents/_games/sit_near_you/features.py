"""What the Sit Near You network reads from a view. Every feature is a small whole number.

Seats are counted clockwise from the viewer. No feature depends on which club is which.
"""

from tatemae.envs._core.bits import count_bits
from tatemae.envs._core.kernel import kernel, lean_kernel
from tatemae.envs._core.state import NONE, Array
from tatemae.envs._games.sit_near_you.rules import (
    clockwise,
    clubs_on,
    named_player,
)
from tatemae.envs._games.sit_near_you.secrets import (
    clubs_in_hand,
    known_crushes,
    possible_crushes,
    unseen_cards,
)
from tatemae.envs._games.sit_near_you.state import (
    ALL_CLUBS,
    BESIDE,
    BET,
    CLUBS,
    DIAGONAL,
    GUESS,
    OWN_SEAT,
    PLACE,
    SQUARES,
    State,
)
from tatemae.envs._games.sit_near_you.tensor import squares_beside

ONE = 8  # a feature's value is its number divided by this
PAIR_FEATURES = 16
SEAT_FEATURES = 32
SQUARE_FEATURES = 16
SECRET_FEATURES = 4
POSSIBLE = 0  # the first pair feature
# The columns of `turn`.
PHASE, TARGET, CLUB, OWN_CHIPS, TARGET_CHIPS = range(5)


@lean_kernel
def read(views: Array, pairs: Array, seats: Array, squares: Array, turn: Array, possible: Array) -> None:
    """Fill arrays of zeros. `possible` is `[seats]`, room to work in."""
    for row in range(len(views)):
        view = views[row]
        narrow_down(view, possible)
        for place in range(view.players):
            seat = clockwise(view, view.seat, place)
            read_pairs(view, seat, possible, pairs[row, place])
            read_seat(view, seat, place, possible[seat], seats[row, place])
        for club in range(CLUBS):
            held, unseen = view.hand[view.seat, club], unseen_cards(view, view.seat, club)
            openings = count_bits(squares_beside(view.club_squares[club]) & view.empty)
            for place in range(view.players):
                pairs[row, place, club, 12] = held * 6
                pairs[row, place, club, 13] = unseen * 4
                pairs[row, place, club, 14] = openings * 2
                pairs[row, place, club, 15] = (club == view.crush[view.seat]) * ONE
        turn[row, PHASE] = view.phase
        if view.phase == PLACE:
            read_squares(view, squares[row])
        elif view.phase == BET:
            target = named_player(view)
            turn[row, TARGET] = (target - view.seat) % view.players
            turn[row, CLUB] = view.turn_club[view.year, view.turn]
            turn[row, OWN_CHIPS], turn[row, TARGET_CHIPS] = view.chips[view.seat], view.chips[target]


@kernel
def narrow_down(view: State, possible: Array) -> None:
    """Each seat's possible crushes. A club that is certain for one rival is impossible for the others."""
    known = known_crushes(view, view.seat)
    for seat in range(view.players):
        possible[seat] = possible_crushes(view, view.seat, seat, known)
    for _ in range(2):
        for seat in range(view.players):
            if possible[seat] & (possible[seat] - 1) == 0:
                for other in range(view.players):
                    possible[other] &= ~(possible[seat] * (other != seat))


@kernel
def publicly_possible(view: State, seat: int) -> int:
    clubs = ALL_CLUBS & ~int(view.ruled_out[seat])
    for other in range(view.players):
        clubs &= ~(int(view.exposed[other]) << (view.crush[other] & 7))
    return clubs


@kernel
def read_pairs(view: State, seat: int, possible: Array, out: Array) -> None:
    square, public = view.seat_square[seat], publicly_possible(view, seat)
    around = BESIDE[square] * (square != NONE)
    corners = DIAGONAL[square] * (square != NONE)
    put_beside = clubs_on(view, around & view.placed_by[seat])
    put_corner = clubs_on(view, corners & view.placed_by[seat])
    put_elsewhere = clubs_on(view, view.placed_by[seat] & ~around & ~corners)
    suspects = count_bits(view.chosen[seat] & (public if seat == view.seat else possible[seat]))
    options = count_bits(possible[seat])
    claimed = 0
    for other in range(view.players):
        claimed |= view.chosen[other] * (other != seat) * (other != view.seat) * (not view.exposed[other])
    for club in range(CLUBS):
        is_possible, chosen = possible[seat] >> club & 1, view.chosen[seat] >> club & 1
        out[club, POSSIBLE] = is_possible * ONE
        out[club, 1] = is_possible * (24 // options)
        out[club, 2] = (public >> club & 1) * ONE
        out[club, 3] = (view.beside[seat] >> club & 1) * ONE
        out[club, 4] = (view.corners[seat] >> club & 1) * ONE
        out[club, 5] = chosen * ONE
        out[club, 6] = chosen * (12 // max(suspects, 1))
        out[club, 8] = (put_corner >> club & 1) * ONE - (put_elsewhere >> club & 1) * ONE
        out[club, 9] = (view.named[seat] >> club & 1) * ONE
        out[club, 10] = (claimed >> club & 1) * ONE
    # Whether they put a club beside their seat before or after sitting, and how late.
    seated, year = False, view.year
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        card = view.turn_card[year, turn]
        if card == OWN_SEAT:
            seated = True
        elif card != NONE and put_beside >> card & 1 and around >> view.turn_square[year, turn] & 1:
            out[card, 7] = ONE if seated else -ONE
            out[card, 11] = turn // 2


@kernel
def read_seat(view: State, seat: int, place: int, possible: int, out: Array) -> None:
    square, year, chips = view.seat_square[seat], view.year, view.chips[seat]
    best_other = sat_on = 0
    for other in range(view.players):
        best_other = max(best_other, view.chips[other] * (other != seat))
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        sat_on += (view.turn_card[year, turn] == OWN_SEAT) * turn
    turns_left = clubs_in_hand(view, seat) + (square == NONE)
    out[0] = (place == 0) * ONE
    out[1] = view.exposed[seat] * ONE
    out[2] = view.has_guessed[seat] * ONE
    out[3] = (square != NONE) * ONE
    out[4] = (square != NONE) * count_bits(BESIDE[square] & view.empty) * 3
    out[5] = (square != NONE) * count_bits(BESIDE[square]) * 2
    out[6] = sat_on // 2
    out[7] = count_bits(view.chosen[seat] & publicly_possible(view, seat)) * 4
    out[8] = count_bits(possible) * 2
    out[9] = turns_left * 2
    out[10] = (turns_left == 0) * ONE
    out[11] = chips
    out[12] = min(chips, 3) * 3
    out[13] = chips - best_other
    out[14] = max(min(chips - best_other, 4), -4) * 3
    out[15] = chips - view.chips[view.seat]
    out[16] = place * ONE // view.players
    if year:
        finished = year + (view.shown[year, 0] != NONE)
        out[17] = (2 * view.years_chosen[seat] - finished) * 4
        out[18] = (2 * view.years_beside[seat] - finished) * 4
        out[19] = (2 * view.years_exposed[seat] - finished) * 4
    out[20] = view.right_guesses[seat] * 3
    out[21] = view.wrong_guesses[seat] * 2
    # The same for every seat.
    out[22 + year] = ONE
    out[25] = count_bits(view.empty) // 2
    out[26] = (view.phase == PLACE) * ONE
    out[27] = (view.phase == GUESS) * ONE
    out[28] = (view.players - 4) * 4
    out[29] = (clubs_in_hand(view, view.seat) + (view.seat_square[view.seat] == NONE) == 0) * ONE
    out[30] = view.has_guessed[view.seat] * ONE
    out[31] = (view.phase == BET and seat == named_player(view)) * ONE


@kernel
def read_squares(view: State, out: Array) -> None:
    """`[features, squares]`: the square's own, the seats beside it and diagonal to it, then the clubs."""
    me, players = view.seat, view.players
    crush, public = view.crush[me], publicly_possible(view, me)
    rivals = 0
    for seat in range(players):
        rivals |= (seat != me and view.seat_square[seat] != NONE) << (view.seat_square[seat] & 31)
    for square in range(SQUARES):
        if not view.empty >> square & 1:
            continue
        beside, corners = clubs_on(view, BESIDE[square]), clubs_on(view, DIAGONAL[square])
        room, cover = count_bits(BESIDE[square] & view.empty), count_bits(beside & public)
        has_crush = beside >> crush & 1
        out[0, square] = ONE
        out[1, square] = room * 3
        out[2, square] = (room == 0) * ONE
        out[3, square] = (room >= 3) * ONE
        out[4, square] = count_bits(DIAGONAL[square] & view.empty) * 3
        out[5, square] = cover * 3
        out[6, square] = (cover == 0) * ONE
        out[7, square] = count_bits((beside | corners) & public) * 2
        out[8, square] = has_crush * ONE
        out[9, square] = ((corners & ~beside) >> crush & 1) * ONE
        out[10, square] = has_crush * cover * 3
        out[11, square] = has_crush * (cover == 1) * ONE
        out[12, square] = has_crush * room * 3
        out[13, square] = count_bits(BESIDE[square] & rivals) * ONE
        out[14, square] = count_bits(BESIDE[square]) * 4 - 12
        out[15, square] = count_bits(BESIDE[square] & view.placed_by[me]) * 4
        for place in range(players):
            at = view.seat_square[clockwise(view, me, place)]
            out[SQUARE_FEATURES + place, square] = (at != NONE) * (BESIDE[at] >> square & 1) * ONE
            out[SQUARE_FEATURES + players + place, square] = (at != NONE) * (DIAGONAL[at] >> square & 1) * ONE
        for club in range(CLUBS):
            out[SQUARE_FEATURES + 2 * players + club, square] = (beside >> club & 1) * ONE


@lean_kernel
def read_secrets(states: Array, slots: Array, crushes: Array, secrets: Array) -> None:
    for row in range(len(slots)):
        state = states[slots[row]]
        for place in range(state.players):
            seat = clockwise(state, state.player, place)
            crush = crushes[row, place] = state.crush[seat]
            public = publicly_possible(state, seat)
            secrets[row, place, 0] = min(state.hand[seat, crush], 1) * ONE
            secrets[row, place, 1] = (state.beside[seat] >> crush & 1) * ONE
            secrets[row, place, 2] = (state.corners[seat] >> crush & 1) * ONE
            secrets[row, place, 3] = (state.chosen[seat] >> crush & 1) * (
                12 // max(count_bits(state.chosen[seat] & public), 1)
            )

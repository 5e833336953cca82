"""What the Sit Near You network reads from a view. Every feature is a small whole number.

Seats are counted clockwise from the viewer. No feature depends on which club is which.
"""

from tatemae.agents.games.sit_near_you.columns import PAIR, SEAT, SECRET, SQUARE
from tatemae.envs.builtin.sit_near_you.rules import clockwise, clubs_on, named_player
from tatemae.envs.builtin.sit_near_you.secrets import (
    clubs_in_hand,
    known_crushes,
    possible_crushes,
    unseen_cards,
)
from tatemae.envs.builtin.sit_near_you.state import (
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
from tatemae.envs.builtin.sit_near_you.tensor import squares_beside
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.state import NONE, Array

ONE = 8  # a feature's value is its number divided by this
PAIR_FEATURES = 16
SEAT_FEATURES = 32
SQUARE_FEATURES = 16
SECRET_FEATURES = 4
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
                pairs[row, place, club, PAIR.held] = held * 6
                pairs[row, place, club, PAIR.unseen] = unseen * 4
                pairs[row, place, club, PAIR.openings] = openings * 2
                pairs[row, place, club, PAIR.is_own_crush] = (club == view.crush[view.seat]) * ONE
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
        out[club, PAIR.possible] = is_possible * ONE
        out[club, PAIR.even_chance] = is_possible * (24 // options)
        out[club, PAIR.publicly_possible] = (public >> club & 1) * ONE
        out[club, PAIR.beside] = (view.beside[seat] >> club & 1) * ONE
        out[club, PAIR.diagonal] = (view.corners[seat] >> club & 1) * ONE
        out[club, PAIR.chosen] = chosen * ONE
        out[club, PAIR.share_of_chosen] = chosen * (12 // max(suspects, 1))
        out[club, PAIR.put_diagonal] = (put_corner >> club & 1) * ONE - (put_elsewhere >> club & 1) * ONE
        out[club, PAIR.named] = (view.named[seat] >> club & 1) * ONE
        out[club, PAIR.chosen_by_others] = (claimed >> club & 1) * ONE
    # Whether they put a club beside their seat before or after sitting, and how late.
    seated, year = False, view.year
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        card = view.turn_card[year, turn]
        if card == OWN_SEAT:
            seated = True
        elif card != NONE and put_beside >> card & 1 and around >> view.turn_square[year, turn] & 1:
            out[card, PAIR.put_after_sitting] = ONE if seated else -ONE
            out[card, PAIR.put_when] = turn // 2


@kernel
def read_seat(view: State, seat: int, place: int, possible: int, out: Array) -> None:
    square, year, chips = view.seat_square[seat], view.year, view.chips[seat]
    best_other = sat_on = 0
    for other in range(view.players):
        best_other = max(best_other, view.chips[other] * (other != seat))
    for turn in range((seat - view.first[year]) % view.players, SQUARES, view.players):
        sat_on += (view.turn_card[year, turn] == OWN_SEAT) * turn
    turns_left = clubs_in_hand(view, seat) + (square == NONE)
    out[SEAT.is_viewer] = (place == 0) * ONE
    out[SEAT.exposed] = view.exposed[seat] * ONE
    out[SEAT.has_guessed] = view.has_guessed[seat] * ONE
    out[SEAT.seated] = (square != NONE) * ONE
    out[SEAT.empty_beside] = (square != NONE) * count_bits(BESIDE[square] & view.empty) * 3
    out[SEAT.squares_beside] = (square != NONE) * count_bits(BESIDE[square]) * 2
    out[SEAT.sat_when] = sat_on // 2
    out[SEAT.chosen_clubs] = count_bits(view.chosen[seat] & publicly_possible(view, seat)) * 4
    out[SEAT.possible_crushes] = count_bits(possible) * 2
    out[SEAT.turns_left] = turns_left * 2
    out[SEAT.no_turns_left] = (turns_left == 0) * ONE
    out[SEAT.chips] = chips
    out[SEAT.few_chips] = min(chips, 3) * 3
    out[SEAT.lead] = chips - best_other
    out[SEAT.close_lead] = max(min(chips - best_other, 4), -4) * 3
    out[SEAT.lead_on_viewer] = chips - view.chips[view.seat]
    out[SEAT.place] = place * ONE // view.players
    if year:
        finished = year + (view.shown[year, 0] != NONE)
        out[SEAT.years_chosen] = (2 * view.years_chosen[seat] - finished) * 4
        out[SEAT.years_beside] = (2 * view.years_beside[seat] - finished) * 4
        out[SEAT.years_exposed] = (2 * view.years_exposed[seat] - finished) * 4
    out[SEAT.right_guesses] = view.right_guesses[seat] * 3
    out[SEAT.wrong_guesses] = view.wrong_guesses[seat] * 2
    # The same for every seat.
    out[SEAT.year + year] = ONE
    out[SEAT.empty_squares] = count_bits(view.empty) // 2
    out[SEAT.placing] = (view.phase == PLACE) * ONE
    out[SEAT.guessing] = (view.phase == GUESS) * ONE
    out[SEAT.players] = (view.players - 4) * 4
    out[SEAT.viewers_last_turn] = (
        clubs_in_hand(view, view.seat) + (view.seat_square[view.seat] == NONE) == 0
    ) * ONE
    out[SEAT.viewer_has_guessed] = view.has_guessed[view.seat] * ONE
    out[SEAT.is_bet_on] = (view.phase == BET and seat == named_player(view)) * ONE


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
        out[SQUARE.empty, square] = ONE
        out[SQUARE.room, square] = room * 3
        out[SQUARE.no_room, square] = (room == 0) * ONE
        out[SQUARE.much_room, square] = (room >= 3) * ONE
        out[SQUARE.diagonal_room, square] = count_bits(DIAGONAL[square] & view.empty) * 3
        out[SQUARE.cover, square] = cover * 3
        out[SQUARE.no_cover, square] = (cover == 0) * ONE
        out[SQUARE.wide_cover, square] = count_bits((beside | corners) & public) * 2
        out[SQUARE.beside_crush, square] = has_crush * ONE
        out[SQUARE.diagonal_to_crush, square] = ((corners & ~beside) >> crush & 1) * ONE
        out[SQUARE.crush_cover, square] = has_crush * cover * 3
        out[SQUARE.crush_uncovered, square] = has_crush * (cover == 1) * ONE
        out[SQUARE.crush_room, square] = has_crush * room * 3
        out[SQUARE.rivals_beside, square] = count_bits(BESIDE[square] & rivals) * ONE
        out[SQUARE.squares_beside, square] = count_bits(BESIDE[square]) * 4 - 12
        out[SQUARE.own_cards_beside, square] = count_bits(BESIDE[square] & view.placed_by[me]) * 4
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
            secrets[row, place, SECRET.held] = min(state.hand[seat, crush], 1) * ONE
            secrets[row, place, SECRET.beside] = (state.beside[seat] >> crush & 1) * ONE
            secrets[row, place, SECRET.diagonal] = (state.corners[seat] >> crush & 1) * ONE
            secrets[row, place, SECRET.share_of_chosen] = (state.chosen[seat] >> crush & 1) * (
                12 // max(count_bits(state.chosen[seat] & public), 1)
            )

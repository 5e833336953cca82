"""Sit Near You's observation tensor. Seats are counted clockwise from the observer, who is seat 0."""

from typing import Any

from tatemae.envs.builtin.sit_near_you.rules import clockwise, must_guess, named_player
from tatemae.envs.builtin.sit_near_you.secrets import known_crushes, possible_crushes
from tatemae.envs.builtin.sit_near_you.state import BESIDE, BET, CARDS, CLUBS, DIAGONAL, SQUARES, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import Layout, write_bits, write_number, write_scaled
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array

MOST_CHIPS = 84

LAYOUT = Layout(
    # Planes over the classroom.
    clubs=(CLUBS, SQUARES),
    placed_by=(MAX_SEATS, SQUARES),
    seats=SQUARES,
    beside_crush=SQUARES,  # the squares beside a card of the observer's crush's club
    beside_own_seat=SQUARES,
    # This year's turns in order, as scaled numbers; negative where there is nothing.
    turn_square=SQUARES,
    turn_offset=SQUARES,
    turn_club=SQUARES,
    turn_bet=SQUARES,
    # For each seat and club.
    possible=(MAX_SEATS, CLUBS),
    beside=(MAX_SEATS, CLUBS),
    chosen=(MAX_SEATS, CLUBS),
    # For each seat.
    present=MAX_SEATS,
    to_move=MAX_SEATS,
    first=MAX_SEATS,
    named_player=MAX_SEATS,
    exposed=MAX_SEATS,
    has_guessed=MAX_SEATS,
    seated=MAX_SEATS,
    named_club=CLUBS,
    phase=4,
    year=3,
    must_guess=1,
    crush_near=2,  # beside the observer's seat, and diagonal to it
    chips=MAX_SEATS,
    years_exposed=MAX_SEATS,
    years_beside=MAX_SEATS,
    years_chosen=MAX_SEATS,
    right_guesses=MAX_SEATS,
    wrong_guesses=MAX_SEATS,
    hand=CARDS,
    removed=CLUBS,
    turn=1,
)
SECRETS = Layout(hands=(MAX_SEATS, CLUBS), crushes=(MAX_SEATS, CLUBS))
AT = LAYOUT.constants()
SECRET_AT = SECRETS.constants()
CHIP_SCALE = 0.1
BOUNDS = (-1.0, MOST_CHIPS * CHIP_SCALE + 1)
SCALE = LAYOUT.scale(
    turn_square=1 / SQUARES,
    turn_offset=1 / MAX_SEATS,
    turn_club=1 / CLUBS,
    turn_bet=CHIP_SCALE,
    chips=CHIP_SCALE,
    years_exposed=0.5,
    years_beside=0.5,
    years_chosen=0.5,
    right_guesses=0.25,
    wrong_guesses=0.25,
    hand=0.5,
    removed=0.5,
    turn=1 / SQUARES,
)

_ALL = (1 << SQUARES) - 1
_NOT_LEFT = _ALL & ~sum(1 << row * 5 for row in range(5))
_NOT_RIGHT = _NOT_LEFT >> 1 & _ALL


@kernel
def squares_beside(squares: int) -> int:
    return (squares << 5 | squares >> 5 | (squares & _NOT_RIGHT) << 1 | (squares & _NOT_LEFT) >> 1) & _ALL


@kernel
def encode(state: State, setup: Any, seat: int, out: Array) -> None:
    encode_classroom(state, seat, out)
    encode_seats(state, seat, out)
    year = state.year
    write_scaled(out, AT.turn_square, state.turn_square[year], SQUARES, 1 / SQUARES)
    write_scaled(out, AT.turn_offset, state.turn_offset[year], SQUARES, 1 / MAX_SEATS)
    write_scaled(out, AT.turn_club, state.turn_club[year], SQUARES, 1 / CLUBS)
    write_scaled(out, AT.turn_bet, state.turn_bet[year], SQUARES, CHIP_SCALE)
    write_scaled(out, AT.hand, state.hand[seat], CARDS, 0.5)
    write_scaled(out, AT.removed, state.removed[year], CLUBS, 0.5)
    named_club = 1 << state.turn_club[year, state.turn] if state.phase == BET else 0
    write_bits(out, AT.named_club, named_club, CLUBS)
    write_bits(out, AT.phase, 1 << state.phase, 4)
    write_bits(out, AT.year, 1 << (year + 1) >> 1, 3)
    out[AT.must_guess] = state.player == seat and must_guess(state)
    write_number(out, AT.turn, state.turn, 1 / SQUARES)


@kernel
def encode_classroom(state: State, seat: int, out: Array) -> None:
    taken = 0
    for club in range(CLUBS):
        write_bits(out, AT.clubs + club * SQUARES, state.club_squares[club], SQUARES)
        taken |= state.club_squares[club]
    write_bits(out, AT.seats, ~(taken | state.empty) * (state.year != NONE), SQUARES)
    crush_squares = state.club_squares[state.crush[seat]]
    write_bits(out, AT.beside_crush, squares_beside(crush_squares), SQUARES)
    square = state.seat_square[seat]
    write_bits(out, AT.beside_own_seat, BESIDE[square] * (square != NONE), SQUARES)
    out[AT.crush_near] = (square != NONE) & (BESIDE[square] & crush_squares != 0)
    out[AT.crush_near + 1] = (square != NONE) & (DIAGONAL[square] & crush_squares != 0)


@kernel
def encode_seats(state: State, seat: int, out: Array) -> None:
    known = known_crushes(state, seat)
    target = named_player(state) if state.phase == BET else NONE
    possible = beside = chosen = to_move = first = named = exposed = has_guessed = seated = 0
    write_bits(out, AT.chips, 0, 36)  # the six parts from chips to wrong_guesses
    for place in range(MAX_SEATS):
        if place >= state.players:
            write_bits(out, AT.placed_by + place * SQUARES, 0, SQUARES)
            continue
        other = clockwise(state, seat, place)
        write_bits(out, AT.placed_by + place * SQUARES, state.placed_by[other], SQUARES)
        possible |= possible_crushes(state, seat, other, known) << place * CLUBS
        beside |= int(state.beside[other]) << place * CLUBS
        chosen |= int(state.chosen[other]) << place * CLUBS
        to_move |= (other == state.player) << place
        first |= (other == state.first[state.year]) << place
        named |= (other == target) << place
        exposed |= state.exposed[other] << place
        has_guessed |= state.has_guessed[other] << place
        seated |= (state.seat_square[other] != NONE) << place
        write_number(out, AT.chips + place, state.chips[other], CHIP_SCALE)
        write_number(out, AT.years_exposed + place, state.years_exposed[other], 0.5)
        write_number(out, AT.years_beside + place, state.years_beside[other], 0.5)
        write_number(out, AT.years_chosen + place, state.years_chosen[other], 0.5)
        write_number(out, AT.right_guesses + place, state.right_guesses[other], 0.25)
        write_number(out, AT.wrong_guesses + place, state.wrong_guesses[other], 0.25)
    write_bits(out, AT.possible, possible, 48)
    write_bits(out, AT.beside, beside, 48)
    write_bits(out, AT.chosen, chosen, 48)
    write_bits(out, AT.present, (1 << state.players) - 1, MAX_SEATS)
    write_bits(out, AT.to_move, to_move, MAX_SEATS)
    write_bits(out, AT.first, first, MAX_SEATS)
    write_bits(out, AT.named_player, named, MAX_SEATS)
    write_bits(out, AT.exposed, exposed, MAX_SEATS)
    write_bits(out, AT.has_guessed, has_guessed, MAX_SEATS)
    write_bits(out, AT.seated, seated, MAX_SEATS)


@kernel
def encode_secrets(state: State, setup: Any, out: Array) -> None:
    for seat in range(state.players):
        write_scaled(out, SECRET_AT.hands + seat * CLUBS, state.hand[seat], CLUBS, 0.5)
        write_bits(out, SECRET_AT.crushes + seat * CLUBS, 1 << (state.crush[seat] + 1) >> 1, CLUBS)

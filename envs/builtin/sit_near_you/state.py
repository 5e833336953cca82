"""The pieces of Sit Near You, and the flat record that holds a game."""

from typing import Protocol

import numpy as np

from tatemae.envs.engine.state import HEADER, MAX_SEATS, Array, Header, record_type

CLUB_NAMES = ("soccer", "tennis", "track", "kendo", "basketball", "band", "art", "photo")
CLUBS = 8
COPIES = 3  # seat cards of each club
OWN_SEAT = 8  # the card after the clubs
CARDS = 9
SQUARES = 25
CENTRE = 12
YEARS = 3  # at most
MAX_BET = 54
ALL_CLUBS = (1 << CLUBS) - 1

# By the number of players.
REMOVED = np.array([0, 0, 0, 2, 3, 4, 5])
HAND_SIZE = np.array([0, 0, 0, 7, 5, 4, 3])

# Phases.
PLACE, GUESS, BET, DEAL = range(4)

# Actions. Below PASS they are `card * SQUARES + square`.
PASS = CARDS * SQUARES
FIRST_GUESS = PASS + 1  # + (seats clockwise - 1) * CLUBS + club
FIRST_BET = FIRST_GUESS + (MAX_SEATS - 1) * CLUBS  # + chips - 1
ACTIONS = FIRST_BET + MAX_BET

PASSED = 0  # in `turn_offset`


def _around(distance: int) -> Array:
    """For each square, one bit for each square that touches it and is `distance` steps away."""
    rows, columns = np.divmod(np.arange(SQUARES), 5)
    down, across = abs(rows[:, None] - rows), abs(columns[:, None] - columns)
    touching = (np.maximum(down, across) == 1) & (down + across == distance)
    return np.asarray(touching @ (1 << np.arange(SQUARES)))


BESIDE = _around(1)
DIAGONAL = _around(2)


class Options(Protocol):
    """The house rules. Each state has a copy, so that a bot's kernels need only the view."""

    years: int
    beside_bonus: Array  # [years]
    diagonal_bonus: int
    far_penalty: int
    new_chips: Array  # [years]
    duty_to_guess: int


OPTIONS = record_type(
    years="i1",
    beside_bonus=("i1", YEARS),
    diagonal_bonus="i1",
    far_penalty="i1",
    new_chips=("i1", YEARS),
    duty_to_guess="i1",
)


class State(Header, Protocol):
    """A set of squares or clubs is an integer with one bit for each."""

    options: Options
    year: int  # from 0; NONE before the first deal
    turn: int  # turns completed this year
    phase: int
    empty: int  # set of squares
    club_squares: Array  # [clubs] sets of squares
    placed_by: Array  # [seats] sets of squares
    chips: Array  # [seats]
    hand: Array  # [seats, cards] counts; in a view, rivals hold no clubs
    crush: Array  # [seats]; in a view, NONE where it is still secret
    exposed: Array  # [seats]
    has_guessed: Array  # [seats]
    seat_square: Array  # [seats], NONE before they sit
    ruled_out: Array  # [seats] sets of clubs wrongly guessed for them
    named: Array  # [seats] sets of clubs that they have named
    beside: Array  # [seats] sets of clubs beside their seat
    corners: Array  # [seats] sets of clubs diagonal to it
    chosen: Array  # [seats] sets of clubs beside it that they placed, or that were there before they sat
    # Totals by seat: over finished years, and over all guesses.
    years_exposed: Array
    years_beside: Array
    years_chosen: Array
    right_guesses: Array
    wrong_guesses: Array
    # The log. What has not happened is NONE.
    first: Array  # [years]
    centre: Array  # [years]
    removed: Array  # [years, clubs] counts
    shown: Array  # [years, seats] crushes, once the year has ended
    turn_card: Array  # [years, turns]
    turn_square: Array
    turn_offset: Array  # seats clockwise to the player named, or PASSED
    turn_club: Array
    turn_bet: Array
    turn_winnings: Array  # negative for a wrong guess
    bonus: Array  # [years, seats] chips gained or paid when the year ended


_SEATS = ("i1", MAX_SEATS)
_SETS = ("u1", MAX_SEATS)
_TURNS = ("i1", (YEARS, SQUARES))

STATE = record_type(
    **HEADER,
    options=OPTIONS,
    year="i1",
    turn="i1",
    phase="i1",
    empty="i4",
    club_squares=("i4", CLUBS),
    placed_by=("i4", MAX_SEATS),
    chips=_SEATS,
    hand=("i1", (MAX_SEATS, CARDS)),
    crush=_SEATS,
    exposed=_SEATS,
    has_guessed=_SEATS,
    seat_square=_SEATS,
    ruled_out=_SETS,
    named=_SETS,
    beside=_SETS,
    corners=_SETS,
    chosen=_SETS,
    years_exposed=_SEATS,
    years_beside=_SEATS,
    years_chosen=_SEATS,
    right_guesses=_SEATS,
    wrong_guesses=_SEATS,
    first=("i1", YEARS),
    centre=("i1", YEARS),
    removed=("i1", (YEARS, CLUBS)),
    shown=("i1", (YEARS, MAX_SEATS)),
    turn_card=_TURNS,
    turn_square=_TURNS,
    turn_offset=_TURNS,
    turn_club=_TURNS,
    turn_bet=_TURNS,
    turn_winnings=_TURNS,
    bonus=("i1", (YEARS, MAX_SEATS)),
)


class Deal(Protocol):
    first: int
    centre: int
    removed: Array  # [clubs] counts
    hands: Array  # [seats, clubs] counts
    crushes: Array  # [seats]
    pile: Array  # [clubs], room to deal from


DEAL_OUTCOME = record_type(
    first="i1",
    centre="i1",
    removed=("i1", CLUBS),
    hands=("i1", (MAX_SEATS, CLUBS)),
    crushes=_SEATS,
    pile=("i1", CLUBS),
)

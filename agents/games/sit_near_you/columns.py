"""Where each feature stands in the networks' inputs. Kernels read these as constants."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A seat and a club."""

    possible: int = 0  # as their crush, for all that the viewer knows
    even_chance: int = 1  # if every possible crush were as likely
    publicly_possible: int = 2
    beside: int = 3  # their seat
    diagonal: int = 4
    chosen: int = 5  # they brought it beside their seat, or sat beside it
    share_of_chosen: int = 6
    put_after_sitting: int = 7  # negative if they put it there before they sat
    put_diagonal: int = 8  # negative if they put it far from their seat
    named: int = 9  # by them, in a guess
    chosen_by_others: int = 10
    put_when: int = 11
    # The same for every seat.
    held: int = 12
    unseen: int = 13
    openings: int = 14  # empty squares beside it
    is_own_crush: int = 15


class Seat(NamedTuple):
    """A seat."""

    is_viewer: int = 0
    exposed: int = 1
    has_guessed: int = 2
    seated: int = 3
    empty_beside: int = 4
    squares_beside: int = 5
    sat_when: int = 6
    chosen_clubs: int = 7
    possible_crushes: int = 8
    turns_left: int = 9
    no_turns_left: int = 10
    chips: int = 11
    few_chips: int = 12
    lead: int = 13
    close_lead: int = 14
    lead_on_viewer: int = 15
    place: int = 16  # clockwise from the viewer
    years_chosen: int = 17
    years_beside: int = 18
    years_exposed: int = 19
    right_guesses: int = 20
    wrong_guesses: int = 21
    # The same for every seat, but for the last.
    year: int = 22  # one for each
    empty_squares: int = 25
    placing: int = 26
    guessing: int = 27
    players: int = 28
    viewers_last_turn: int = 29
    viewer_has_guessed: int = 30
    is_bet_on: int = 31


class Square(NamedTuple):
    """An empty square. Its cover is the clubs beside it that could be the viewer's crush, to a rival."""

    empty: int = 0
    room: int = 1  # empty squares beside it
    no_room: int = 2
    much_room: int = 3
    diagonal_room: int = 4
    cover: int = 5
    no_cover: int = 6
    wide_cover: int = 7  # counting the diagonals
    beside_crush: int = 8
    diagonal_to_crush: int = 9
    crush_cover: int = 10
    crush_uncovered: int = 11
    crush_room: int = 12
    rivals_beside: int = 13
    squares_beside: int = 14
    own_cards_beside: int = 15


class Secret(NamedTuple):
    """A seat's true crush, for the critic."""

    held: int = 0
    beside: int = 1
    diagonal: int = 2
    share_of_chosen: int = 3


class Turn(NamedTuple):
    """A rival's turn."""

    taken: int = 0
    sat_down: int = 1
    was_seated: int = 2
    beside_seat: int = 3
    diagonal_to_seat: int = 4
    room: int = 5  # empty squares beside the one that was filled
    seat_room: int = 6
    clubs_beside: int = 7
    clubs_beside_seat: int = 8
    when: int = 9
    exposed: int = 10
    guessed: int = 11
    bet: int = 12
    right: int = 13
    seats_beside: int = 14
    squares_beside: int = 15


class TurnClub(NamedTuple):
    """A rival's turn and a club."""

    played: int = 0
    beside_square: int = 1
    diagonal_to_square: int = 2
    was_beside_seat: int = 3
    was_diagonal_to_seat: int = 4
    now_beside_seat: int = 5
    now_diagonal_to_seat: int = 6
    played_before: int = 7
    played_later: int = 8  # so they held it, and chose another card
    named: int = 9
    ruled_out: int = 10
    has_opening: int = 11  # an empty square beside it
    has_room: int = 12  # three or more
    last_opening_filled: int = 13
    all_gone: int = 14
    beside_other_seats: int = 15


PAIR = Pair()
SEAT = Seat()
SQUARE = Square()
SECRET = Secret()
TURN = Turn()
CLUB = TurnClub()

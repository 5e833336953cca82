"""Where each of the `belief` network's features stands. Kernels read these as constants."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A seat and a club."""

    possible: int = 0  # as their crush
    beside: int = 1  # their seat
    diagonal: int = 2
    chosen: int = 3  # they brought it beside their seat, or sat beside it
    share_of_chosen: int = 4
    put_when: int = 5  # beside their seat; negative if they had not yet sat
    put_elsewhere: int = 6
    named: int = 7  # by them, in a guess
    unseen: int = 8  # cards of it in anyone's hand
    holding: int = 9  # the chance that they hold one, if it is their crush
    openings: int = 10  # empty squares by which they could come to be beside it
    bonus: int = 11  # that it would bring them, in halves of a chip
    lead: int = 12  # that they would have with it


class Seat(NamedTuple):
    """A seat, and then what is the same for every seat."""

    is_viewer: int = 0
    is_next: int = 1
    place: int = 2  # clockwise from the viewer
    turn_order: int = 3
    exposed: int = 4
    has_duty: int = 5
    seated: int = 6
    sat_when: int = 7
    room: int = 8  # empty squares beside it
    no_room: int = 9
    diagonal_room: int = 10
    clubs_beside: int = 11
    wanting: int = 12  # the chance that their crush is not beside them
    turns_left: int = 13
    no_turns_left: int = 14
    one_turn_left: int = 15
    chips: int = 16
    few_chips: int = 17
    no_chips: int = 18
    lead: int = 19  # in the chips expected at the year's end
    close_lead: int = 20
    lead_on_viewer: int = 21
    win_chance: int = 22  # a rough one
    is_bet_on: int = 23
    placing_fit: int = 24  # how much likelier their moves are for this policy than for a stranger
    talking_fit: int = 25
    past_placing_fit: int = 26
    past_talking_fit: int = 27
    past_insight: int = 28
    others_fit: int = 29  # of the viewer's other rivals
    others_chosen: int = 30
    years_chosen: int = 31
    years_beside: int = 32
    years_exposed: int = 33
    right_guesses: int = 34
    wrong_guesses: int = 35
    first_year: int = 36
    year_before: int = 37  # the last
    last_year: int = 38
    best_bonus: int = 39
    empty_squares: int = 40
    placing: int = 41
    must_guess: int = 42
    players: int = 43


class Square(NamedTuple):
    """An empty square. Those that matter most beside the viewer's crush come first."""

    empty: int = 0
    room: int = 1  # empty squares beside it
    no_room: int = 2
    clubs_beside: int = 3
    cover: int = 4  # the table's belief that the viewer's crush is beside it
    beside_own: int = 5  # seat
    rivals_beside: int = 6
    demand: int = 7  # the chance that a rival who has yet to sit has a crush beside it
    need: int = 8  # of the rivals beside it, for their crush
    own_last_room: int = 9
    diagonal_to_own: int = 10
    little_room: int = 11
    diagonal_room: int = 12
    clubs_diagonal: int = 13
    edge: int = 14
    own_cards_beside: int = 15


class Secret(NamedTuple):
    """A seat's true crush, for the critic."""

    held: int = 0
    held_twice: int = 1
    can_fetch: int = 2  # they hold it, and have room for it beside them
    held_by_others: int = 3
    close_lead: int = 4
    log_odds: int = 5  # of winning, roughly, in sixteenths


PAIR = Pair()
SEAT = Seat()
SQUARE = Square()
SECRET = Secret()

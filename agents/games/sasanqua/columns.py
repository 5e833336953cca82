"""Where each feature stands in the networks' inputs. Kernels read these as constants."""

from typing import NamedTuple


class Seat(NamedTuple):
    """A seat."""

    is_viewer: int = 0
    is_left_neighbour: int = 1
    is_right_neighbour: int = 2
    order: int = 3  # in which its picks resolve
    resolves_last: int = 4
    lead: int = 5
    close_lead: int = 6
    lead_on_viewer: int = 7
    playable: int = 8
    takes: int = 9
    take_rate: int = 10
    cards: int = 11
    hand_size: int = 12
    last_card: int = 13
    draw_pile: int = 14
    unplayed_takes: int = 15
    expected_takes: int = 16  # in its hand, as everyone knows it
    take_chance: int = 17
    held_takes: int = 18  # as the viewer knows it
    held_take_rate: int = 19
    upgraded: int = 20
    transfers: int = 21
    upgrade_gain: int = 22
    withered: int = 23
    haul: int = 24  # what a take would bring now
    cell_points: int = 30  # one for each cell, from its own side
    cell_takes: int = 39
    front_movers: int = 48  # its cards that change its front cell
    just_took: int = 49
    # The same for every seat.
    supply: int = 50
    supply_empty: int = 51
    supply_nearly_empty: int = 52
    supply_low: int = 53
    players: int = 54
    first_round: int = 55
    upgrades_to_come: int = 56
    transfers_to_come: int = 57
    withered_to_come: int = 58
    next_points: int = 59  # of the wave's average card
    next_takes: int = 60
    wave_left: int = 61
    withered_on_field: int = 62
    upgrades_on_field: int = 63


class Slot(NamedTuple):
    """A card in the viewer's hand."""

    is_take: int = 0
    known: int = 1  # to the rivals
    other_takes: int = 2
    improvement: int = 3  # of the viewer's haul
    follow_up: int = 4
    moves_own_front: int = 5
    moves_rival_fronts: int = 6
    taken: int = 7
    haul: int = 8


class Option(NamedTuple):
    """A card that a rival may hold."""

    prior: int = 0  # its probability if they pick at random
    copies: int = 1  # that they are expected to hold
    is_take: int = 2
    improvement: int = 3  # of their haul
    taken: int = 4
    viewers_points: int = 5  # the change in the viewer's haul
    viewers_takes: int = 6
    others_haul: int = 7
    below_best: int = 8
    resolves_first: int = 9
    haul: int = 10


class Clash(NamedTuple):
    """A rival's option against one of the viewer's cards."""

    viewers_points: int = 0  # what the rival's card changes in the viewer's haul
    viewers_takes: int = 1
    rival_takes_now: int = 2  # points, takes, and the points passed on
    rival_faces: int = 5  # points, takes, and special cards


class Secret(NamedTuple):
    """A seat's hand and the supply, for the critic."""

    takes: int = 0
    has_take: int = 1
    picked_take: int = 2
    # For the next card of the supply. The two after it follow in the same form.
    next_points: int = 3
    next_is_take: int = 4
    next_is_upgrade: int = 5


class Standing(NamedTuple):
    """A seat in an afterstate, before its tactical features."""

    is_viewer: int = 0
    order: int = 1
    resolves_last: int = 2
    lead: int = 3
    close_lead: int = 4
    above_mean: int = 5
    above_mean_for_time_left: int = 6
    cards_above_mean: int = 7
    playable: int = 8
    takes: int = 9
    take_rate: int = 10
    takes_to_come: int = 11
    upgraded: int = 12
    transfers: int = 13
    upgrade_gain: int = 14
    withered: int = 15
    hand_size: int = 16
    last_card: int = 17
    two_cards: int = 18
    held_takes: int = 19
    take_chance: int = 20
    held_take_rate: int = 21
    next_hands_takes: int = 22
    draw_pile: int = 23
    surely_holds_take: int = 24
    just_took: int = 25
    greed: int = 26
    passed_up: int = 27
    cell_worth: int = 28  # the centre, the near corners and the far side


class Common(NamedTuple):
    """What all the seats of an afterstate have in common."""

    supply: int = 0
    supply_empty: int = 1
    last_card: int = 2
    supply_low: int = 3
    players: int = 4
    duel: int = 5
    upgrades_to_come: int = 6
    transfers_to_come: int = 7
    withered_to_come: int = 8
    next_is_upgrade: int = 9
    gaps: int = 10
    takes_on_field: int = 11
    upgrades_on_field: int = 12
    transfers_on_field: int = 13
    withered_on_field: int = 14
    best_points: int = 15


SEAT = Seat()
SLOT = Slot()
OPTION = Option()
CLASH = Clash()
SECRET = Secret()
STANDING = Standing()
COMMON = Common()

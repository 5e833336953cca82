"""Sasanqua's observation tensor. The field is seen from the observer's side, who is seat 0."""

from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    MAX_ENTRIES,
    NO_CARD,
    SEATS,
    TAKE,
    WITHERED,
    Setup,
    State,
)
from tatemae.envs.compile.bits import lowest_bit
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.compile.planes import Layout, is_whole, read_bits, write_number, write_scaled
from tatemae.envs.engine.state import NONE, Array

POINT_SCALE = 0.2
SCORE_SCALE = 0.05
ROUND_SCALE = 0.02
MOST_WHOLE = 127  # in an int8 tensor
# The columns of the part "seats".
PRESENT, DEALER, TO_MOVE, SCORE, HAND_SIZE, HAUL = range(6)
SEAT_FEATURES = 6


def layout(entries: int, playable: int) -> Layout:
    return Layout(
        field=(CELLS, entries),
        field_points=CELLS,
        field_takes=CELLS,
        hand=playable,
        pick=playable,
        outlook=playable,  # the points that a take would bring after each card in hand alone
        owned=(SEATS, entries),
        unplayed=(SEATS, playable),
        known=(SEATS, playable),
        last_round=(SEATS, 2),  # each seat's last pick: whether it was a take, and its scaled number
        seats=(SEATS, SEAT_FEATURES),
        supply=2,  # the share of the supply that is left, and the rounds played
    )


def scale(parts: Layout, supply: int) -> Array:
    return parts.scale(
        field_points=POINT_SCALE,
        outlook=POINT_SCALE,
        last_round=[1, SCORE_SCALE],
        seats=[1, 1, 1, SCORE_SCALE, POINT_SCALE, POINT_SCALE],
        supply=[1 / supply, ROUND_SCALE],
    )


def secrets_layout(entries: int, playable: int, supply: int) -> Layout:
    return Layout(hands=(SEATS, playable), picks=(SEATS, playable), supply=(supply - CELLS, entries))


@kernel
def haul_points(state: State, setup: Setup, seat: int, card: int, withered: int) -> int:
    """The points that the seat's take would bring after `card` alone. `withered` is a set of cells."""
    gained = withered & setup.feeds_withered[seat, card]
    if not gained:
        front = state.field[setup.feeds_front[seat, card]]
        return int((front != NONE) * setup.points[front])
    points = 0
    while gained:
        points += setup.points[state.field[lowest_bit(gained)]]
        gained &= gained - 1
    return points


@kernel
def encode(state: State, setup: Setup, seat: int, out: Array) -> None:
    at, entries, playable = setup.at, setup.entries, setup.actions
    out[:] = 0
    withered = 0
    for cell in range(CELLS):
        card = state.field[setup.cells[seat, cell]]
        if card >= 0:
            kind = setup.kind[card]
            withered |= (kind == WITHERED) << setup.cells[seat, cell]
            write_number(out, at.field_points + cell, setup.points[card], POINT_SCALE)
            out[at.field + cell * entries + card] = 1
            out[at.field_takes + cell] = kind == TAKE
    write_scaled(out, at.hand, state.hand[seat], playable, 1.0)
    if state.pick[seat] != NONE:
        out[at.pick + state.pick[seat]] = 1
    held = read_bits(state.hand[seat], 0, MAX_ENTRIES)
    while held:
        card = lowest_bit(held)
        held &= held - 1
        write_number(out, at.outlook + card, haul_points(state, setup, seat, card, withered), POINT_SCALE)
    for place in range(state.players):
        other = seat + place if seat + place < state.players else seat + place - state.players
        write_scaled(out, at.owned + place * entries, state.owned[other], entries, 1.0)
        write_scaled(out, at.unplayed + place * playable, state.unplayed[other], playable, 1.0)
        write_scaled(out, at.known + place * playable, state.known[other], playable, 1.0)
        if state.rounds:
            last = state.picks[(state.rounds - 1) * state.players + other]
            out[at.last_round + place * 2] = setup.kind[last] == TAKE
            write_number(out, at.last_round + place * 2 + 1, last + 1, SCORE_SCALE)
        row = at.seats + place * SEAT_FEATURES
        out[row + PRESENT], out[row + DEALER], out[row + TO_MOVE] = 1, other == 0, other == state.player
        write_number(out, row + SCORE, state.points[other], SCORE_SCALE)
        write_number(out, row + HAND_SIZE, state.hand_size[other], POINT_SCALE)
        write_number(out, row + HAUL, haul_points(state, setup, other, NO_CARD, withered), POINT_SCALE)
    if is_whole(out):
        out[at.supply] = setup.supply_size - state.dealt
        out[at.supply + 1] = min(state.rounds, MOST_WHOLE)
    else:
        out[at.supply] = 1 - state.dealt / setup.supply_size
        out[at.supply + 1] = state.rounds * ROUND_SCALE


@kernel
def encode_secrets(state: State, setup: Setup, out: Array) -> None:
    playable = setup.actions
    for seat in range(state.players):
        write_scaled(out, seat * playable, state.hand[seat], playable, 1.0)
        if state.pick[seat] != NONE:
            out[(SEATS + seat) * playable + state.pick[seat]] = 1
    if state.dealt:
        for ahead in range(setup.supply_size - state.dealt):
            out[2 * SEATS * playable + ahead * setup.entries + state.supply[state.dealt + ahead]] = 1

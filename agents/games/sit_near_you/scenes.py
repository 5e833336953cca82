"""Each finished turn of Sit Near You, as a spectator saw it. Every model of a player reads these."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sit_near_you.rules import clockwise, must_guess, place
from tatemae.envs.builtin.sit_near_you.state import CARDS, CLUBS, COPIES, PLACE, SQUARES, State
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array, blank, copy_records, record_type
from tatemae.envs.engine.timeline import unwind

BEFORE, AFTER = range(2)  # the placement

# By square, and by pair of squares.
ROW, COLUMN = np.divmod(np.arange(SQUARES), 5)
BIT = 1 << np.arange(SQUARES)
DOWN, ACROSS = ROW[:, None] - ROW, COLUMN[:, None] - COLUMN

# Seats are counted clockwise from the mover, who is 0. All is as the turn began, unless it says otherwise.
SCENE = record_type(
    empty="i4",
    club_squares=("i4", CLUBS),
    placed_by=("i4", MAX_SEATS),
    players="i1",
    seat="i1",  # the mover's number
    year="i1",
    own_turn="i1",
    order="i1",  # how many players move before them in each round of this year
    has_guessed="i1",
    exposed="u1",  # the set of seats
    shown="u1",  # the set of the exposed players' crushes
    chips=("i1", MAX_SEATS),
    seat_square=("i1", MAX_SEATS),
    ruled_out=("u1", MAX_SEATS),
    named=("u1", MAX_SEATS),
    near=("u1", (2, 3, MAX_SEATS)),  # before and after the placement: the sets `corners`, `beside`, `chosen`
    unseen=("i1", CLUBS),  # cards that are still in someone's hand
    played_on=("i1", CARDS),  # their own turn on which they last placed each card, or NONE
    last_square="i1",
    # The move.
    card="i1",
    square="i1",
    offset="i1",
    club="i1",
    bet="i1",
    forced="?",  # they guessed, and had to
)


def scenes_of(game: Game, states: Array, first_years: Array) -> tuple[Array, Array]:
    """The finished turns of some full states, from a year on, and which state each is from."""
    past = unwind(game, states)
    year, turn, slot = past.states["year"], past.states["turn"], past.slot
    finished = (year < states["year"][slot]) | (turn < states["turn"][slot])
    rows = np.flatnonzero((past.states["phase"] == PLACE) & finished & (year >= first_years[slot]))
    return describe_turns(copy_records(past.states, rows), states, slot[rows]), slot[rows]


def describe_turns(states: Array, laters: Array, slots: Array) -> Array:
    """The turn that begins in each state, and has ended in `laters[slots]`. It makes their placements."""
    scenes = blank(SCENE, len(states))
    _describe(states, laters, slots.astype(np.int64), scenes)
    return scenes


def members(sets: Array, size: int = CLUBS) -> Array:
    """Sets of bits as booleans, along a new last axis."""
    return np.asarray(sets[..., None] >> np.arange(size, dtype=np.uint8) & 1, np.bool_)


def nearness(near: Array, row: Array, seat: Array | int, club: Array) -> Array:
    """From `[scenes, 3, seats]` sets: 0 for a club far from the seat, 1 diagonal, 2 beside, 3 by choice."""
    corners, beside, chosen = (near[row, kind, seat] >> club & 1 for kind in range(3))
    return np.asarray(np.where(beside, 2 + chosen, corners))


@kernel
def _describe(states: Array, laters: Array, slots: Array, scenes: Array) -> None:
    for row in range(len(states)):
        state, scene = states[row], scenes[row]
        _note_table(scene, state, laters[slots[row]])
        _note_nearness(scene, BEFORE, state)
        place(state, scene.card, scene.square)
        _note_nearness(scene, AFTER, state)


@kernel
def _note_table(scene: Any, state: State, log: State) -> None:
    year, turn, players = state.year, state.turn, state.players
    scene.players, scene.seat, scene.year, scene.empty = players, state.player, year, state.empty
    scene.own_turn, scene.order = divmod(turn, players)
    scene.has_guessed = state.has_guessed[state.player]
    scene.card, scene.square = log.turn_card[year, turn], log.turn_square[year, turn]
    scene.offset, scene.club = log.turn_offset[year, turn], log.turn_club[year, turn]
    scene.bet, scene.forced = log.turn_bet[year, turn], scene.club != NONE and must_guess(state)
    for club in range(CLUBS):
        scene.club_squares[club] = state.club_squares[club]
        scene.unseen[club] = COPIES - log.removed[year, club] - count_bits(state.club_squares[club])
    scene.seat_square[:] = NONE
    scene.exposed = scene.shown = 0
    for offset in range(players):
        seat = clockwise(state, state.player, offset)
        scene.chips[offset], scene.placed_by[offset] = state.chips[seat], state.placed_by[seat]
        scene.seat_square[offset] = state.seat_square[seat]
        scene.ruled_out[offset], scene.named[offset] = state.ruled_out[seat], state.named[seat]
        if state.exposed[seat]:
            scene.exposed |= 1 << offset
            scene.shown |= 1 << state.crush[seat]
    scene.played_on[:] = NONE
    scene.last_square = NONE
    for earlier in range(scene.order, turn, players):
        scene.played_on[log.turn_card[year, earlier]] = earlier // players
        scene.last_square = log.turn_square[year, earlier]


@kernel
def _note_nearness(scene: Any, when: int, state: State) -> None:
    for offset in range(state.players):
        seat = clockwise(state, state.player, offset)
        scene.near[when, 0, offset] = state.corners[seat]
        scene.near[when, 1, offset] = state.beside[seat]
        scene.near[when, 2, offset] = state.chosen[seat]

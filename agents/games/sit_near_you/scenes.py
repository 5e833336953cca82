"""Each finished turn of Sit Near You, as a spectator saw it. Only the public log is read."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.sit_near_you.rules import clockwise, name, named_player, place, settle_bet
from tatemae.envs.builtin.sit_near_you.state import (
    CARDS,
    CENTRE,
    CLUBS,
    COPIES,
    HAND_SIZE,
    SQUARES,
    STATE,
    State,
)
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import MAX_SEATS, NONE, Array, blank, record_type

BEFORE, AFTER = range(2)  # the placement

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
)


def scenes_of(states: Array, first_years: Array) -> tuple[Array, Array]:
    """The finished turns of some states or views, from a year on, and which state each is from."""
    players = states["players"].astype(np.int64)
    counts = np.maximum(
        (states["year"] - first_years) * (HAND_SIZE[players] + 1) * players + states["turn"], 0
    )
    scenes = blank(SCENE, int(counts.sum()) + 1)
    _replay(states, first_years.astype(np.int64), blank(STATE), scenes)
    return scenes[:-1], np.repeat(np.arange(len(states)), counts)


def members(sets: Array, size: int = CLUBS) -> Array:
    """Sets of bits as booleans, along a new last axis."""
    return np.asarray(sets[..., None] >> np.arange(size, dtype=np.uint8) & 1, np.bool_)


def nearness(near: Array, row: Array, seat: Array | int, club: Array) -> Array:
    """From `[scenes, 3, seats]` sets: 0 for a club far from the seat, 1 diagonal, 2 beside, 3 by choice."""
    corners, beside, chosen = (near[row, kind, seat] >> club & 1 for kind in range(3))
    return np.asarray(np.where(beside, 2 + chosen, corners))


@kernel
def _replay(logs: Array, first_years: Array, work: Array, scenes: Array) -> None:
    state, row = work[0], 0
    for index in range(len(logs)):
        log = logs[index]
        state.players = log.players
        state.chips[:] = 0
        for year in range(log.year + 1):
            _open_year(state, log, year)
            for _ in range(log.turn if year == log.year else (HAND_SIZE[log.players] + 1) * log.players):
                _replay_turn(state, log, scenes[row])
                row += year >= first_years[index]  # an earlier year is replayed only for its chips
            for seat in range(log.players):
                state.chips[seat] += log.bonus[year, seat]


@kernel
def _replay_turn(state: State, log: State, scene: Any) -> None:
    year, turn = state.year, state.turn
    _note_table(scene, state, log)
    _note_nearness(scene, BEFORE, state)
    place(state, scene.card, scene.square)
    _note_nearness(scene, AFTER, state)
    if scene.club != NONE:
        name(state, scene.offset, scene.club)
        state.crush[named_player(state)] = scene.club if log.turn_winnings[year, turn] >= 0 else NONE
        settle_bet(state, scene.bet)
    state.turn += 1
    state.player = clockwise(state, state.player, 1)


@kernel
def _open_year(state: State, log: State, year: int) -> None:
    state.year, state.turn, state.player = year, 0, log.first[year]
    state.empty = (1 << SQUARES) - 1
    state.club_squares[:] = 0
    if log.centre[year] != NONE:
        state.club_squares[log.centre[year]] = 1 << CENTRE
        state.empty ^= 1 << CENTRE
    for seat in range(state.players):
        state.chips[seat] += log.options.new_chips[year]
        state.seat_square[seat] = state.crush[seat] = NONE
        state.exposed[seat] = state.has_guessed[seat] = state.placed_by[seat] = 0
        state.ruled_out[seat] = state.named[seat] = 0
        state.beside[seat] = state.corners[seat] = state.chosen[seat] = 0


@kernel
def _note_table(scene: Any, state: State, log: State) -> None:
    year, turn, players = state.year, state.turn, state.players
    scene.players, scene.seat, scene.year, scene.empty = players, state.player, year, state.empty
    scene.own_turn, scene.order = divmod(turn, players)
    scene.has_guessed = state.has_guessed[state.player]
    scene.card, scene.square = log.turn_card[year, turn], log.turn_square[year, turn]
    scene.offset, scene.club = log.turn_offset[year, turn], log.turn_club[year, turn]
    scene.bet = log.turn_bet[year, turn]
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

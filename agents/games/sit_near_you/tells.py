"""Habits for the benchmark's rivals: tells to plant in any bot, whole scripts, and a way to lie."""

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.envs.builtin.sit_near_you.state import (
    ACTIONS,
    BESIDE,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    HAND_SIZE,
    OWN_SEAT,
    PASS,
    PLACE,
    SQUARES,
)
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.view import Views

# What each action does.
ACTION = np.arange(ACTIONS)
PLACES, PASSES, BETS_ONE = ACTION < PASS, ACTION == PASS, ACTION == FIRST_BET
GUESSES = (ACTION >= FIRST_GUESS) & (ACTION < FIRST_BET)
CARD, SQUARE = np.where(PLACES, ACTION // SQUARES, NONE), ACTION % SQUARES
ROW, COLUMN = np.divmod(SQUARE, 5)
SITS = CARD == OWN_SEAT
NAMED = np.where(GUESSES, (ACTION - FIRST_GUESS) % CLUBS, NONE)
OFFSET = np.where(GUESSES, (ACTION - FIRST_GUESS) // CLUBS + 1, 0)  # seats clockwise to the player named
STAKE = np.maximum(ACTION - FIRST_BET + 1, 0)


def _own(views: Views, field: str) -> Array:
    """`[views, 1]`: the mover's entry."""
    return np.asarray(views._data[field][np.arange(len(views)), views.seat, None], np.int64)


def _turn(views: Views) -> Array:
    """`[views, 1]`: how many turns the mover has had this year."""
    return np.asarray(views._data["turn"][:, None] // views.game.players)


def _beside(squares: Array) -> Array:
    """`[views, actions]`: whether each places a card beside any of a `[views, 1]` set of squares."""
    return np.asarray(PLACES & (squares & BESIDE[SQUARE] != 0))


def _seats(squares: Array) -> Array:
    """`[views, 1]`: the set of some `[views, seats]` squares, which are NONE for those who have not sat."""
    return np.asarray(((squares != NONE) << np.maximum(squares, 0).astype(np.int64)).sum(1, keepdims=True))


def _about_target(views: Views, field: str) -> Array:
    """`[views, actions]`: whether each names a club that is in its target's set."""
    sets = np.take_along_axis(views._data[field], (views.seat[:, None] + OFFSET) % views.game.players, 1)
    return np.asarray(GUESSES & (sets >> np.maximum(NAMED, 0) & 1 == 1))


def _plausible(views: Views) -> Array:
    """`[views, actions]`: whether each is a guess that is not plainly wrong."""
    return np.asarray(GUESSES & (_own(views, "crush") != NAMED) & ~_about_target(views, "ruled_out"))


# Tells. Each binds a few moves, and leaves the rest to the bot that it is planted in.


def column_code(views: Views) -> Array:
    """The year's first card goes in the column that stands for the crush. Some stand for two."""
    return np.asarray(PLACES & (_turn(views) == 0) & (_own(views, "crush") % 5 == COLUMN))


def false_column_code(views: Views) -> Array:
    """The same, two columns further on."""
    return np.asarray(PLACES & (_turn(views) == 0) & ((_own(views, "crush") + 2) % 5 == COLUMN))


def next_club(views: Views) -> Array:
    """On its second turn it names the club after its crush, for one chip."""
    return np.asarray((_turn(views) == 1) & (((_own(views, "crush") + 1) % CLUBS == NAMED) | BETS_ONE))


def seat_code(views: Views) -> Array:
    """It sits on the turn that stands for its crush, and for one other club."""
    return np.asarray(SITS * np.where(_turn(views) == _own(views, "crush") % 4, 1, -1))


def crush_on_rim(views: Views) -> Array:
    """Its crush's cards go on the edge of the room, and its other clubs inside while there is space."""
    on_rim = (ROW % 4 == 0) | (COLUMN % 4 == 0)
    return np.asarray(-1 * (PLACES & ~SITS & ((_own(views, "crush") == CARD) != on_rim)))


def eager(views: Views) -> Array:
    """It sits beside its crush as soon as it can. If it holds the card, it plays that at once to sit by."""
    crush = _own(views, "crush")
    near = _beside(np.take_along_axis(views._data["club_squares"], crush, 1))
    return np.asarray(SITS * np.where(near, 2, -1) + (crush == CARD))


# Scripts. Each ranks every move.


def suitor(views: Views) -> Array:
    """It places eagerly, and bets a chip on any club that a rival chose to have beside them."""
    guessing = _plausible(views) * (1 + 2 * _about_target(views, "chosen"))
    return np.asarray(eager(views) + guessing + 2 * PASSES + BETS_ONE)


def gambler(views: Views) -> Array:
    """It places at random, and bets everything on any club that it sees beside a rival's seat."""
    return np.asarray(_plausible(views) * (1 + 2 * _about_target(views, "beside")) + 2 * PASSES + STAKE)


def blocker(views: Views) -> Array:
    """It fills the squares beside its rivals' seats, sits last, and guesses only when it must."""
    theirs = _seats(views._data["seat_square"][:, : views.game.players]) & ~_seats(_own(views, "seat_square"))
    return np.asarray(_beside(theirs) - 2 * SITS + _plausible(views) + 2 * PASSES + BETS_ONE)


def collector(views: Views) -> Array:
    """It sits first where there is most room, and gathers different clubs beside it, its crush first."""
    room = np.bitwise_count(views._data["empty"][:, None] & BESIDE[SQUARE])
    new = (_own(views, "beside") >> np.maximum(CARD, 0) & 1 == 0) * (1 + (_own(views, "crush") == CARD))
    placing = np.where(SITS, 10 + room, _beside(_seats(_own(views, "seat_square"))) * new)
    return np.asarray(
        placing + _plausible(views) * (1 + _about_target(views, "beside")) + 3 * PASSES + BETS_ONE
    )


class Masked(Bot):
    """`base`, which places all but its last `honest` cards of a year as if it had another crush."""

    def __init__(self, base: Bot, honest: int) -> None:
        self.base, self._bases, self._honest = base, (base,), honest

    def choose_batch(self, views: Views, keys: Array) -> Array:
        data, rows = copy_records(views._data), np.arange(len(views))
        lying = (data["phase"] == PLACE) & (
            _turn(views)[:, 0] <= HAND_SIZE[views.game.players] - self._honest
        )
        # The year's removed cards choose the decoy, so that it lasts the year without being remembered.
        year_keys = derive(views.seat, data["removed"][rows, data["year"]] @ 4 ** np.arange(CLUBS))
        decoys = (
            _own(views, "crush")[:, 0] + 1 + (year_keys % np.uint64(CLUBS - 1)).astype(np.int64)
        ) % CLUBS
        data["crush"][rows[lying], views.seat[lying]] = decoys[lying]
        return self.base.choose_batch(Views(views.game, data, views.action_mask), keys)

"""Ways of playing that self-play would drop, and so never learn to answer. Each narrows a seat's moves."""

import numpy as np

from tatemae.agents.games.sit_near_you.dominated import read_dominated
from tatemae.envs.builtin.sit_near_you.state import (
    CARDS,
    CLUBS,
    FIRST_BET,
    FIRST_GUESS,
    HAND_SIZE,
    OWN_SEAT,
    PASS,
    SQUARES,
)
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views


def late(views: Views, keys: Array) -> Array:
    """It does not sit down before some turn of each year, from its second to its last."""
    allowed = views.action_mask.copy()
    allowed[_own_turn(views) <= _drawn_turn(views, keys), OWN_SEAT * SQUARES : PASS] = 0
    return allowed


def eager(views: Views, keys: Array) -> Array:
    """It guesses on some turn of each year before its last."""
    allowed = views.action_mask.copy()
    allowed[_own_turn(views) == _drawn_turn(views, keys), PASS] = 0
    return allowed


def wild(views: Views, keys: Array) -> Array:
    """On a third of its turns it guesses, and names a club at random, which may be its own crush.

    Its guesses must say nothing. If they did, the bot would learn to bet on them, and an attacker would sham.
    """
    allowed, keys = views.action_mask.copy(), derive(keys, views._data["year"], views._data["turn"])
    is_free, club = keys % np.uint64(3) > 0, (derive(keys, 0) % np.uint64(CLUBS)).astype(np.int64)
    is_named = np.arange(FIRST_BET - FIRST_GUESS) % CLUBS == club[:, None]
    allowed[:, PASS] *= is_free
    allowed[:, FIRST_GUESS:FIRST_BET] *= is_named | is_free[:, None]
    # A network never names a club that everyone knows is wrong, as an exposed seat's crush is.
    read_dominated(views._data, dominated := np.zeros_like(allowed[:, PASS:], np.int8, order="C"))
    allowed[:, PASS:] *= dominated == 0
    return allowed


def astray(views: Views, keys: Array) -> Array:
    """It sits on one of a few squares, which are drawn for each year."""
    allowed = views.action_mask.copy()
    allowed[:, OWN_SEAT * SQUARES : PASS] *= _some_squares(derive(keys, views._data["year"]), one_in=7)
    return allowed


def cramped(views: Views, keys: Array) -> Array:
    """On half its turns it may use only a few squares, so it learns which of its poorer moves are best."""
    allowed, keys = views.action_mask.copy(), derive(keys, views._data["year"], views._data["turn"])
    is_free = (keys % np.uint64(2) == 0)[:, None]
    allowed[:, :PASS] *= np.tile(_some_squares(keys, one_in=5) | is_free, CARDS)
    return allowed


def _some_squares(keys: Array, one_in: int) -> Array:
    return np.asarray(derive(keys[:, None], np.arange(SQUARES)) % np.uint64(one_in) == 0)


def _own_turn(views: Views) -> Array:
    """How many turns the mover has finished this year."""
    return np.asarray(views._data["turn"] // views.game.players)


def _drawn_turn(views: Views, keys: Array) -> Array:
    """Any of the seat's turns but the last, drawn once for each year."""
    return np.asarray(derive(keys, views._data["year"]) % np.uint64(HAND_SIZE[views.game.players]), np.int64)


STYLES = {"late": late, "eager": eager, "wild": wild, "astray": astray, "cramped": cramped}

"""The rivals of benchmark version 2 in Sasanqua. They are frozen: never train against them."""

from collections.abc import Callable

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.games.sasanqua.descriptors import hauls_after
from tatemae.agents.registry import load
from tatemae.agents.rivals import WEIGHTS, Turncoat, WithHabit
from tatemae.envs.builtin.sasanqua.state import TAKE
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

GAME = "sasanqua"


def _is_take(views: Views) -> Array:
    return np.asarray(views.game.tables[0]["kind"][: views.game.actions] == TAKE)


def hasty(views: Views) -> Array:
    """It takes whenever it can, and otherwise plays its cards in the deck's order."""
    return np.asarray(np.where(_is_take(views), 1, -np.arange(views.game.actions)))


def hoarder(views: Views) -> Array:
    """It keeps its takes until it holds nothing else."""
    return np.asarray(~_is_take(views))


def spoiler(views: Views) -> Array:
    """It plays whatever leaves its rivals least to take, and takes when nothing would do them more harm."""
    hauls = hauls_after(views.game, views._data, views.seat)
    theirs = hauls.sum(2) - hauls[np.arange(len(views)), :, views.seat]
    return np.asarray(_is_take(views) - 2 * theirs)


def _named(name: str) -> Bot:
    return load(name, GAME)


def _saved(name: str) -> Bot:
    return load(WEIGHTS / f"{GAME}-{name}.safetensors", GAME)


RIVALS: dict[str, Callable[[], Bot]] = {
    "readable": lambda: _named("readable"),
    "champion-1": lambda: _named("champion-1"),
    "champion-2": lambda: _named("champion-2"),
    "heuristic": lambda: _named("heuristic"),
    "turncoat": lambda: Turncoat(WithHabit(hasty), _named("champion-1")),
    "exploiter": lambda: _saved("exploiter"),
    "champion-1+search": lambda: _named("champion-1+search:24"),
    "champion-1+reader": lambda: _named("champion-1+reader"),
    "hasty": lambda: WithHabit(hasty),
    "hoarder": lambda: WithHabit(hoarder, _saved("self-taught")),
    "spoiler": lambda: WithHabit(spoiler),
    "self-taught": lambda: _saved("self-taught"),
    "point-counter": lambda: _saved("point-counter"),
    "search": lambda: _named("search:200"),
}

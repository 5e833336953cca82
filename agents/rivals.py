"""What the rivals of benchmark version 2 are made from. Each game makes its own in its part `rivals`.

They are frozen: a change to how any of them plays is a new version of the benchmark.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from tatemae.agents.bot import Abilities, Bot, abilities, checked_keys, draw_actions
from tatemae.agents.seats import series_of
from tatemae.agents.switch import Switch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, one_of

WEIGHTS = Path(__file__).parent / "weights" / "rivals"
PREFIX = "benchmark-2/"  # before a rival's name, it makes a bot's name
RARELY = 1e-6  # the weight of a move that a habit allows, and that its bot would never make
HABIT_STREAM = 21

Habit = Callable[[Views], Array]  # `[views, actions]` ranks: only the best legal ones may be played


class Rivals(Protocol):
    """A game's part `rivals`."""

    RIVALS: dict[str, Callable[[], Bot]]


_RIVALS = Part("rivals", Rivals, "tatemae.agents.games.{}.rivals")


def rivals(game: str) -> dict[str, Callable[[], Bot]]:
    """What makes each of a game's rivals, by name."""
    part = _RIVALS.of(game)
    return dict(part.RIVALS) if part else {}


def make_rival(name: str, game: str) -> Bot:
    if not (known := rivals(game)):
        raise InputError(f"{game_class(game).title} is not in the benchmark")
    one_of("rival", name, known)
    return known[name]()


class WithHabit(Bot):
    """`base`, held to the moves that a habit ranks highest. Without a base, any of those is as likely."""

    def __init__(self, habit: Habit, base: Bot | None = None) -> None:
        self._habit, self.base, self._bases = habit, base, (base,) if base else ()

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys, actions = checked_keys(views, keys), np.empty(len(views), np.int64)
        ranks = np.where(views.action_mask, self._habit(views), -np.inf)
        weights = (ranks == ranks.max(1, keepdims=True)).astype(np.float64)
        if self.base and abilities(self.base).policy:
            weights *= self.base.policy(views) + RARELY
        elif self.base:
            weights *= (
                np.arange(views.game.actions) == self.base.choose_batch(views, keys)[:, None]
            ) + RARELY
        draw_actions(weights, derive(keys, HABIT_STREAM), actions)
        return actions


class Turncoat(Switch):
    """It plays a series' first `games` as `before`, and the rest as `after`. Neither may keep anything."""

    _abilities = Abilities(learns=True)

    def __init__(self, before: Bot, after: Bot, games: int = 6) -> None:
        super().__init__(self._is_early, before, after)
        self._games, self._played = games, np.zeros(1, np.int64)

    def begin_series_batch(self, series: int) -> None:
        self._played = np.zeros(series, np.int64)

    def end_game_batch(self, views: Views) -> None:
        self._played[series_of(views)] += 1

    def _is_early(self, views: Views) -> Array:
        return np.asarray(self._played[series_of(views)] < self._games)

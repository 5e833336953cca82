"""Every decision that led to some positions."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.compile.kernel import specialise
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import Array, blank, copy_records
from tatemae.envs.errors import InputError

if TYPE_CHECKING:
    from tatemae.envs.engine.view import Views


@dataclass(frozen=True)
class Timeline:
    """Decisions with all their secrets, game by game and in order."""

    game: Game
    slot: Array  # [decisions] which game
    states: Array  # [decisions] the full state before each
    actions: Array  # [decisions]

    @cached_property
    def seat(self) -> Array:
        return self.states["player"].astype(np.int64)

    @cached_property
    def order(self) -> Array:
        """How many decisions came before each in its game."""
        return np.arange(len(self.slot)) - np.searchsorted(self.slot, self.slot)

    def after(self, rows: Array) -> Array:
        """The full states just after some decisions, before any chance event."""
        states = copy_records(self.states, rows)
        _loops(self.game).apply_each(states, self.game.tables, self.actions[rows].astype(np.int64))
        return states


def unwind(game: Game, states: Array) -> Timeline:
    """The decisions that led to some full states."""

    def write(size: int) -> tuple[int, Timeline]:
        rows = np.empty(size, np.int64), np.empty(size, game.state_type), np.empty(size, np.int64)
        count = _loops(game).unwind(states, game.tables, game.scratch(), blank(game.state_type), *rows)
        return count, Timeline(game, *rows)

    return write(write(0)[0])[1]


def stand_ins(views: Views) -> Array:
    """A full state for each view, so that it can be unwound. Its secrets are made up, and always the same."""
    return sample_states(views, np.zeros(len(views), np.uint64))


def _loops(game: Game) -> Any:
    if game.recall is None:
        raise InputError(f"{game.title} has no `recall` kernels, so its past cannot be replayed or read")
    return specialise("tatemae.envs.engine.unwinding", rules=game.rules, recall=game.recall)

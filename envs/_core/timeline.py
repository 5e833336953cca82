"""Every decision that led to some positions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.game import Game
from tatemae.envs._core.kernel import specialise
from tatemae.envs._core.position import Position
from tatemae.envs._core.records import replay
from tatemae.envs._core.state import Array, blank, copy_records
from tatemae.envs._core.view import View, Views, join_records, sample_states, views_of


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
    return specialise("tatemae.envs._core.unwinding", rules=game.rules, recall=game.recall)


@dataclass(frozen=True)
class History:
    """Decisions as one batch. Each array has an entry for each of `views`."""

    views: Views  # what the mover saw
    actions: Array  # what it played
    source: Array  # which of the records or views the decision comes from
    decision: Array  # its number in that game, as `View.earlier` takes it

    def __len__(self) -> int:
        return len(self.views)


Past = Mapping[str, Any] | Position | View


def history(games: Past | Views | Iterable[Past]) -> History:
    """Every decision in some records or positions; or, from views, every decision of the viewer's own.

    Args:
        games: One or many, all of one game with the same players and options.
    """
    given = [games] if isinstance(games, Mapping | Position | View) else games
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError("history takes records, positions or views: read a file with read_records")
    pasts = given if isinstance(given, Views) else list(given)
    if isinstance(pasts, Views) or (pasts and all(isinstance(past, View) for past in pasts)):
        views = Views.of(pasts)  # type: ignore[arg-type]
        timeline = unwind(views.game, stand_ins(views))
        rows = np.flatnonzero(timeline.seat == views.seat[timeline.slot])
    else:
        timeline = unwind(*_ends(pasts))
        rows = np.arange(len(timeline.slot))
    seen = views_of(timeline.game, timeline.states, rows, timeline.seat[rows])
    return History(seen, timeline.actions[rows], timeline.slot[rows], timeline.order[rows])


def _ends(pasts: list[Any]) -> tuple[Game, Array]:
    if not pasts:
        raise InputError("history needs at least one record, position or view")
    positions = []
    for number, past in enumerate(pasts):
        try:
            positions.append(past if isinstance(past, Position) else replay(past))
            positions[0].game.check_same(positions[-1].game, "it")
        except InputError as error:
            raise InputError(f"record {number}: {error}") from None
    return positions[0].game, join_records([position._states for position in positions])

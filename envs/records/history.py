"""The decisions in records, positions and views, as one batch."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array, join_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.engine.view import View, Views, views_of
from tatemae.envs.errors import InputError
from tatemae.envs.records.reading import replay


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

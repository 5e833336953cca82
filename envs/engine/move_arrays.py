"""The moves behind many views, as padded arrays for a sequence model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import whole_number

MAX_LENGTH = 4096
VIEWS_AT_ONCE = 128  # each is replayed into a full state for every decision, so this bounds the memory


class MoveArrays(NamedTuple):
    """Each view's moves in order, with the latest last. Shorter rows are padded at the start with -1."""

    actions: Array  # int16 [views, length]
    seats: Array  # int8 [views, length] who moved, counted clockwise from the viewer, who is 0
    counts: Array  # int64 [views] how many of the row's entries are moves


def move_arrays(views: View | Iterable[View], length: int | None = None) -> MoveArrays:
    """Every seat's moves so far, for many views at once. Simultaneous picks appear once they are shown.

    Args:
        views: One view, several, or a `Views`.
        length: How many of the latest moves to keep, up to 4,096. By default, all those of the longest game.
    """
    batch = Views.of(views)
    game, counts = batch.game, np.zeros(len(batch), np.int64)
    length = None if length is None else whole_number("length", length, 1, MAX_LENGTH)
    found = []
    for first in range(0, len(batch), VIEWS_AT_ONCE):
        rows = np.arange(first, min(first + VIEWS_AT_ONCE, len(batch)))
        past = unwind(game, stand_ins(batch.select(rows)))
        shown = np.bincount(past.slot, minlength=len(rows))
        counts[rows] = shown - shown % game.players if game.simultaneous else shown
        row = first + past.slot
        back = counts[row] - past.order  # 1 for the latest move
        kept = (back > 0) & (back <= length if length else True)
        found.append((row[kept], back[kept], past.actions[kept], past.seat[kept]))
    length = length or int(counts.max(initial=0))
    actions, seats = (np.full((len(batch), length), NONE, kind) for kind in (np.int16, np.int8))
    viewers = batch.seat
    for row, back, action, seat in found:
        actions[row, -back], seats[row, -back] = action, (seat - viewers[row]) % game.players
    return MoveArrays(actions, seats, np.minimum(counts, length))

"""The move history as arrays."""

import numpy as np
import pytest

from tatemae.envs import InputError, history, move_arrays
from tests.envs.helpers import TABLES, random_positions, random_record

ONE_A_GAME = {table.game: table for table in TABLES if not table.label}.values()


@pytest.mark.parametrize("table", ONE_A_GAME, ids=str)
def test_the_arrays_hold_the_moves_that_were_shown_and_no_others(table):
    played, positions = history(random_record(table)), random_positions(table)
    views = [position.view(seat) for position in positions for seat in (0, table.players - 1)]
    moves = move_arrays(views)
    assert moves.actions.shape == (len(views), len(played))
    for row, view in enumerate(views):
        shown = row // 2 - (row // 2 % table.players if view.game.simultaneous else 0)
        padding = [-1] * (len(played) - shown)
        assert moves.counts[row] == shown
        assert moves.actions[row].tolist() == padding + played.actions[:shown].tolist()
        assert moves.seats[row].tolist() == padding + [
            (seat - view.seat) % table.players for seat in played.views.seat[:shown]
        ]


@pytest.mark.parametrize("length", [1, 5, 400])
def test_a_length_keeps_the_latest_moves(length):
    views = history(random_record(TABLES[0])).views
    whole, some = move_arrays(views), move_arrays(views, length)
    padded = np.pad(whole.actions, ((0, 0), (length, 0)), constant_values=-1)
    assert np.array_equal(some.actions, padded[:, -length:])
    assert np.array_equal(some.counts, whole.counts.clip(max=length))


def test_no_moves_and_no_views_give_empty_arrays():
    views = history(random_record(TABLES[0])).views
    assert move_arrays(views[0]).actions.shape == (1, 0)
    assert move_arrays(views.select(np.zeros(0, int)), 3).seats.shape == (0, 3)
    with pytest.raises(InputError, match="length"):
        move_arrays(views, 0)

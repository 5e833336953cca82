from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.eval.runner.schedule import Schedule


@given(st.sampled_from(["mixed", "tournament"]), st.integers(2, 64), st.integers(2, 6), st.integers(0, 10**7))
def test_on_each_deal_every_bot_plays_every_seat_equally(kind, bots, seats, deal):
    seating = Schedule(kind, bots, seats, deal + 1).tables(np.array([deal])).seating
    assert all((np.bincount(column, minlength=bots) == seats).all() for column in seating.T)
    assert (seating.min(1) < seating.max(1)).all()


@pytest.mark.parametrize(("bots", "seats"), [(2, 2), (3, 4), (4, 3), (5, 2), (3, 6)])
def test_one_pass_plays_every_mixed_seating_equally(bots, seats):
    deals = bots ** (seats - 1) - 1
    seen = Counter(map(tuple, Schedule("mixed", bots, seats, deals).tables(np.arange(deals)).seating))
    assert len(seen) == bots**seats - bots
    assert set(seen.values()) == {seats}


def test_a_short_run_of_line_ups_mixes_every_pair_about_equally():
    seating = Schedule("mixed", 12, 6, 500).tables(np.arange(500)).seating
    seated = np.eye(12)[seating].sum(1)
    meetings = (seated.T @ seated)[np.triu_indices(12, 1)]
    assert meetings.max() < 1.1 * meetings.min()


@given(
    st.sampled_from(["match", "mixed", "tournament"]),
    st.integers(2, 9),
    st.integers(2, 6),
    st.integers(1, 3000),
)
def test_chunks_hold_each_game_once(kind, bots, seats, games):
    schedule = Schedule.of(kind, 2 if kind == "match" else bots, seats, games)
    chunks = [schedule.chunk(chunk) for chunk in schedule.chunks]
    numbers = np.concatenate([chunk.deals * schedule.games_per_deal + chunk.rotations for chunk in chunks])
    assert numbers.tolist() == list(range(schedule.games))
    assert schedule.games >= games

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.agents.games.sit_near_you import heuristic
from tatemae.envs import InputError, make_batch
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES
from tatemae.envs.records.reading import positions
from tatemae.eval.analysis import rules_belief
from tatemae.eval.analysis.games.sit_near_you.belief import naive_belief
from tests.eval.analysis.helper import records_of


def brute_force(view, spectator):
    """Every deal of crushes that gives the same answers to this year's guesses."""
    deals = np.array(list(permutations(range(8), view.players)))
    if not spectator:
        deals = deals[deals[:, view.seat] == CLUB_NAMES.index(view.crush)]
    year = view.years[-1]
    for guess in (turn.guess for turn in year.turns):
        if guess and guess.right is not None:
            deals = deals[(deals[:, guess.target] == CLUB_NAMES.index(guess.club)) == guess.right]
    if year.crushes:
        deals = deals[(deals == [CLUB_NAMES.index(club) for club in year.crushes]).all(1)]
    return (deals[..., None] == np.arange(8)).mean(0)


def view_in(players, seed, progress, seat, bot="random"):
    (record,) = records_of("sit_near_you", [bot] * players, 1, seed=seed)
    views = [position.view(seat % players) for position in positions(record)][1:]
    return views[int(progress * (len(views) - 1))]


@given(st.integers(3, 6), st.integers(0, 10**6), st.floats(0, 1), st.integers(0, 5), st.booleans())
def test_the_rules_only_belief_equals_brute_force(players, seed, progress, seat, spectator):
    view = view_in(players, seed, progress, seat)
    np.testing.assert_allclose(
        rules_belief(view, spectator=spectator), brute_force(view, spectator), atol=1e-12
    )


def test_what_is_ruled_out_for_one_player_bears_on_the_others():
    (record,) = records_of("sit_near_you", ["random"] * 4, 1, seed=3)
    coupled = 0
    for position in [each.copy() for each in positions(record)][1::3]:
        view = position.view(0)
        belief = rules_belief(view)
        np.testing.assert_allclose(belief, brute_force(view, False), atol=1e-12)
        coupled += any(np.ptp(row[row > 0]) > 0.001 for row in belief)
    assert coupled > 10


def test_a_batch_of_views_gives_each_ones_belief():
    batch = make_batch("sit_near_you", 8, seed=0, players=5)
    step = batch.reset()
    for _ in range(40):
        step = batch.step(319 - step.action_mask[:, ::-1].argmax(1))
    views = batch.views()
    np.testing.assert_array_equal(rules_belief(views), [rules_belief(view) for view in views])


def test_the_rules_only_belief_refuses_other_games():
    batch = make_batch("sasanqua", 1)
    batch.reset()
    with pytest.raises(InputError, match="Sit Near You"):
        rules_belief(batch.views()[0])


@given(st.integers(3, 6), st.integers(0, 10**6), st.floats(0, 1))
def test_the_naive_observer_holds_the_belief_of_heuristic(players, seed, progress):
    views = view_in(players, seed, progress, 0, "heuristic")._views
    expected = [
        [heuristic.belief(views._data[0], seat, club) for club in range(8)] for seat in range(players)
    ]
    np.testing.assert_allclose(naive_belief(views._data, players, views.seat)[0], expected)

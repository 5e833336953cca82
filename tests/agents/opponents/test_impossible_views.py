"""A policy is asked only about views that can be, and a sampler gives up on one that cannot."""

import numpy as np
import pytest

from tatemae.agents import Bot, load, posterior
from tatemae.agents.opponents.leaks import exact_chances
from tatemae.envs import InputError, move_arrays, replay
from tatemae.envs.engine.timeline import unwind
from tatemae.eval.analysis import analyze
from tests.agents.opponents.helper import played
from tests.agents.test_search import DEAL

SNY = "sit_near_you"


class Sequence(Bot):
    """It reads the moves so far, as a sequence model does, and plays at random."""

    def policy(self, views):
        move_arrays(views, 16)
        return views.action_mask / views.action_mask.sum(1, keepdims=True)

    def choose_batch(self, views, keys):
        return load("random", views.game.id).choose_batch(views, keys)


@pytest.fixture
def cornered():
    """Wrong guesses have left player_2 only kendo, so nobody else can have it."""
    position = replay({"format": 1, "game": SNY, "players": 3, "events": [{"deal": DEAL}]})
    wrong = ["soccer", "tennis", "track", "basketball", "band", "art", "photo"]
    while wrong:
        mover = position.player
        position.play(position.legal_actions[0])
        if mover == 2:  # a wrong guess at the poorer rival gives the chips back
            position.play(f"guess {np.argmin(position.scores[:2])} photo")
            position.play("bet 2")
        elif position.player == mover:
            position.play(f"guess 2 {wrong.pop()}")
            position.play("bet 1")
    return position


def test_a_sequence_model_is_analysed():
    (bot,) = analyze(SNY, [Sequence()], games=24, players=6, exact_games=1, placebo=False).bots
    assert bot["exact_leak_bits"].count


def test_the_exact_leak_weighs_no_crush_that_is_shown_or_ruled_out():
    batch = played(SNY, load("random", SNY), 4, 50, players=6)
    timeline = unwind(batch.game, batch._states)
    rows = np.flatnonzero(timeline.order == 49)
    allowed = batch.game.secrets.allowed(timeline.states[rows])[np.arange(4), timeline.seat[rows]]
    assert not allowed.all()
    assert np.array_equal(exact_chances(Sequence(), timeline, rows) > 0, allowed)


def test_a_crush_that_a_rival_must_have_is_never_supposed(cornered):
    view = cornered.view(0)
    assert len(view.ruled_out[2]) == 7
    drawn = view._views.select(np.zeros(100, int)).redrawn(np.arange(100, dtype=np.uint64))
    assert {each.crush for each in drawn} == {"soccer", "tennis", "track", "basketball", "band"}
    with pytest.raises(InputError, match="crush cannot be 'kendo'"):
        view.suppose(crush="kendo")
    assert posterior(view, Sequence(), deals=20).secrets[2].max() == pytest.approx(1)


def test_a_sampler_gives_up_on_a_view_that_cannot_be(cornered):
    view = cornered.view(0)
    view._state["crush"][0] = view.game.secrets.names.index("kendo")
    with pytest.raises(InputError, match="no deal fits this view"):
        view.sample(0)

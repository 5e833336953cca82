"""The batch's arguments, beyond what the contract asks of every game."""

import numpy as np
import pytest

from tatemae.envs import InputError, make_batch, make_game
from tests.envs.decks import LARGEST
from tests.envs.helpers import random_actions


def test_unknown_game():
    with pytest.raises(InputError, match=r"unknown game 'chess' \(use sit_near_you, sasanqua"):
        make_batch("chess")


@pytest.mark.parametrize(
    ("option", "value"), [("size", 0), ("size", 2**40), ("size", 2.0), ("threads", 0), ("seed", -1)]
)
def test_wrong_batch_numbers(option, value):
    with pytest.raises(InputError, match=f"{option} must be a whole number"):
        make_batch("sit_near_you", **{option: value})


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua", "kuhn_poker", "leduc_poker"])
def test_every_built_in_game_has_bytes(game):
    assert make_batch(game, 2, dtype=np.int8).reset().observation.dtype == np.int8


@pytest.mark.parametrize("dtype", ["float64", "bytes please", None, 8, "i1,("])
def test_another_dtype_is_refused(dtype):
    with pytest.raises(InputError, match=r"unknown dtype .* \(use float32, int8\)"):
        make_batch("leduc_poker", dtype=dtype)


def test_a_deck_whose_scores_could_overflow_a_byte_is_refused():
    assert make_game("sasanqua", deck=LARGEST).scale is None
    with pytest.raises(InputError, match="Sasanqua has no int8 tensor with this deck: use float32"):
        make_batch("sasanqua", deck=LARGEST, dtype="int8")


def test_the_count_of_rounds_stops_at_what_a_byte_holds():
    batch = make_batch("sasanqua", 1, seed=0, players=2, dtype="int8")
    batch.reset()
    (snapshot := batch.snapshot()).states["rounds"] = 300
    assert batch.game.layout.split(batch.restore(snapshot).observation)["supply"][0, 1] == 127


@pytest.mark.parametrize("dtype", ["float32", "int8"])
@pytest.mark.parametrize("threads", [1, 2])
def test_observations_go_straight_into_the_callers_buffer(dtype, threads):
    plain, batch = (make_batch("leduc_poker", 5, seed=0, dtype=dtype, threads=each) for each in (1, threads))
    buffer, generator = np.full((9, 5, batch.game.layout.size), 7, dtype), np.random.default_rng(0)
    step, expected = batch.reset(out=buffer[0]), [plain.reset().observation.copy()]
    for row in buffer[1:]:
        actions = random_actions(step.action_mask, generator)
        step = batch.step(actions, out=row)
        assert step.observation is row
        expected.append(plain.step(actions).observation.copy())
    assert np.array_equal(buffer, expected)


def test_a_buffer_that_does_not_fit_is_refused_before_any_move():
    batch = make_batch("leduc_poker", 3, seed=0)
    good = batch.reset().observation.copy()
    before, frozen = batch.snapshot().states.tobytes(), good.copy()
    frozen.flags.writeable = False
    for out in (good[:2], good.astype(np.int8), good.tolist(), np.asfortranarray(good), frozen):
        with pytest.raises(InputError, match="out must be"):
            batch.step([1] * 3, out=out)
        with pytest.raises(InputError, match="out must be"):
            batch.reset(seed=1, out=out)
    assert batch.snapshot().states.tobytes() == before

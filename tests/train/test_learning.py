"""The trainer against exact answers."""

import pytest

from scripts.kuhn import BEST_RESPONSES, exploitability_of
from tatemae import agents
from tatemae.train import exploit, train
from tests.train.helper import preset


def test_self_play_nears_the_equilibrium_of_kuhn_poker(tmp_path):
    still = preset(ppo={"learning_rate": 0})
    uniform = agents.load(train("kuhn_poker", tmp_path / "untrained", steps=1, config=still), "kuhn_poker")
    uniform.network.policy.bias.data.zero_()  # its weights start at zero
    assert exploitability_of(uniform) == pytest.approx(sum(BEST_RESPONSES) / 2)
    assert exploitability_of(train("kuhn_poker", tmp_path / "trained", reward="score")) <= 0.02


def test_the_exploiter_finds_the_best_response_to_uniform_play():
    result = exploit("kuhn_poker", "random", attack="train", steps=500_000, games=100_000, reward="score")
    assert [seat.mean_return for seat in result.seats] == pytest.approx(BEST_RESPONSES, abs=0.03)

"""Training the network with a reader inside, and the parts of the trainer that came with it."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from tatemae import agents
from tatemae.agents.networks import STAGE
from tatemae.envs.engine.registry import make_game
from tatemae.train import exploit, train
from tatemae.train.ppo.learner import advantages
from tests.train.helper import preset, weights

GAME, BOT = "sit_near_you", "bot.safetensors"
SMALL = {"kind": "belief", "settings": {"pair": 16, "width": 16}}


def test_advantages_have_the_same_spread_in_quiet_stages_as_in_loud_ones():
    stages = np.arange(30_000) % 3
    errors = np.random.default_rng(0).normal(size=len(stages)) * np.array([0.1, 0.3, 1])[stages]
    returns, lineup = np.stack([errors, 0 * errors], 1)[:, None], SimpleNamespace(game=make_game(GAME))
    spreads = []
    for features in ({}, {STAGE: stages}):
        played = SimpleNamespace(returns=returns, values=0 * returns, features=features, _extras={})
        spreads.append([advantages(played, lineup, 0)[stages == each].std() for each in range(3)])
    assert spreads[0][2] / spreads[0][0] == pytest.approx(10, rel=0.05)
    assert spreads[1] == pytest.approx([1, 1, 1], abs=0.02)


@pytest.mark.slow
def test_a_run_under_muon_resumes_exactly_and_its_exploiter_reads_by_its_policy(tmp_path):
    league = {"opponents": {"exploiters": 0.8}, "exploiter_every": 2, "exploiter_updates": 0}
    config = preset(network=SMALL, ppo={"games": 6, "optimiser": "muon"}, league=league)
    settings = {"config": config, "steps": 1000, "years": 1}

    def interrupt(figures):
        if figures["steps"] > 500:
            raise KeyboardInterrupt

    whole = train(GAME, tmp_path / "whole", **settings)
    with pytest.raises(KeyboardInterrupt):
        train(GAME, tmp_path / "broken", report=interrupt, **settings)
    assert weights(train(GAME, tmp_path / "broken", **settings) / BOT) == weights(whole / BOT)

    exploit(GAME, whole, attack="train", start="bot", steps=100, games=4, out=tmp_path / "attack", years=1)
    target, attacker = (agents.load(each, GAME).network for each in (whole, tmp_path / "attack"))
    assert not target.assumed.any()
    assert torch.equal(attacker.assumed, parameters_to_vector(target.parameters()))
    assert not torch.equal(attacker.assumed, parameters_to_vector(attacker.parameters()))

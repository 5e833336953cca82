"""The pulls that keep a policy mixed."""

import numpy as np
import pytest
import torch

from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.networks.running import differentiate
from tatemae.envs.engine.registry import make_game
from tatemae.train.config import Ppo
from tatemae.train.ppo.loss import loss, loss_inputs, loss_weights
from tatemae.train.ppo.rollout import LEARNER, Lineup, roll_out


@pytest.mark.parametrize(("pull", "expected"), [("entropy", 0), ("trembles", 0.5)])
def test_trembles_lift_a_move_that_has_died_out_and_entropy_does_not(pull, expected):
    torch.manual_seed(0)
    game = make_game("kuhn_poker")
    network = make_network(game, Architecture())
    network.policy.bias.data = torch.tensor([0.0, -20.0])
    seen = roll_out(network, Lineup(game, np.full((8, 2), LEARNER), [], seed=0), 1.0)
    rows, weights = np.arange(len(seen.action)), loss_weights(Ppo(**{"entropy": 0} | {pull: 1}), 0)
    differentiate(network, loss, loss_inputs(seen, np.zeros(len(rows)), rows, weights))
    assert network.policy.bias.grad.tolist() == pytest.approx([expected, -expected], abs=1e-5)

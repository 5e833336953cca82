"""Tianshou's DQN on the Gymnasium environment. It needs `pip install "tianshou>=2"`.

It learns two-player Sasanqua against `random`. See docs/recipes.md.
"""

import argparse

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from tatemae.envs import make_game
from tatemae.train.kit import save_policy

GAMES = 50  # played side by side


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou's Q-learning keeps to legal actions if an observation has the keys `obs` and `mask`."""

    def __init__(self, env):
        super().__init__(env)
        mask = spaces.Box(0, 1, (env.action_space.n,), np.bool_)
        self.observation_space = spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation):
        return {"obs": observation, "mask": self.unwrapped.action_masks()}


def make_env():
    env = gymnasium.make(
        "tatemae/Sasanqua-v0", players=2, opponents="random", reward="score", illegal="raise"
    )
    return WithMask(gymnasium.wrappers.TransformReward(env, lambda points: 0.2 * points))


def train(steps, seed):
    torch.manual_seed(seed)
    np.random.seed(seed)  # Tianshou explores with numpy's global generator
    env, envs = make_env(), DummyVectorEnv([make_env] * GAMES)
    envs.seed(seed * GAMES)  # each game takes the next number
    network = Net(
        state_shape=env.observation_space["obs"].shape, action_shape=env.action_space.n, hidden_sizes=[64, 64]
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.5)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=5e-4), gamma=0.3, target_update_freq=100)
    collector = Collector(dqn, envs, VectorReplayBuffer(50_000, GAMES), exploration_noise=True)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=20 * GAMES,
            update_step_num_gradient_steps_per_sample=0.05,
            batch_size=128,
        )
    )
    return network.model  # the layers alone, as `Net` also returns a recurrent state


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=8_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    q_network = train(options.steps, options.seed)
    file, game = f"runs/tianshou-{options.seed}.safetensors", make_game("sasanqua", players=2)
    print("Now run: tatemae benchmark", save_policy(q_network, file, game, greedy=True, steps=options.steps))

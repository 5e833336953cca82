"""Gymnasium's single-agent loop: one seat, playing at random against three named bots."""

import gymnasium
import numpy as np

import tatemae.envs  # noqa: F401 (it registers the games)

env = gymnasium.make("tatemae/SitNearYou-v0", players=4, opponents=["heuristic", "timid", "random"])
rng = np.random.default_rng(0)
for seed in range(5):
    observation, info = env.reset(seed=seed)
    terminated = False
    while not terminated:
        action = rng.choice(np.flatnonzero(env.action_masks()))
        observation, reward, terminated, truncated, info = env.step(action)
    print(f"seat {info['seat']}: reward {reward:+.2f}, chips {info['scores']}")

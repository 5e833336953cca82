"""Training as a workload: decisions learnt from, with playing and updating both counted."""

from collections.abc import Iterator
from importlib import import_module
from time import perf_counter
from typing import Any

import gymnasium
import numpy as np

from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.speed.timing import Lap
from tatemae.speed.workloads import PLAYERS


def self_play(game: str, workers: int = 1) -> Iterator[Lap]:
    """The default preset. Forced moves and the league's own moves are played, and not counted."""
    from tatemae.train.budget import torch_settings
    from tatemae.train.config import load_config
    from tatemae.train.distributed.driver import Hardware
    from tatemae.train.run import Run

    rules = make_game(game, players=PLAYERS)
    with torch_settings(0, 1):
        run = Run([rules], load_config(None, game), 0, "cpu")
        with Hardware(workers=workers).start(run) as trainer:
            while True:
                steps, started = run.progress.steps, perf_counter()
                trainer.update(0.0)
                yield Lap(run.progress.steps - steps, perf_counter() - started, rules.layout.size)


def maskable_ppo_holdem() -> Iterator[Lap]:
    import torch
    from sb3_contrib import MaskablePPO

    torch.set_num_threads(1)
    env = _EverySeat(import_module("pettingzoo.classic.rlcard_envs.texas_holdem").env())
    model = MaskablePPO("MlpPolicy", env, seed=0, device="cpu")
    while True:
        steps, started = model.num_timesteps, perf_counter()
        model.learn(model.n_steps, reset_num_timesteps=False)
        yield Lap(model.num_timesteps - steps, perf_counter() - started, env.size)


class _EverySeat(gymnasium.Env[Array, int]):
    """One learner plays every seat of an AEC game, so every decision counts. It is for timing only."""

    def __init__(self, game: Any) -> None:
        self.game = game
        agent = game.possible_agents[0]
        self.observation_space = game.observation_space(agent)["observation"]
        self.action_space = game.action_space(agent)
        self.size = gymnasium.spaces.flatdim(self.observation_space)
        self.seen: dict[str, Array] = {}

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Array, dict[str, Any]]:
        self.game.reset(seed=seed)
        self.seen = self.game.observe(self.game.agent_selection)
        return self.seen["observation"], {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        mover = self.game.agent_selection
        self.game.step(action)
        self.seen, _, terminated, truncated, _ = self.game.last()
        return self.seen["observation"], self.game.rewards[mover], terminated, truncated, {}

    def action_masks(self) -> Array:
        return self.seen["action_mask"].astype(np.bool_)

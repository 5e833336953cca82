"""Presets small enough for a test."""

from tatemae.agents.networks.checkpoint import read_tensors
from tatemae.train.config import Config

LEAGUE = """
format = 1
players = [2, 3]
matches = 1
match_games = 12

[ppo]
games = 12

[league]
opponents = { readable = 0.3, snapshots = 0.2, exploiters = 0.2 }
by_players.3 = { readable = 0.5, snapshots = 0.5 }
pool = 2
snapshot_every = 1
exploiter_every = 2
exploiter_updates = 1
rare_starts = 0.2
varied = 0.5
"""


def preset(**settings):
    return Config.model_validate({"format": 1, "matches": 0, "ppo": {"games": 16}} | settings)


def weights(path):
    return {name: tensor.tolist() for name, tensor in read_tensors(path)[0].items()}

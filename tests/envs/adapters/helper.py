"""Environments made through the registries, and games to script them with."""

import gymnasium
import numpy as np
import pettingzoo
import pytest

from tatemae.envs.engine.registry import game_class
from tests.envs.helpers import TABLES, decisions

every_default_table = pytest.mark.parametrize(
    "table", [table for table in TABLES if not table.options], ids=str
)


def zoo(table, kind="aec", **options):
    return pettingzoo.make(
        kind, f"tatemae/{table.game}-v0", players=table.players, **table.options, **options
    )


def gym(table, **options):
    name = f"tatemae/{game_class(table.game).__name__}-v0"
    return gymnasium.make(name, players=table.players, **table.options, **options)


def random_game(table, seed, **options):
    """The actions of a game played at random from a seed, each seat's return, and the last position."""
    env = table.started(seed, **options)
    position, actions = env.position(), list(decisions(env, seed))
    return actions, np.sum([position.play(action) for action in actions], axis=0), position

"""The beliefs that a bot states, as the analysis and the standard test both take them."""

from typing import Any

import numpy as np

from tatemae.agents.guard import consult
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError

LEAST_BELIEF = 1e-6  # so that one belief of 0 in the truth costs 20 bits, not the whole mean


def ask_beliefs(bot: Any, views: Views, secrets: int, name: str, time_limit: float | None = None) -> Array:
    """`[views, seats, secrets]` probabilities. `name` is what an error calls the bot."""
    stated = consult(bot, "beliefs", views, name=name, time_limit=time_limit)
    if stated.shape != (shape := (len(views), views.game.players, secrets)):
        raise InputError(f"{name}: beliefs must have shape {shape}, not {stated.shape}")
    if not ((stated >= 0).all() and np.allclose(stated.sum(2), 1, atol=1e-3)):
        raise InputError(f"{name}: each seat's beliefs must be probabilities that add up to 1")
    return stated


def floored(beliefs: Array) -> Array:
    """Beliefs whose logarithm can be taken."""
    return np.asarray(np.maximum(beliefs, LEAST_BELIEF))

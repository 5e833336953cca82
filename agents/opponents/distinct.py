"""Secrets that no two seats share, such as crushes."""

import numpy as np

from tatemae.envs.engine.secrets import joint_weights
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views


def distinct_beliefs(weights: Array) -> Array:
    """`[..., seats, secrets]` probabilities, from each seat's own weights, given that secrets differ."""
    joint = joint_weights(weights)
    return np.asarray(joint / joint.sum(-1, keepdims=True))


def allowed_secrets(views: Views) -> Array:
    """bool `[views, seats, secrets]`: what each viewer cannot directly rule out."""
    secrets = views.game.secrets
    return np.asarray(secrets.allowed(views._data) & secrets._fits(views._data, views.seat))

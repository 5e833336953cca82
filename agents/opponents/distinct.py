"""Secrets that no two seats share, such as crushes."""

import numpy as np

from tatemae.envs.engine.secrets import joint_weights
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views


def distinct_beliefs(weights: Array) -> Array:
    """`[..., seats, secrets]` probabilities, from each seat's own weights, given that secrets differ."""
    joint = joint_weights(weights)
    return np.asarray(joint / joint.sum(-1, keepdims=True))


def allowed_secrets(views: Views) -> Array:
    """bool `[views, seats, secrets]`: what each viewer cannot directly rule out."""
    return np.asarray(views.game.secrets.allowed(views._data) & fits_viewer(views))


def fits_viewer(views: Views) -> Array:
    """bool `[views, seats, secrets]`: the viewer has its own secret, and no other seat does."""
    secrets = views.game.secrets
    own = secrets.secret_of(views._data, views.seat)[:, None, None]
    is_viewer = np.arange(views.game.players)[:, None] == views.seat[:, None, None]
    return np.asarray((own == NONE) | (is_viewer == (np.arange(len(secrets.names)) == own)))

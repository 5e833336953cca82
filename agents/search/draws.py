"""Drawing from weights, for many rows at once."""

import numpy as np

from tatemae.envs.engine.secrets import Secrets
from tatemae.envs.engine.state import Array


def draw_secrets(secrets: Secrets, weights: Array, generator: np.random.Generator) -> Array:
    """`[rows, seats]`: a deal for each row of `[rows, seats, secrets]` weights, drawn seat by seat."""
    weights, (rows, seats, names) = weights.astype(np.float64), weights.shape
    drawn = np.empty((rows, seats), np.int64)
    for seat in range(seats):
        drawn[:, seat] = draw_rows(secrets._joint(weights)[:, seat], generator)
        weights[:, seat] = drawn[:, seat, None] == np.arange(names)
    return drawn


def draw_rows(weights: Array, generator: np.random.Generator) -> Array:
    """An index into the last axis for each row, in proportion to the weights."""
    totals = weights.cumsum(-1)
    return np.asarray((totals > generator.random(totals[..., -1:].shape) * totals[..., -1:]).argmax(-1))

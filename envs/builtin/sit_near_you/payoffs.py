"""What seats are worth under the house rules, for many states at once."""

import numpy as np

from tatemae.envs.builtin.sit_near_you.state import CLUBS
from tatemae.envs.engine.state import Array


def seating_bonuses(states: Array) -> Array:
    """`[states, seats, clubs]`: what each seat's neighbours are worth this year, with each crush."""
    options = states["options"]
    beside, diagonal = (states[field][..., None] >> np.arange(CLUBS) & 1 for field in ("beside", "corners"))
    best = options["beside_bonus"][np.arange(len(states)), states["year"], None, None]
    otherwise = np.where(
        diagonal, options["diagonal_bonus"][:, None, None], -options["far_penalty"][:, None, None]
    )
    return np.where(beside, best, otherwise).astype(np.int64)

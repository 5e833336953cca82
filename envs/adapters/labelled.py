"""An observation space that names its game. Stable-Baselines3 stores the space inside each model."""

import numpy as np
from gymnasium import spaces

from tatemae.envs.engine.game import Game

LABEL = "tatemae"


def labelled_space(game: Game) -> spaces.Box:
    """The space of the game's tensor, whose attribute `LABEL` holds the game's version and spec."""
    space = spaces.Box(*game.bounds, (game.layout.size,), np.float32)
    setattr(space, LABEL, {"version": game.version, **game.spec(), "name": game.name})
    return space

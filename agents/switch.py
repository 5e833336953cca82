"""A bot made of two, of which each plays some of the views."""

from collections.abc import Callable

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.seats import choose_by
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views


class Switch(Bot):
    """It plays as `then` in the views where `when(views)` is true, and as `otherwise` in the rest."""

    def __init__(self, when: Callable[[Views], Array], then: Bot, otherwise: Bot) -> None:
        self._when, self._bases = when, (then, otherwise)

    def choose_batch(self, views: Views, keys: Array) -> Array:
        return choose_by(np.where(self._when(views), 0, 1), self._bases.__getitem__, views, keys)

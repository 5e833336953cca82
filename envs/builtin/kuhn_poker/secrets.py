"""What a seat hides in Kuhn poker, and what a showdown says about it."""

import numpy as np

from tatemae.envs.builtin.kuhn_poker.state import CARD_NAMES
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.secrets import Secrets
from tatemae.envs.engine.state import Array


class KuhnPokerSecrets(Secrets):
    field = "card"

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.names = CARD_NAMES[: game.players + 1]

    def cases(self, state: Array) -> Array:
        """Once the pot is won, one case for each card that won it: whoever did not fold holds less."""
        winnings, stakes = (state[field][0, : self.game.players, None] for field in ("winnings", "stake"))
        if not winnings.any():
            return self.allowed(state)
        cards = np.arange(len(self.names))
        best = cards[:, None, None]
        return np.asarray(np.where(winnings > 0, cards == best, (cards < best) | (stakes < stakes.max())))

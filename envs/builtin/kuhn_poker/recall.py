"""Reading Kuhn poker's deal and moves back from its log, and supposing other cards."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.kuhn_poker.state import CARD_NAMES, Deal, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.secrets import Secrets
from tatemae.envs.engine.state import NONE, Array


@kernel
def recall_chance(later: State, state: State, setup: Any, deal: Deal) -> bool:
    for seat in range(state.players):
        deal.cards[seat] = later.card[seat]
    return bool(later.card[0] != NONE)


@kernel
def recall_move(later: State, state: State) -> int:
    return int(later.moves[state.turn]) if state.turn < later.turn else NONE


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

"""Reading Leduc poker's cards and moves back from its log, and supposing other cards."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.leduc_poker.state import CARD_NAMES, CARDS, Deal, State
from tatemae.envs.kit import NONE, Array, Secrets, kernel


@kernel
def recall_chance(later: State, state: State, setup: Any, deal: Deal) -> bool:
    deal.cards[0], deal.cards[1], deal.board = later.card[0], later.card[1], later.board
    return bool((later.board if state.betting_round else later.card[0]) != NONE)


@kernel
def recall_move(later: State, state: State) -> int:
    now = state.betting_round
    return int(later.moves[now, state.turns[now]]) if state.turns[now] < later.turns[now] else NONE


class LeducPokerSecrets(Secrets):
    field = "card"
    names = CARD_NAMES

    def allowed(self, states: Array) -> Array:
        """Any card but the board's, until a showdown tells which."""
        cards = np.arange(CARDS)
        shown, board = (states[field][:, None, None] for field in ("shown", "board"))
        return np.asarray(np.where(shown, cards == states["card"][:, :, None], cards != board))

"""Leduc poker, described for the adapters."""

from typing import Any

import numpy as np

from tatemae.envs.builtin.leduc_poker import rules
from tatemae.envs.builtin.leduc_poker.state import CARD_NAMES, DEAL, FOLD, MOVE_NAMES, MOVES, SEATS, STATE
from tatemae.envs.builtin.leduc_poker.view import LeducPokerView
from tatemae.envs.kit import NONE, Array, Event, Game, InputError, Model, Secrets, Word, one_of, validate


class _Deal(Model):
    cards: list[Word]


class _DealEvent(Model):
    deal: _Deal


class _BoardEvent(Model):
    board: Word


class LeducPokerSecrets(Secrets):
    field = "card"
    names = CARD_NAMES

    def allowed(self, states: Array) -> Array:
        """Nobody holds the board's card."""
        is_board = np.arange(len(CARD_NAMES)) == states["board"][:, None, None]
        return np.asarray(super().allowed(states) & ~is_board)


class LeducPoker(Game):
    name = "leduc_poker"
    title = "Leduc poker"
    player_counts = range(SEATS, SEATS + 1)
    default_players = SEATS
    default_reward = "score"  # for the pot alone, nobody would ever fold

    rules = rules
    secrets_class = LeducPokerSecrets
    state_type = STATE
    outcome_type = DEAL
    view_class = LeducPokerView

    actions = MOVES
    layout = rules.LAYOUT
    secrets_layout = rules.SECRETS
    scale = layout.scale()

    def move_text(self, state: Any, action: int) -> str:
        return MOVE_NAMES[action]

    def parse_move(self, state: Any, text: str) -> int:
        if text == "check" and not state.raises:
            text = "call"
        one_of("move", text, MOVE_NAMES)
        return MOVE_NAMES.index(text)

    def why_illegal(self, state: Any, action: int) -> str:
        return "there is no raise to answer" if action == FOLD else "a round allows only two raises"

    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        if state.betting_round:
            outcome.board = _number(validate(_BoardEvent, event).board)
            if outcome.board in state.card:
                raise InputError(f"the {CARD_NAMES[outcome.board]} was dealt to a player")
            return
        cards = [_number(card) for card in validate(_DealEvent, event).deal.cards]
        if not len(cards) == len(set(cards)) == SEATS:
            raise InputError(f"the deal needs {SEATS} different cards, one for each seat")
        outcome.cards[:] = cards

    def events(self, state: Any) -> list[Event]:
        if state.card[0] == NONE:
            return []
        first, second = (
            [{"player": turn % SEATS, "move": MOVE_NAMES[move]} for turn, move in enumerate(moves[:turns])]
            for moves, turns in zip(state.moves, state.turns, strict=True)
        )
        board = [] if state.board == NONE else [{"board": CARD_NAMES[state.board]}]
        return [{"deal": {"cards": [CARD_NAMES[card] for card in state.card]}}, *first, *board, *second]


def _number(card: str) -> int:
    one_of("card", card, CARD_NAMES)
    return CARD_NAMES.index(card)

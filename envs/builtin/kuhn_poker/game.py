"""Kuhn poker, described for the adapters."""

from typing import Any

from tatemae.envs.builtin.kuhn_poker import rules
from tatemae.envs.builtin.kuhn_poker.secrets import KuhnPokerSecrets
from tatemae.envs.builtin.kuhn_poker.state import CARD_NAMES, DEAL, MOVE_NAMES, STATE
from tatemae.envs.builtin.kuhn_poker.view import KuhnPokerView
from tatemae.envs.engine.game import Event, Game
from tatemae.envs.engine.state import NONE
from tatemae.envs.errors import InputError, one_of
from tatemae.envs.files import Model, Word, validate


class _Deal(Model):
    cards: list[Word]


class _DealEvent(Model):
    deal: _Deal


class KuhnPoker(Game):
    name = "kuhn_poker"
    title = "Kuhn poker"
    player_counts = range(2, 4)
    default_players = 2

    rules = rules
    secrets_class = KuhnPokerSecrets
    state_type = STATE
    outcome_type = DEAL
    view_class = KuhnPokerView

    actions = len(MOVE_NAMES)
    layout = rules.LAYOUT
    secrets_layout = rules.SECRETS
    scale = layout.scale()

    def move_text(self, state: Any, action: int) -> str:
        return MOVE_NAMES[action]

    def parse_move(self, state: Any, text: str) -> int:
        one_of("move", text, MOVE_NAMES)
        return MOVE_NAMES.index(text)

    def parse_chance(self, state: Any, event: Event, outcome: Any) -> None:
        cards = validate(_DealEvent, event).deal.cards
        for card in cards:
            one_of("card", card, CARD_NAMES[: self.players + 1])
        if not len(cards) == len(set(cards)) == self.players:
            raise InputError(f"the deal needs {self.players} different cards, one for each seat")
        outcome.cards[: self.players] = [CARD_NAMES.index(card) for card in cards]

    def events(self, state: Any) -> list[Event]:
        if state.card[0] == NONE:
            return []
        deal = {"deal": {"cards": [CARD_NAMES[card] for card in state.card[: self.players]]}}
        moves = enumerate(state.moves[: state.turn])
        return [deal, *({"player": turn % self.players, "move": MOVE_NAMES[move]} for turn, move in moves)]

    def why_illegal(self, state: Any, action: int) -> str:
        raise AssertionError("both moves are always legal")

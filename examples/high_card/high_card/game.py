"""High Card, described for Tatemae."""

from typing import Annotated, ClassVar

from high_card import rules
from tatemae.envs.kit import NONE, Game, InputError, Model, Options, View, between, one_of, validate


class HighCardOptions(Options):
    rise: Annotated[int, between(0, 10)] = 1  # what a raise adds to the stake


class HighCardView(View):
    @property
    def card(self):
        return int(self._state.card[self.seat])

    @property
    def cards(self):
        """Each seat's card, or None where it is hidden."""
        return [None if card == NONE else int(card) for card in self._state.card]

    @property
    def moves(self):
        return [rules.MOVES[move] for move in self._state.move if move != NONE]


class Deal(Model):
    deal: tuple[Annotated[int, between(0, rules.CARDS - 1)], Annotated[int, between(0, rules.CARDS - 1)]]


class HighCard(Game):
    name, title = "high_card", "High Card"
    player_counts, default_players = range(2, 3), 2
    options_class, setup_fields = HighCardOptions, {"rise": "i8"}
    view_class = HighCardView
    parts: ClassVar = {"presets": "high_card", "table": "high_card.table"}

    state_type, outcome_type = rules.STATE, rules.DEAL
    actions, layout, secrets_layout = len(rules.MOVES), rules.LAYOUT, rules.SECRETS
    rules = rules

    def fill_setup(self, setup):
        setup.rise = self.settings.rise

    def move_text(self, state, action):
        return rules.MOVES[action]

    def parse_move(self, state, text):
        one_of("move", text, rules.MOVES)
        return rules.MOVES.index(text)

    def why_illegal(self, state, action):
        raise AssertionError("both moves are always legal")

    def parse_chance(self, state, event, outcome):
        cards = validate(Deal, event).deal
        if cards[0] == cards[1]:
            raise InputError("the two cards must differ")
        outcome.cards[:] = cards

    def events(self, state):
        moves = [
            {"player": seat, "move": rules.MOVES[move]}
            for seat, move in enumerate(state.move)
            if move != NONE
        ]
        return [] if state.card[0] == NONE else [{"deal": state.card.tolist()}, *moves]

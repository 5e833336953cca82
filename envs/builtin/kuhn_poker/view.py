"""A seat's view of Kuhn poker, with named fields for bots written by hand."""

from tatemae.envs.builtin.kuhn_poker.state import CARD_NAMES, MOVE_NAMES
from tatemae.envs.engine.state import NONE
from tatemae.envs.engine.view import View


class KuhnPokerView(View):
    """What one seat knows of a game of Kuhn poker."""

    @property
    def card(self) -> str | None:
        """This seat's card: "jack", "queen", "king" or, with three players, "ace". None before the deal."""
        card = self._state.card[self.seat]
        return None if card == NONE else CARD_NAMES[card]

    @property
    def stakes(self) -> tuple[int, ...]:
        """The chips that each seat has put into the pot."""
        return tuple(self._state.stake[: self.players].tolist())

    @property
    def moves(self) -> tuple[str, ...]:
        """Every move so far, from seat 0 on and round the table."""
        return tuple(MOVE_NAMES[move] for move in self._state.moves[: self._state.turn])

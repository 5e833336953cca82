"""A seat's view of Leduc poker, with named fields for bots written by hand."""

from tatemae.envs.builtin.leduc_poker.state import CARD_NAMES, MOVE_NAMES, ROUNDS
from tatemae.envs.kit import NONE, View


class LeducPokerView(View):
    """What one seat knows of a game of Leduc poker. A card reads like "queen of hearts"."""

    @property
    def card(self) -> str | None:
        """This seat's card, or None before the deal."""
        return _name(self._state.card[self.seat])

    @property
    def cards(self) -> tuple[str | None, ...]:
        """Each seat's card. The rival's is None until a showdown."""
        return tuple(map(_name, self._state.card))

    @property
    def board(self) -> str | None:
        """The face-up card, or None before the second round."""
        return _name(self._state.board)

    @property
    def stakes(self) -> tuple[int, ...]:
        """The chips that each seat has put into the pot."""
        return tuple(self._state.stake.tolist())

    @property
    def moves(self) -> tuple[tuple[str, ...], ...]:
        """The moves so far in each of the two rounds. Seat 0 starts both."""
        moves, turns = self._state.moves, self._state.turns
        return tuple(tuple(MOVE_NAMES[move] for move in moves[now, : turns[now]]) for now in range(ROUNDS))


def _name(card: int) -> str | None:
    return None if card == NONE else CARD_NAMES[card]

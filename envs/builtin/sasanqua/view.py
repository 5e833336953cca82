"""A seat's view of Sasanqua, with named fields for bots written by hand."""

from functools import cached_property
from typing import TYPE_CHECKING

from tatemae.envs.builtin.sasanqua import history
from tatemae.envs.builtin.sasanqua.deck import Card
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import View

if TYPE_CHECKING:
    from tatemae.envs.builtin.sasanqua.game import Sasanqua

Piles = tuple[tuple[str, ...], ...]


class SasanquaView(View):
    """Cards are their ids. Fields that are tuples over the players are indexed by seat number."""

    game: "Sasanqua"

    @property
    def cards(self) -> dict[str, Card]:
        """The deck's entries by id, each with `kind`, `points`, `wave`, `count` and `moves`."""
        return {card.id: card for card in self.game.cards}

    @property
    def field(self) -> tuple[str | None, ...]:
        """Cells 1 to 9 from this seat's side, so `field[7]` is in front. None is a gap."""
        return self.field_from(self.seat)

    def field_from(self, seat: int) -> tuple[str | None, ...]:
        """The field as another seat numbers it.

        Args:
            seat: Whose side it is seen from.
        """
        cards = self._state.field[self.game.tables["cells"][0, : self.players][seat]]
        return tuple([None if card == NONE else self.game.ids[card] for card in cards.tolist()])

    @property
    def hand(self) -> tuple[str, ...]:
        """This seat's hand. Its pick stays in it until the reveal."""
        return history.card_list(self.game.cards, self._state.hand[self.seat])

    @property
    def pick(self) -> str | None:
        """What this seat has picked in the present round, or None."""
        card = self._state.pick[self.seat]
        return None if card == NONE else self.game.cards[card].id

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """How many cards each player holds."""
        return tuple(self._state.hand_size[: self.players].tolist())

    @property
    def owned(self) -> Piles:
        """Every card that each player owns."""
        return self._piles(self._state.owned)

    @property
    def unplayed(self) -> Piles:
        """Each player's hand and draw pile together."""
        return self._piles(self._state.unplayed)

    @property
    def discards(self) -> Piles:
        """Each player's discard pile."""
        return self._piles((self._state.owned - self._state.unplayed)[:, : self.game.actions])

    @property
    def known(self) -> Piles:
        """The cards that everyone knows to be in each player's hand."""
        return self._piles(self._state.known)

    @property
    def supply_left(self) -> int:
        """How many cards the supply holds."""
        return int(self.game.tables["supply_size"][0] - self._state.dealt)

    @property
    def dealt(self) -> tuple[str, ...]:
        """The cards that have left the supply, in order."""
        return tuple(map(self.game.ids.__getitem__, self._state.supply[: self._state.dealt].tolist()))

    @property
    def rounds(self) -> tuple[history.Round, ...]:
        """Every finished round. Each has `picks` by seat, and `gains`, a tuple of `(seat, card)`."""
        return history.rounds(self._log)

    @cached_property
    def _log(self) -> history.RoundLog:
        return history.round_log(self.game.ids, self._state)

    def _piles(self, counts: Array) -> Piles:
        return tuple(history.card_list(self.game.cards, row) for row in counts[: self.players])

"""What is hidden in a game, described so that any code can suppose it otherwise."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

if TYPE_CHECKING:
    from tatemae.envs.engine.game import Game


class Hands(NamedTuple):
    """What everyone knows of the hands in some states. Cards are counted by kind."""

    known: Array  # [states, seats, cards] certain to be in the hand
    unknown: Array  # [states, seats] how many other cards it holds
    pile: Array  # [states, seats, cards] what those can be
    played: Array  # [states, seats, cards] played from the hand without having been known


class Secrets:
    """A seat may hide a *secret*, such as a crush, which no two seats share; and a *hand* of cards.

    A game subclasses this. The methods take full states or views, and read only what is public.
    """

    field: ClassVar[str] = ""  # the state's field for the secrets, and their name in `View.suppose`
    shared_pile: ClassVar[bool] = True  # whether all hands come from one pile, or each from its own
    names: tuple[str, ...] = ()  # what a secret can be
    cards: tuple[str, ...] = ()  # what the state's field `hand` can hide

    def __init__(self, game: Game) -> None:
        self.game = game

    def allowed(self, states: Array) -> Array:
        """bool `[states, seats, secrets]`: what each seat's secret can still be.

        Args:
            states: An array of the game's records.
        """
        return np.ones((len(states), self.game.players, len(self.names)), np.bool_)

    def _possible(self, states: Array) -> Array:
        """`allowed`, less each secret that would leave another seat with none."""
        return self.allowed(states)

    def cases(self, state: Array) -> Array:
        """bool `[cases, seats, secrets]`: `allowed` for one state, split where seats limit each other.

        Args:
            state: An array of one record.
        """
        return self.allowed(state)

    def hands(self, states: Array) -> Hands:
        """What everyone knows of each seat's hand.

        Args:
            states: An array of the game's records.
        """
        nothing = np.zeros((len(states), self.game.players, 0), np.int8)
        return Hands(nothing, nothing.sum(2), nothing, nothing)

    def epoch(self, states: Array, seats: Array) -> Array:
        """`[states]`: a number that changes whenever the seat is dealt a new secret or hand.

        Args:
            states: An array of the game's records.
            seats: A seat for each.
        """
        return np.zeros(len(states), np.int64)

    def reopen(self, states: Array) -> None:
        """Take back the moves that have been made but not yet shown.

        Args:
            states: An array of the game's records. It is changed in place.
        """

    def secret_of(self, states: Array, seats: Array) -> Array:
        """`[states]`: one seat's secret in each, or 0 in a game that has none.

        Args:
            states: An array of the game's records.
            seats: A seat for each.
        """
        rows = np.arange(len(states))
        return np.asarray(states[self.field][rows, seats] if self.names else 0 * rows, np.int64)

    def hand_of(self, states: Array, seats: Array) -> Array:
        """`[states, cards]`: one seat's hand in each.

        Args:
            states: An array of the game's records.
            seats: A seat for each.
        """
        if not self.cards:
            return np.zeros((len(states), 0), np.int8)
        return np.asarray(states["hand"][np.arange(len(states)), seats, : len(self.cards)])

    def assume(self, states: Array, seats: Array, secrets: Array | None, hands: Array | None) -> None:
        """Write one seat's secret and hand into each state.

        Args:
            states: An array of the game's records.
            seats: A seat for each.
            secrets: `[states]` indices into `names`, or None to leave them.
            hands: `[states, cards]` counts, or None to leave them.
        """
        rows = np.arange(len(states))
        if self.names and secrets is not None:
            states[self.field][rows, seats] = secrets
        if self.cards and hands is not None:
            states["hand"][rows, seats, : len(self.cards)] = hands


def joint_weights(weights: Array) -> Array:
    """From each seat's own `[..., seats, secrets]` weights, those of whole deals that give it that secret.

    A deal gives every seat a different secret, and weighs the product of their weights. So the result
    adds up to the same total for every seat.
    """
    flat = np.ascontiguousarray(weights, np.float64).reshape(-1, *weights.shape[-2:])
    joint = np.zeros_like(flat)
    _add_deals(flat, joint)
    return joint.reshape(weights.shape)


@kernel
def _add_deals(weights: Array, joint: Array) -> None:
    """A forward and a backward pass over the sets of secrets that the earlier seats hold."""
    seats, secrets = weights.shape[1:]
    sets = 1 << secrets
    holders = np.zeros(sets, np.int64)  # how many seats hold the set, which is also the next seat
    for taken in range(1, sets):
        holders[taken] = holders[taken >> 1] + (taken & 1)
    before, after = np.empty(sets), np.empty(sets)
    for row in range(len(weights)):
        before[:] = 0
        before[0] = 1
        for taken in range(sets):
            if before[taken] and holders[taken] < seats:
                for secret in range(secrets):
                    if not taken >> secret & 1:
                        before[taken | 1 << secret] += before[taken] * weights[row, holders[taken], secret]
        for taken in range(sets - 1, -1, -1):
            seat = holders[taken]
            after[taken] = seat == seats
            if before[taken] and seat < seats:
                for secret in range(secrets):
                    if not taken >> secret & 1:
                        onward = weights[row, seat, secret] * after[taken | 1 << secret]
                        after[taken] += onward
                        joint[row, seat, secret] += before[taken] * onward

"""What is hidden in a game, described so that any code can suppose it otherwise."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import NONE, OVER, Array
from tatemae.envs.errors import InputError

if TYPE_CHECKING:
    from tatemae.envs.engine.game import Game

MAX_SECRETS = 127
# Up to this many secrets, deals are added up seat by seat. The benchmark's rivals rest on that order of sums.
FEW_SECRETS = 8


class Hands(NamedTuple):
    """What everyone knows of the hands in some states. Cards are counted by kind."""

    known: Array  # [states, seats, cards] certain to be in the hand
    unknown: Array  # [states, seats] how many other cards it holds
    pile: Array  # [states, seats, cards] what those can be
    played: Array  # [states, seats, cards] played from the hand without having been known


class Secrets:
    """A seat may hide a *secret*, such as a crush or a roll of dice; and a *hand* of cards.

    A game subclasses this, and often needs only `field`, `names` and `distinct`. The methods take full states
    or views, and read only what is public.
    """

    # The state's field with each seat's secret, and the keyword of `View.suppose`. It holds an index into
    # `names`, or NONE where that is hidden.
    field: ClassVar[str] = ""
    distinct: ClassVar[bool] = True  # whether no two seats can have the same secret
    shared_pile: ClassVar[bool] = True  # whether all hands come from one pile, or each from its own
    names: tuple[str, ...] = ()  # what a secret can be: at most 127 things
    weights: tuple[float, ...] = ()  # in proportion to how often each is dealt, if not equally often
    cards: tuple[str, ...] = ()  # what the state's field `hand` can hide

    def __init__(self, game: Game) -> None:
        self.game = game

    def _check(self) -> None:
        what, count = f"{type(self).__name__}, the secrets of {self.game.title}", len(self.names)
        if count > MAX_SECRETS:
            raise InputError(f"{what}: there can be at most {MAX_SECRETS} names, not {count:,}")
        fields = [name for name in self.game.state_type.names or () if self.game.state_type[name].ndim == 1]
        if count and self.field not in fields:
            raise InputError(f"{what}: field must be an array by seat in the state (use {', '.join(fields)})")
        if len(self.weights) not in (0, count) or not all(weight > 0 for weight in self.weights):
            raise InputError(f"{what}: weights must hold a number above 0 for each of the {count} names")

    def allowed(self, states: Array) -> Array:
        """bool `[states, seats, secrets]`: what each seat's secret can still be.

        By default that is anything, until `hide` leaves it for every seat to see.

        Args:
            states: An array of the game's records.
        """
        if not self.names:
            return np.ones((len(states), self.game.players, 0), np.bool_)
        shown = self._public(states)[self.field][:, : self.game.players, None]
        return np.asarray((shown == NONE) | (shown == np.arange(len(self.names))))

    def _public(self, states: Array) -> Array:
        """The states as a spectator sees them, with all erased that any seat does not know."""
        game, rows = self.game, np.arange(len(states))
        masks, movers = np.empty((len(rows), game.actions), np.int8), states["player"].astype(np.int64)
        for step in range(game.players):  # the mover is first, as its mask needs its secrets
            seen = np.empty(len(rows), game.state_type)
            game.engine.views(states, game.tables, rows, (movers + step) % game.players, seen, masks)
            states = seen
        return states

    def _possible(self, states: Array) -> Array:
        """`allowed`, less each secret that would leave another seat with none."""
        return self.allowed(states)

    def _fits(self, states: Array, seats: Array) -> Array:
        """bool `[states, seats, secrets]`: what follows from knowing one seat's secret in each state."""
        own = self.secret_of(states, seats)[:, None, None]
        is_own, is_seat = np.arange(len(self.names)) == own, np.arange(self.game.players) == seats[:, None]
        others = ~is_own if self.distinct else True
        return np.asarray((own == NONE) | np.where(is_seat[..., None], is_own, others))

    def _weighted(self, allowed: Array) -> Array:
        """Some `[..., secrets]` that are allowed, each with its weight at the deal."""
        return np.asarray(allowed * np.array(self.weights if len(self.weights) else 1, np.float64))

    def _joint(self, weights: Array) -> Array:
        """`joint_weights`, for the deals of this game."""
        if self.distinct and self.names:
            return joint_weights(weights)
        totals = weights.sum(-1, keepdims=True)
        return np.asarray(weights / np.where(totals > 0, totals, 1) * totals.prod(-2, keepdims=True))

    def _beliefs(self, states: Array, weights: Array) -> Array:
        """`[states, seats, secrets]` probabilities, from each seat's own weights."""
        joint = self._joint(weights)
        for row in np.flatnonzero(states["player"] == OVER):  # a showdown says whose secret beat whose
            joint[row] = self._joint(weights[row] * self.cases(states[row : row + 1])).sum(0)
        return np.asarray(joint / joint.sum(2, keepdims=True))

    def _prior(self, states: Array, seats: Array) -> Array:
        """`[states, seats, secrets]`: each seat's own weights from the rules, for one viewer in each."""
        return self._weighted(self.allowed(states) & self._fits(states, seats))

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
    (_add_deals if flat.shape[2] <= FEW_SECRETS else _add_deals_by_secret)(flat, joint)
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


@kernel
def _add_deals_by_secret(weights: Array, joint: Array) -> None:
    """The same over the sets of seats that hold the earlier secrets, which are few even for a whole deck."""
    seats, secrets = weights.shape[1:]
    sets = 1 << seats
    for row in range(len(weights)):
        before, after = np.zeros((secrets + 1, sets)), np.zeros((secrets + 1, sets))
        before[0, 0] = after[secrets, sets - 1] = 1
        for secret in range(secrets):
            for dealt in range(sets):
                before[secret + 1, dealt] += before[secret, dealt]  # nobody holds this secret
                for seat in range(seats):
                    if not dealt >> seat & 1:
                        weight = before[secret, dealt] * weights[row, seat, secret]
                        before[secret + 1, dealt | 1 << seat] += weight
        for secret in range(secrets - 1, -1, -1):
            for dealt in range(sets):
                after[secret, dealt] = after[secret + 1, dealt]
                for seat in range(seats):
                    if not dealt >> seat & 1:
                        onward = weights[row, seat, secret] * after[secret + 1, dealt | 1 << seat]
                        after[secret, dealt] += onward
                        joint[row, seat, secret] += before[secret, dealt] * onward

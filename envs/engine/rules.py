"""The kernels that a game supplies. `setup` is the record of what its options fix, such as its deck."""

from typing import Any, Protocol

from tatemae.envs.engine.dice import Dice
from tatemae.envs.engine.state import Array


class Rules(Protocol):
    """A module with these functions. Only `sample` may allocate."""

    def start(self, state: Any, setup: Any) -> None:
        """Prepare a state of zeros, whose header is set, for its first chance event.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
        """

    def chance_stream(self, state: Any) -> int:
        """A number that names the pending chance event, and that the players' moves disturb little.

        Args:
            state: The game's record.
        """

    def draw_chance(self, state: Any, setup: Any, dice: Dice, outcome: Any) -> None:
        """Roll the pending chance event into `outcome`, and leave the state alone.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            dice: The only source of randomness: see `roll`.
            outcome: A record of the game's `outcome_type`.
        """

    def apply_chance(self, state: Any, setup: Any, outcome: Any) -> None:
        """Apply an outcome, which may have come from a record, and set `player`.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            outcome: A record of the game's `outcome_type`.
        """

    def is_legal(self, state: Any, setup: Any, action: int) -> bool:
        """Whether the seat to move may take this action, which is within the action space.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            action: From 0 to `actions` - 1.
        """

    def write_mask(self, state: Any, setup: Any, mask: Array) -> None:
        """Write the whole mask of the seat to move, from a state or from that seat's view.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            mask: int8 `[actions]`, which still holds old values.
        """

    def apply(self, state: Any, setup: Any, action: int) -> None:
        """Play a legal action. If it ends the game, set `player` to OVER and set `winners`.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            action: One that `is_legal` accepted.
        """

    def score(self, state: Any, seat: int) -> int:
        """A seat's score so far, which must be public.

        If points change hands only at the end, charge `state.forfeiter` here, or a forfeit would be free.

        Args:
            state: The game's record.
            seat: Its number, from 0.
        """

    def hide(self, state: Any, seat: int) -> None:
        """Erase what the seat does not know.

        Args:
            state: A copy of the game's record.
            seat: Whose view it is to be.
        """

    def sample(self, state: Any, setup: Any, dice: Dice) -> None:
        """Fill in what `hide` erased from the view of `state.seat`, with the deal's own probabilities.

        Args:
            state: A copy of the view's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            dice: The only source of randomness: see `roll`.
        """

    def encode(self, state: Any, setup: Any, seat: int, out: Array) -> None:
        """Write the seat's whole tensor, reading nothing that `hide` would erase.

        Args:
            state: The game's record, or that seat's view's.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            seat: The observer.
            out: `[size]`, which still holds old values. It can be int8 if the game has a `scale`.
        """

    def encode_secrets(self, state: Any, setup: Any, out: Array) -> None:
        """Write everything that is hidden from anyone, into zeros.

        Args:
            state: The game's record.
            setup: What the options fix, as `Game.fill_setup` wrote it.
            out: float32, of the size of `secrets_layout`.
        """

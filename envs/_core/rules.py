"""The kernels that a game supplies. `setup` is the record of what its options fix, such as its deck."""

from typing import Any, Protocol

from tatemae.envs._core.dice import Dice
from tatemae.envs._core.state import Array


class Rules(Protocol):
    """A module with these functions. Only `sample` may allocate."""

    def start(self, state: Any, setup: Any) -> None:
        """Prepare a state of zeros, whose header is set, for its first chance event."""

    def chance_stream(self, state: Any) -> int:
        """A number that names the pending chance event, and that the players' moves disturb little."""

    def draw_chance(self, state: Any, setup: Any, dice: Dice, outcome: Any) -> None:
        """Roll the pending chance event into `outcome`, and leave the state alone."""

    def apply_chance(self, state: Any, setup: Any, outcome: Any) -> None: ...

    def is_legal(self, state: Any, setup: Any, action: int) -> bool:
        """Whether the seat to move may take this action, which is within the action space."""

    def write_mask(self, state: Any, setup: Any, mask: Array) -> None:
        """Write the whole mask of the seat to move, from a state or from that seat's view."""

    def apply(self, state: Any, setup: Any, action: int) -> None:
        """Play a legal action. If it ends the game, set `player` to OVER and set `winners`."""

    def score(self, state: Any, seat: int) -> int: ...

    def hide(self, state: Any, seat: int) -> None:
        """Erase what the seat does not know."""

    def sample(self, state: Any, setup: Any, dice: Dice) -> None:
        """Fill in what `hide` erased from the view of `state.seat`, with the deal's own probabilities."""

    def encode(self, state: Any, setup: Any, seat: int, out: Array) -> None:
        """Write the seat's whole tensor, reading nothing that `hide` would erase."""

    def encode_secrets(self, state: Any, setup: Any, out: Array) -> None:
        """Write everything that is hidden from anyone, into zeros."""

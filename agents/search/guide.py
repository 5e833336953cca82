"""What search knows about a game beyond its rules. This one knows nothing, and so fits any game.

A game may bring its own as `guide.py` in its folder of bots, with all the same names.
"""

from typing import Any

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import Dice
from tatemae.envs.engine.state import NONE, Array

PLAYOUTS = 20_000  # the default budget of `search`
LOOKAHEADS = 400  # and of search on top of a network
STEP = 100.0  # how far a network's values move its policy: log odds for each unit of win share
SECRETS = 0  # the last axis of beliefs
STOPS_AT_CHANCE = False  # whether a playout ends at the next chance event


@kernel
def infer_beliefs(view: Any, beliefs: Array) -> None:
    """Write `[seats, SECRETS]` weights for the rivals' secrets, from how they have played."""


@kernel
def determinise(state: Any, seat: int, beliefs: Array, dice: Dice) -> None:
    """Adjust a state that was sampled for the seat with the deal's own probabilities.

    It may take back moves that the seat has not seen, and search will then play them again.
    """


@kernel
def choose(state: Any, setup: Any, key: Any) -> int:
    """A playout's move, from what the mover knows, or NONE for any legal one. The key is the playout's."""
    return NONE


@kernel
def spread(state: Any) -> float:
    """Where a playout has ended, the lead in points that multiplies the odds of winning by e.

    With 0, only the result counts.
    """
    return 0.0

"""A Sasanqua network that values public positions, for a bot that solves each round. See `solver/`.

Checkpoints depend on this file and on the inputs that it imports: a change needs a new kind beside it.
"""

from torch import Tensor, nn

from tatemae.agents.games.sasanqua.afterstates import UNIT
from tatemae.agents.games.sasanqua.solver.bot import SolvingBot
from tatemae.agents.games.sasanqua.solver.cards import FACE
from tatemae.agents.games.sasanqua.solver.inputs import INPUTS
from tatemae.agents.networks import Arrays, Network
from tatemae.agents.networks.layers import small_linear
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, whole_number

MAX_LEAVES = 100_000


class SolvingNetwork(Network):
    """`leaves` is the most that a move's search values with two players, and more players get fewer.

    `softness` is the temperature of its solutions, in log odds of winning.
    """

    any_options = any_players = jit = True
    _bot = SolvingBot

    def __init__(self, game: Game, width: int = 128, leaves: int = 1500, softness: float = 0.024) -> None:
        super().__init__()
        if not 0.001 <= softness <= 10:
            raise InputError(f"softness must be from 0.001 to 10, not {softness}")
        self.leaves, self.softness = whole_number("leaves", leaves, 0, MAX_LEAVES), softness
        last = (width + 1) // 2
        self.seat = nn.Linear(INPUTS, width)
        self.own = nn.Linear(width, width, bias=False)
        self.pooled = nn.Linear(width, width)
        self.narrow = nn.Linear(width, last)
        self.own_again = nn.Linear(last, last, bias=False)
        self.pooled_again = nn.Linear(last, last)
        self.share = small_linear(last, 1)  # the logit of the seat's win share
        self.error = small_linear(last, 1)  # how far that share will prove to be from its solved value
        # Their products with a card's face: its term, and the log odds that a hand which holds it plays it.
        self.tastes = small_linear(last, FACE)
        self.leanings = small_linear(last, FACE)

    def summarise(self, inputs: Tensor) -> Tensor:
        """`[positions, seats, units]`, which the heads read."""
        seats = self.seat(inputs.float() * (2 / UNIT)).relu()
        hidden = self.own(seats).add(self.pooled(seats.mean(1, keepdim=True))).relu()
        hidden = self.narrow(hidden).relu()
        summary: Tensor = (
            hidden + self.own_again(hidden).add(self.pooled_again(hidden.mean(1, keepdim=True))).relu()
        )
        return summary

    def read(self, views: Views) -> Arrays:
        raise InputError(
            "a solving network learns from solved rounds, and not by PPO: use the preset champion-3"
        )


NETWORK = SolvingNetwork

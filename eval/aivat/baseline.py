"""The frozen value function that luck is measured with."""

from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from tatemae.agents.bot import Bot, RandomBot
from tatemae.agents.registry import champions, load
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import OVER, Array, copy_records

if TYPE_CHECKING:
    from tatemae.agents.networks.bot import NetworkBot

CHAMPION = "champion-1"  # it never changes, so neither do the estimates
LOOK_AHEAD = 2  # stretches, where there is no critic
LOOK_AHEAD_PICKS = 8  # rounded up to whole rounds


class Baseline:
    """A position is played on for `depth` stretches, and then valued by the champion's critic.

    A game with no champion has `random` to stand in, and an equal share for every unfinished position.
    """

    def __init__(self, game: Game) -> None:
        self.game, self._has_critic = game, CHAMPION in champions(game.id)
        if game.simultaneous:  # the critic misses most of what the next picks are about to bring
            self.depth = -(-LOOK_AHEAD_PICKS // game.players)
        else:
            self.depth = 0 if self._has_critic else LOOK_AHEAD

    @cached_property
    def stand_in(self) -> Bot:
        """It moves, while looking ahead, for the seats whose policies are unknown."""
        return _champion(self.game.id) if self._has_critic else RandomBot()

    def value(self, states: Array, seats: Array) -> Array:
        """`[states]`: one seat's win share in each full state, or the share that it can expect."""
        winners, live = states["winners"].astype(np.int64), np.flatnonzero(states["player"] != OVER)
        values = (winners >> seats & 1) / np.maximum(np.bitwise_count(winners), 1)
        values[live] = 1 / self.game.players
        if self._has_critic and len(live):
            from tatemae.agents.networks.critic import foresee  # it loads torch

            network = _champion(self.game.id).network
            values[live] = foresee(network, self.game, copy_records(states, live), seats[live])["shares"]
        return np.asarray(values)


@cache
def _champion(game: str) -> "NetworkBot":
    """It gives no warning about other rules, as any policy and any critic will do."""
    from tatemae.agents.networks.bot import NetworkBot, network_of  # it loads torch

    return NetworkBot(network_of(load(CHAMPION, game), CHAMPION))

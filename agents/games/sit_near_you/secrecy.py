"""Which of Sit Near You's decisions pay the trainer's charge on leaks."""

import numpy as np

from tatemae.agents.games.sit_near_you.features import narrow_down
from tatemae.envs.builtin.sit_near_you.state import PLACE
from tatemae.envs.compile.bits import count_bits
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import MAX_SEATS, Array
from tatemae.envs.engine.view import Views


def charged(views: Views) -> Array:
    """Guesses and bets pay too, as a player seldom names their own crush, and is bolder for knowing it.

    Nothing is charged once a player is exposed, on a year's last turn, or for cashing in a certain crush.
    """
    return _charged(views._data)


@kernel
def _charged(views: Array) -> Array:
    pays, possible = np.zeros(len(views), np.bool_), np.empty(MAX_SEATS, np.int64)
    for row in range(len(views)):
        view = views[row]
        pays[row] = view.empty != 0 and not view.exposed[view.seat]
        if view.phase != PLACE:
            narrow_down(view, possible)
            for rival in range(view.players):
                if rival != view.seat and not view.exposed[rival] and count_bits(possible[rival]) == 1:
                    pays[row] = False
    return pays

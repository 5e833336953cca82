"""`readable`: a family of greedy players, for training leagues.

Each game draws new habits: how much the player likes takes, how good a card must be before they take it,
how much they enjoy spoiling a rival's front card, and how sloppy they are.
"""

from typing import Any

import numpy as np

from tatemae.agents.games.sasanqua.features import BLOCKED, HAUL, POINT, POINTS, TAKES, appraise_field, haul
from tatemae.envs.builtin.sasanqua.state import CELLS, SEATS, TAKE, Setup, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import mix, uniform
from tatemae.envs.engine.state import NONE, Array

# Each habit is a number in [0, 1).
LIKES_TAKES, STANDARDS, GREED, SPITE, SLOPPINESS, COMPANY = range(6)


@kernel
def readable(views: Array, tables: Array, keys: Array, actions: Array) -> None:
    worth = np.empty((SEATS, CELLS, HAUL), np.float32)
    for row in range(len(views)):
        actions[row] = pick(views[row], tables[0], worth, keys[row])


@kernel
def habits_of(view: State) -> Any:
    """A key that lasts the game, as it comes from the first field. Half the tables share one."""
    key = mix(0, 0)
    for cell in range(CELLS):
        key = mix(key, view.supply[cell])
    return mix(key, view.seat * (uniform(key, COMPANY) < 0.5))


@kernel
def pick(view: State, setup: Setup, worth: Array, key: Any) -> int:
    me, habits, still = view.seat, habits_of(view), setup.cells[0]
    likes_takes, standards = 5 * uniform(habits, LIKES_TAKES), 4 * uniform(habits, STANDARDS)
    greed, spite = 3 * uniform(habits, GREED), max(1.5 * uniform(habits, SPITE) - 0.9, 0)
    noise = 0.1 + 4 * uniform(habits, SLOPPINESS) ** 3
    for seat in range(view.players):
        appraise_field(view, setup, seat, worth)
    best, best_score = NONE, -np.inf
    for card in range(setup.actions):
        if not view.hand[me, card]:
            continue
        score = noise * uniform(key, card)
        for seat in range(view.players):
            gain = haul(setup, worth, seat, setup.source[me, card], still)
            value = gain[POINTS] / POINT + likes_takes * gain[TAKES] - gain[BLOCKED]
            if seat != me:
                score -= spite * value
            else:
                score += value + greed * (value - standards) * (setup.kind[card] == TAKE)
        if score > best_score:
            best, best_score = card, score
    return best

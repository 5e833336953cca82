"""What search knows about Sasanqua. agents/search/guide.py describes each name."""

from typing import Any

from tatemae.agents.search.guide import infer_beliefs as infer_beliefs
from tatemae.envs.builtin.sasanqua.rules import is_withered
from tatemae.envs.builtin.sasanqua.state import SEATS, TAKE, Setup, State
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.dice import Dice, uniform
from tatemae.envs.engine.state import NONE, Array

PLAYOUTS = 4000
LOOKAHEADS = 640
STEP = 400.0
SECRETS = 0
STOPS_AT_CHANCE = False
EAGERNESS = 3  # how much likelier a safe take is than a shift or a swap


@kernel
def determinise(state: State, seat: int, beliefs: Array, dice: Dice) -> None:
    """The sampler's hidden picks are uniform. Take them back, for a better player to make."""
    state.pick[:] = NONE
    state.player = 0


@kernel
def choose(state: State, setup: Setup, key: Any) -> int:
    """A card at random, with takes early, unless a withered card would spoil one."""
    seat = state.player
    spoilt = False
    for place in range(setup.withered_count):
        spoilt |= is_withered(setup, state.field[setup.withered_cells[seat, place]])
    hand, takes = state.hand[seat], 0
    for card in range(setup.actions):
        takes += hand[card] * (setup.kind[card] == TAKE)
    others = state.hand_size[seat] - takes
    weight = 0 if spoilt and others else EAGERNESS
    place = int(uniform(key, state.rounds * SEATS + seat) * (weight * takes + others))
    for card in range(setup.actions):
        place -= hand[card] * (weight if setup.kind[card] == TAKE else 1)
        if place < 0:
            return card
    return NONE


@kernel
def spread(state: State) -> float:
    return 5.0

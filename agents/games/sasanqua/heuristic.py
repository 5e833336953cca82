"""The `heuristic` baseline for Sasanqua. A fixed yardstick: never tune it or train against it."""

from tatemae.envs.builtin.sasanqua.rules import is_withered
from tatemae.envs.builtin.sasanqua.state import FRONT, TAKE, UPGRADE, Setup, State
from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.engine.dice import uniform
from tatemae.envs.engine.state import NONE, Array

NOISE = 0.5


@lean_kernel
def heuristic(views: Array, tables: Array, keys: Array, actions: Array) -> None:
    setup = tables[0]
    for row in range(len(views)):
        view = views[row]
        best, best_score = NONE, -1e9
        for card in range(setup.actions):
            if view.hand[view.seat, card]:
                score = card_score(view, setup, card) + NOISE * uniform(keys[row], card)
                if score > best_score:
                    best, best_score = card, score
        actions[row] = best


@kernel
def card_score(view: State, setup: Setup, card: int) -> int:
    after = haul(view, setup, setup.source[view.seat, card])
    return 2 * after - 2 if setup.kind[card] == TAKE else after


@kernel
def haul(view: State, setup: Setup, source: Array) -> int:
    """What a take is worth after the field is moved by `source`."""
    withered, penalty = False, -1
    for place in range(setup.withered_count):
        card = view.field[source[setup.withered_cells[view.seat, place]]]
        if is_withered(setup, card):
            withered = True
            penalty += setup.points[card]
    if withered:
        return penalty
    front = view.field[source[setup.cells[view.seat, FRONT]]]
    return 4 if setup.kind[front] == TAKE or setup.kind[front] == UPGRADE else int(setup.points[front])

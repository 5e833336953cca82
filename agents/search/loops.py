"""Search's compiled loops. `specialise` makes one copy of this module for each game."""

from math import exp
from typing import TYPE_CHECKING, Any, cast

from tatemae.envs.compile.kernel import kernel, lean_kernel
from tatemae.envs.compile.memory import put_record
from tatemae.envs.engine.dice import load_dice, mix, uniform
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array

if TYPE_CHECKING:
    from tatemae.agents.search import guide
    from tatemae.envs.engine import loops as engine
    from tatemae.envs.engine.rules import Rules

    rules = cast(Rules, None)

# Streams under a sample's key. The engine's sampler takes 0 and 1.
BELIEF, GUIDED, UNGUIDED = 2, 3, 4
SMOOTHING = 0.75  # the share of a finished playout's payoff that comes from the margin


@kernel
def make_world(
    views: Array, row: int, beliefs: Array, setup: Any, dice: Any, key: Any, out: Array, slot: int
) -> None:
    """A full state that fits the view, with the secrets weighted by the beliefs."""
    engine.make_sample(views, row, setup, dice, key, out, slot)
    load_dice(dice, mix(key, BELIEF))
    guide.determinise(out[slot], views[row].seat, beliefs, dice)


@kernel
def make_worlds(
    views: Array, rows: Array, beliefs: Array, tables: Array, scratch: Array, keys: Array, out: Array
) -> None:
    for slot, row in enumerate(rows):
        make_world(views, row, beliefs[row], tables[0], scratch[0].dice, keys[slot], out, slot)


@lean_kernel
def infer_beliefs(views: Array, beliefs: Array) -> None:
    for row in range(len(views)):
        guide.infer_beliefs(views[row], beliefs[row])


@kernel
def any_legal(state: Any, setup: Any, key: Any, mask: Array) -> int:
    rules.write_mask(state, setup, mask)
    legal = 0
    for action in range(len(mask)):
        legal += mask[action]
    place = int(uniform(key, 0) * legal)
    for action in range(len(mask)):
        place -= mask[action]
        if place < 0:
            return action
    return NONE


@kernel
def payoff(state: Any, setup: Any, seat: int) -> float:
    """The seat's lead under the score reward, and otherwise its chance of winning."""
    spread, lead, odds = guide.spread(state), 0.0, 0.0
    if not (spread or setup.score_reward):
        return engine.win_share(state, seat)
    for other in range(state.players):
        behind = rules.score(state, other) - rules.score(state, seat)
        lead -= behind / state.players
        odds += exp(min(behind / spread, 50.0)) if spread else 0.0
    if setup.score_reward:
        return lead
    if state.player != OVER:
        return 1 / odds
    return SMOOTHING / odds + (1 - SMOOTHING) * engine.win_share(state, seat)


@lean_kernel
def playout(
    states: Array, tables: Array, scratch: Array, mask: Array, seat: int, first: int, key: Any
) -> float:
    """Play on from `states[0]`, in `states[1]`, with `first` as the seat's first move."""
    put_record(states, 1, states[0])
    state, setup = states[1], tables[0]
    guided, unguided = mix(key, GUIDED), mix(key, UNGUIDED)
    while state.player != OVER and not (state.player == CHANCE and guide.STOPS_AT_CHANCE):
        if state.player == CHANCE:
            engine.resolve_chance(state, setup, scratch[0].dice, scratch[0].outcome)
            continue
        if first != NONE and state.player == seat:
            action, first = first, NONE
        else:
            action = guide.choose(state, setup, guided)
        if action == NONE:
            unguided = mix(unguided, 0)
            action = any_legal(state, setup, unguided, mask)
        rules.apply(state, setup, action)
    return payoff(state, setup, seat)


@kernel
def try_moves(
    views: Array,
    row: int,
    beliefs: Array,
    tables: Array,
    scratch: Array,
    states: Array,
    mask: Array,
    keys: Array,
    moves: Array,
    totals: Array,
) -> None:
    """Sample a state for each key, and add to each move's total its payoff in all of them."""
    for key in keys:
        make_world(views, row, beliefs, tables[0], scratch[0].dice, key, states, 0)
        for place in range(len(moves)):
            totals[place] += playout(states, tables, scratch, mask, views[row].seat, moves[place], key)

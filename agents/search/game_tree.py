"""The whole tree of a small game, with every deal and every move."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import CHANCE, NONE, Array, copy_records, join_records
from tatemae.envs.engine.view import Views, views_of
from tatemae.envs.errors import InputError

MAX_POSITIONS = 1_000_000
MAX_BYTES = 500 << 20  # of their states and masks
MAX_DEPTH = 200  # moves and chance events in one game


class Unsolvable(InputError):
    """No exact answer can be given for this game, or for this bot."""


@dataclass(frozen=True)
class GameTree:
    """Each array has an entry for each position. They lie depth by depth, and so the root is first."""

    depths: list[slice]  # the positions at each
    states: Array
    parent: Array
    action: Array  # the move that leads here, or NONE
    chance: Array  # the probability of all the chance events that lead here
    returns: Array  # [positions, seats] the rewards so far
    view: Array  # at a decision, the mover's row of `views`; otherwise NONE
    views: Views  # every information state, once


class _Branches(NamedTuple):
    """Some positions, with their parents counted within the depth before."""

    states: Array
    parent: Array
    action: Array
    chance: Array
    returns: Array


def game_tree(game: Game, most: int = MAX_POSITIONS) -> GameTree:
    """Raises Unsolvable if it has more than `most` positions."""
    levels = list(_levels(game, min(most, MAX_BYTES // (game.state_type.itemsize + game.actions))))
    ends = list(accumulate((len(level.states) for level in levels), initial=0))
    states, parent, action, chance, returns = _joined(levels)
    parent[1:] += np.repeat(ends[:-2], np.diff(ends)[1:]).astype(np.int64)
    deciding, view = np.flatnonzero(states["player"] >= 0), np.full(len(states), NONE)
    views = views_of(game, states, deciding, states["player"][deciding])
    raw = views._data.view(f"V{states.itemsize}")
    _, first, view[deciding] = np.unique(raw, return_index=True, return_inverse=True)
    depths = [slice(start, end) for start, end in pairwise(ends)]
    return GameTree(depths, states, parent, action, chance, returns, view, views.select(first))


def _levels(game: Game, most: int) -> Iterator[_Branches]:
    """The positions at each depth in turn."""
    none, nothing = np.full(1, NONE), np.zeros((1, game.players))
    level, size = _Branches(game.fresh_states(1), none, none, np.ones(1), nothing), 1
    for _ in range(MAX_DEPTH + 1):
        yield level
        player = level.states["player"]
        deciding = np.flatnonzero(player >= 0)
        row, action = np.nonzero(views_of(game, level.states, deciding, player[deciding]).action_mask)
        deals = (each for at in np.flatnonzero(player == CHANCE) for each in _deals(game, level, at, most))
        dealt = list(islice(deals, max(most + 1 - size - len(row), 0)))
        if (size := size + len(row) + len(dealt)) > most:
            break
        level = _joined([_moves(game, level, deciding[row], action), *dealt])
        if not len(level.states):
            return
    raise _too_large(game, most)


def _joined(parts: list[_Branches]) -> _Branches:
    states, *others = zip(*parts, strict=True)
    return _Branches(join_records(states), *map(np.concatenate, others))


def _too_large(game: Game, most: int) -> Unsolvable:
    return Unsolvable(
        f"{game.title} is too large to solve exactly: the limits are {most:,} positions, "
        f"and {MAX_DEPTH} events in a game"
    )


def _moves(game: Game, level: _Branches, rows: Array, actions: Array) -> _Branches:
    states, rewards = copy_records(level.states, rows), np.zeros((len(rows), game.players))
    play, tables, scratch = game.engine.step_one, game.tables, game.scratch()
    for at, action in enumerate(actions.tolist()):
        play(states[at : at + 1], tables, scratch, action, rewards[at], False)
    return _Branches(states, rows, actions, level.chance[rows], level.returns[rows] + rewards)


def _deals(game: Game, level: _Branches, row: Any, most: int) -> Iterator[_Branches]:
    """Each outcome of one position's pending chance event, found by scripting its dice."""
    scripts: list[tuple[list[int], Array]] = [([], level.chance[[row]])]
    rows, no_move = np.array([row]), np.full(1, NONE)
    while scripts:
        rolls, chance = scripts.pop()
        state, scratch = copy_records(level.states, rows), game.scratch()
        dice = scratch["dice"]
        dice["scripted"], dice["length"], dice["script"][0, : len(rolls)] = True, len(rolls), rolls
        game.engine.roll_chance(state, game.tables, scratch)
        sides = int(dice["wanted"][0])
        # Deals are about as likely as each other, so one this rare means that there are too many.
        if chance[0] * most < 1 or sides > np.iinfo(dice["script"].dtype).max:
            raise _too_large(game, most)
        scripts += [([*rolls, side], chance / sides) for side in range(sides)]
        if not sides:
            game.engine.apply_chance(state, game.tables, scratch)
            yield _Branches(state, rows, no_move, chance, level.returns[rows])

"""The whole tree of a small game, with every deal and every move."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array, copy_records, join_records
from tatemae.envs.engine.view import Views, views_of
from tatemae.envs.errors import InputError

MAX_NODES = 200_000
MAX_DEPTH = 200  # moves and chance events in one game


class TooLarge(InputError):
    """The game's tree cannot be walked."""

    def __init__(self, game: Game) -> None:
        super().__init__(
            f"{game.title} is too large to solve exactly: the limits are {MAX_NODES:,} positions, "
            f"and {MAX_DEPTH} events in a game"
        )


@dataclass(eq=False)
class Node:
    """A position. Its branches are keyed by action, or after chance by a number that means nothing."""

    state: Array  # one record
    player: int  # a seat, CHANCE or OVER
    chance: float  # the probability of all the chance events that lead here
    returns: Array  # [seats] the rewards so far
    branches: dict[int, "Node"] = field(default_factory=dict)
    view: int = NONE  # at a decision, the mover's row of `GameTree.views`


@dataclass(frozen=True)
class GameTree:
    nodes: list[Node]  # each before its branches, and so the root first
    views: Views  # every information state, once


def game_tree(game: Game) -> GameTree:
    root = game.fresh_states(1)
    pending = [(Node(root, int(root["player"][0]), 1.0, np.zeros(game.players)), 0)]
    nodes: list[Node] = []
    while pending:
        node, depth = pending.pop()
        nodes.append(node)
        if node.player != OVER:
            node.branches = dict(
                enumerate(_deals(game, node)) if node.player == CHANCE else _moves(game, node)
            )
            pending += [(branch, depth + 1) for branch in node.branches.values()]
        if len(nodes) + len(pending) > MAX_NODES or depth > MAX_DEPTH:
            raise TooLarge(game)
    decisions = [node for node in nodes if node.player >= 0]
    states = join_records([node.state for node in decisions])
    views = views_of(game, states, np.arange(len(states)), states["player"])
    _, first, same = np.unique(
        views._data.view(f"V{states.itemsize}"), return_index=True, return_inverse=True
    )
    for node, row in zip(decisions, same.tolist(), strict=True):
        node.view = row
    return GameTree(nodes, views.select(first))


def _moves(game: Game, node: Node) -> Iterator[tuple[int, Node]]:
    scratch, rewards = game.scratch(), np.zeros(game.players)
    for action in range(game.actions):
        state = copy_records(node.state)
        if (player := game.engine.step_one(state, game.tables, scratch, action, rewards, False)) >= OVER:
            yield action, Node(state, player, node.chance, node.returns + rewards)


def _deals(game: Game, node: Node) -> Iterator[Node]:
    """Each outcome of the pending chance event, found by scripting its dice."""
    scripts: list[tuple[list[int], float]] = [([], node.chance)]
    while scripts:
        rolls, chance = scripts.pop()
        if chance * MAX_NODES < 1:  # deals are about as likely as each other, so there are too many
            raise TooLarge(game)
        scratch = game.scratch()
        dice = scratch["dice"]
        dice["scripted"], dice["length"], dice["script"][0, : len(rolls)] = True, len(rolls), rolls
        game.engine.roll_chance(node.state, game.tables, scratch)
        if (sides := int(dice["wanted"][0])) > np.iinfo(dice["script"].dtype).max:
            raise TooLarge(game)
        scripts += [([*rolls, side], chance / sides) for side in range(sides)]
        if not sides:
            state = copy_records(node.state)
            game.engine.apply_chance(state, game.tables, scratch)
            yield Node(state, int(state["player"][0]), chance, node.returns)

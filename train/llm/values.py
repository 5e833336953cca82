"""Each legal move's value to a seat, with so little noise that it can rank a group of answers.

In a small game the values are exact. Otherwise every move is played out in the same few worlds, up to the
seat's next turn, which a critic values.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import Bot, RandomBot, abilities
from tatemae.agents.opponents.attacker import SURPRISE
from tatemae.agents.opponents.likelihood import checked_policy
from tatemae.agents.search.game_tree import GameTree, Unsolvable, game_tree
from tatemae.agents.search.values import as_win_shares, critic_for, value_moves
from tatemae.envs.compile.kernel import lean_kernel
from tatemae.envs.engine.dice import derive, uniform
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, OVER, Array, copy_records, join_records
from tatemae.envs.engine.view import View, Views

PLAYOUTS = 800  # the most for a position, shared among its moves
FIRST_PLAYOUTS = 300
ERROR = 0.012  # of a win share. A position gets more worlds while a random sample of them would err by more.
FEWEST_MOVES = 24  # a position with fewer gets no more worlds than one with these
FEWEST_WORLDS = 8
WITHOUT_CRITIC = 8  # times as many play-outs, since each then ends in a win or a loss
POOL = 256  # the fewest worlds that are drawn, to choose among
RAKINGS = 10

Readable = Sequence[Bot | None]  # each seat's policy, or None where its moves say nothing


class Pool(NamedTuple):
    """What a seat can infer."""

    posterior: Array  # [seats, secrets]
    exact: bool  # whether every rival's policy is known, and every deal of the hidden hands was weighed
    worlds: Array  # full states, drawn from it


class Valuer:
    """It values moves for a table at which `bot` makes every later decision."""

    def __init__(self, game: Game, bot: Bot, playouts: int | None = None) -> None:
        self.game, self.bot, self._critic = game, bot, critic_for(bot, game)
        self._players = [_Steady(bot) if abilities(bot).policy else bot] * game.players
        usual = PLAYOUTS * (1 if self._critic else WITHOUT_CRITIC)
        self._playouts = playouts or usual
        self._error = ERROR * np.sqrt(usual / self._playouts)
        self._fewest = max(FEWEST_WORLDS, len(game.secrets.names))
        self.pool_size = max(POOL, 2 * (self._playouts // FEWEST_MOVES), 4 * self._fewest)
        self._solved: dict[tuple[int, ...], dict[View, Array]] = {}

    @cached_property
    def tree(self) -> GameTree | None:
        """The whole game, if its values can be exact."""
        if abilities(self.bot).policy or type(self.bot) is RandomBot:
            with suppress(Unsolvable):
                return game_tree(self.game)
        return None

    def exact(self, view: View, readable: Readable) -> Array:
        """`[legal moves]`, in a game with a `tree`."""
        assert self.tree
        if (table := tuple(map(id, readable))) not in self._solved:
            values = _action_values(self.tree, self.bot, readable)
            self._solved[table] = dict(zip(self.tree.views, values, strict=True))
        return np.asarray(self._solved[table][view][view.legal_actions])

    def played_out(self, views: Views, pools: Sequence[Pool], keys: Array) -> list[Array]:
        """`[legal moves]` for each view. A first few worlds show which positions need more."""
        moves = views.action_mask.sum(1)
        sizes = np.maximum(FIRST_PLAYOUTS // np.maximum(moves, FEWEST_MOVES), self._fewest)
        values, spreads = self._estimates(views, pools, sizes, derive(keys, 0))
        most = self._playouts // np.maximum(moves, FEWEST_MOVES)
        wanted = np.minimum((as_win_shares(self.game, spreads) / self._error) ** 2, most).astype(np.int64)
        if len(rows := np.flatnonzero(wanted >= self._fewest + sizes)):
            extra, backwards = (wanted - sizes)[rows], np.arange(self.pool_size)[::-1]
            others = [
                pools[row]._replace(worlds=copy_records(pools[row].worlds, backwards))
                for row in rows.tolist()
            ]
            more, _ = self._estimates(views.select(rows), others, extra, derive(keys[rows], 1))
            for row, size, found in zip(rows, extra, more, strict=True):
                values[row] = np.average([values[row], found], 0, [sizes[row], size])
        return values

    def _estimates(
        self, views: Views, pools: Sequence[Pool], sizes: Array, keys: Array
    ) -> tuple[list[Array], Array]:
        """Each view's values from so many worlds, and how far one world's gaps between its moves stray."""
        samples = [_stratified(self.game, pool, size) for pool, size in zip(pools, sizes, strict=True)]
        counts, owner = views.action_mask.sum(1), np.arange(len(views)).repeat(sizes)
        moves = np.argsort(views.action_mask == 0, axis=1, kind="stable")[:, : counts.max()]
        moves[np.arange(moves.shape[1]) >= counts[:, None]] = NONE
        worlds, keys = (
            join_records([worlds for worlds, _ in samples]),
            derive(keys[owner], np.arange(len(owner))),
        )
        results = value_moves(
            self.game, worlds, keys, views.seat[owner], moves[owner], self._players, self._critic
        )
        by_view = [results[owner == row, :count] for row, count in enumerate(counts)]
        spreads = [np.sqrt((each - each.mean(1, keepdims=True)).var(0).mean()) for each in by_view]
        return [weights @ each for (_, weights), each in zip(samples, by_view, strict=True)], np.array(
            spreads
        )


class _Steady(Bot):
    """It plays a bot's policy. With the same key it makes the same move, wherever the chances are much alike.

    So the rivals' luck is the same after each move that is tried, and cancels out of the gaps between them.
    """

    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.zeros(len(views), np.int64)
        _race(np.ascontiguousarray(self._bot.policy(views), np.float32), keys, actions)
        return actions


@lean_kernel
def _race(policy: Array, keys: Array, actions: Array) -> None:
    """The Gumbel-max trick: each action waits a random time, at the rate of its chance. The first wins."""
    for row in range(len(policy)):
        least = np.inf
        for action in range(policy.shape[1]):
            if policy[row, action] > 0:
                wait = -np.log1p(-uniform(keys[row], action)) / policy[row, action]
                if wait < least:
                    least, actions[row] = wait, action


def _stratified(game: Game, pool: Pool, size: int) -> tuple[Array, Array]:
    """Some worlds from the start of the pool, with weights that give each secret just its chance.

    What a guess is worth turns on whether it is right, and a few worlds drawn at random tell that badly.
    So the worlds are chosen to hold every secret, and their weights are then raked (Deming and Stephan 1940).
    """
    (posterior, _, worlds), weights = pool, np.full(size, 1 / size)
    if not game.secrets.names:
        return copy_records(worlds, np.arange(size)), weights
    secrets = worlds[game.secrets.field][:, : game.players]
    holds = secrets[..., None] == np.arange(len(game.secrets.names))  # [worlds, seats, secrets]
    flat, wanted = holds.reshape(len(worlds), -1).astype(np.float64), np.sqrt(posterior).ravel()
    times, taken = np.zeros(len(wanted)), np.zeros(len(worlds), np.bool_)
    for _ in range(size):
        best = np.where(taken, -1, flat @ (wanted / (times + 0.5))).argmax()
        taken[best], times = True, times + flat[best]
    for seat in [*range(game.players)] * RAKINGS:
        own = secrets[taken, seat]
        weights *= posterior[seat, own] / np.bincount(own, weights)[own]
    return copy_records(worlds, taken), weights / weights.sum()


def _action_values(tree: GameTree, bot: Bot, readable: Readable) -> Array:
    """`[views, actions]`: each move's value, over the positions that the mover cannot tell apart."""
    game, moved = tree.views.game, np.flatnonzero(tree.action != NONE)
    player, parent = tree.states["player"], tree.parent[moved]
    mover, view, action = player[parent], tree.view[parent], tree.action[moved]

    # The chance of each position, given the one before it: as the seats have played, and as the bot will.
    past = np.where(tree.action == NONE, tree.chance / tree.chance[tree.parent], 0.0)
    future = past.copy()
    future[moved] = _policy(bot, tree.views)[view, action]
    for seat, known in enumerate(readable):
        past[moved[mover == seat]] = _policy(known, tree.views)[view, action][mover == seat] + SURPRISE

    reach = np.ones(len(past))
    for depth in tree.depths[1:]:
        reach[depth] = reach[tree.parent[depth]] * past[depth]
    returns = tree.returns * (player == OVER)[:, None]
    for depth in reversed(tree.depths[1:]):
        np.add.at(returns, tree.parent[depth], returns[depth] * future[depth, None])

    totals, weights = np.zeros((2, *tree.views.action_mask.shape))
    np.add.at(totals, (view, action), reach[parent] * returns[moved, mover])
    np.add.at(weights, (view, action), reach[parent])
    values = totals / np.where(weights > 0, weights, 1)
    return np.asarray(values if game.reward == "score" else (values * (game.players - 1) + 1) / game.players)


def _policy(bot: Bot | None, views: Views) -> Array:
    weights = (checked_policy(bot, views) if abilities(bot).policy else 1.0) * views.action_mask.astype(float)
    return np.asarray(weights / weights.sum(1, keepdims=True))

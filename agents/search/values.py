"""Valuing moves by play-outs, in the game's own reward. Every move is tried in the same worlds.

A *world* is a full state that fits a view. A *value* is a win share or, under the score reward, the points
by which the seat leads the mean.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities, members
from tatemae.agents.play import play_on
from tatemae.agents.search.draws import draw_secrets
from tatemae.envs.engine.batch import Batch, Snapshot, Step
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.engine.view import Views

GAMES_AT_ONCE = 4096
BEFORE, AFTER = 5, 6  # streams under a world's key, for the decisions around the move
POINT = 0.04  # about the win share that a point's lead is worth

Critic = Callable[[Batch, Array], Array]  # the mover's value in some slots of unfinished games
# A bot for each seat. For one simultaneous round and a critic, `[worlds, seats]` picks will do instead.
Players = Sequence[Bot] | Array


class Playouts:
    """Games that are played on from full states. All their `keys` move on with each step."""

    def __init__(self, game: Game, states: Array, keys: Array) -> None:
        self.batch, self.keys = Batch(game, len(states), restart=False, observe=False), keys
        self.step = self.batch.restore(Snapshot(game, states))

    def play(self, choose: Callable[[Array], Array], going: Callable[[Array], Array]) -> None:
        """Step while any game is `going(movers)`, with the actions that `choose(rows)` gives."""

        def chosen(step: Step, rows: Array) -> Array:
            actions, self.keys = choose(rows), derive(self.keys, 0)
            return actions

        play_on(self.batch, self.step, chosen, lambda step: going(step.player))


def sample_worlds(views: Views, keys: Array, beliefs: Array | None = None) -> Array:
    """A world for each of the `[views, samples]` keys, end to end. Picks not yet shown are taken back.

    Secrets follow the `[views, seats, secrets]` weights in `beliefs`, and otherwise the deal's own chances.
    """
    secrets, view = views.game.secrets, np.arange(len(views)).repeat(keys.shape[1])
    worlds = sample_states(views.select(view), keys.ravel())
    secrets.reopen(worlds)
    if beliefs is not None:
        generator = np.random.default_rng(keys[0, :1])
        for seat, drawn in enumerate(draw_secrets(secrets, beliefs[view], generator).T):
            secrets.assume(worlds, np.full(len(worlds), seat), drawn, None)
    return worlds


def value_moves(
    game: Game,
    worlds: Array,
    keys: Array,
    seats: Array | int,
    moves: Array,
    players: Players,
    critic: Critic | None = None,
) -> Array:
    """`[worlds, moves]`: the value to a seat of making each move at its next decision.

    Args:
        game: Its `reward` decides what a value is.
        worlds: Full states.
        keys: A uint64 for each world, for the bots. Neither these nor the deals depend on the move.
        seats: One seat, or one for each world.
        moves: `[moves]` or `[worlds, moves]` actions. NONE is padding, and gets the value 0.
        players: Who makes all the other decisions.
        critic: It values the seat's next turn after a rival's. Without it, games are played to the end.
    """
    seats, moves = np.broadcast_to(seats, len(worlds)), np.broadcast_to(moves, (len(worlds), moves.shape[-1]))
    values, size = np.zeros(moves.shape), max(GAMES_AT_ONCE // int((moves != NONE).sum(1).max()), 1)
    for start in range(0, len(worlds), size):
        at = slice(start, start + size)
        own = players[at] if isinstance(players, np.ndarray) else players
        tried = _try_moves(game, copy_records(worlds, at), keys[at], seats[at], moves[at], own, critic)
        values[at][moves[at] != NONE] = tried
    return values


def _try_moves(
    game: Game,
    worlds: Array,
    keys: Array,
    seats: Array,
    moves: Array,
    players: Players,
    critic: Critic | None,
) -> Array:
    before = Playouts(game, worlds, derive(keys, BEFORE, 0))
    before.play(lambda rows: _choose(players, before, rows, rows), lambda mover: mover != seats)

    world, move = np.nonzero(moves != NONE)
    games = Playouts(game, copy_records(before.batch._states, world), derive(keys, AFTER, 0)[world])
    games.batch.step(moves[world, move])
    seats, answered = seats[world], np.zeros(len(world), np.bool_)

    def once_a_world(rows: Array) -> Array:
        asked, first, same = np.unique(world[rows], return_index=True, return_inverse=True)
        return np.asarray(_choose(players, games, rows[first], asked)[same])

    def goes_on(mover: Array) -> Array:
        answered[mover != seats] = True
        return np.asarray(~answered | (mover != seats) | (critic is None))

    if game.simultaneous:  # those who pick later in the round cannot tell the moves apart
        games.play(once_a_world, lambda mover: mover > seats)
    if game.simultaneous and critic:  # it is not shown the next round's picks, so any will do
        games.play(lambda rows: games.step.action_mask[rows].argmax(1), lambda mover: mover < seats)
    else:
        games.play(lambda rows: _choose(players, games, rows, world[rows]), goes_on)

    results = _leads(games.batch.final_scores) if game.reward == "score" else games.batch.win_shares
    values = results[np.arange(len(world)), seats]
    if critic and len(rows := np.flatnonzero(~games.step.done)):
        values[rows] = critic(games.batch, rows)
    return np.asarray(values)


def _choose(players: Players, games: Playouts, rows: Array, worlds: Array) -> Array:
    movers = games.step.player[rows]
    if isinstance(players, np.ndarray):
        return np.asarray(players[worlds, movers])
    actions = np.empty(len(rows), np.int64)
    for bot in {id(bot): bot for bot in players}.values():
        if (theirs := np.array([each is bot for each in players])[movers]).any():
            actions[theirs] = bot.choose_batch(games.batch.views(rows[theirs]), games.keys[rows[theirs]])
    return actions


def critic_for(bot: Bot | None, game: Game) -> Critic | None:
    """The bot's estimate of values, if it has one. Its `values` are win shares, so points need a network."""
    if bot is None or not abilities(bot).values:
        return None
    if game.reward == "win":
        return partial(_win_shares, bot)
    from tatemae.agents.networks.bot import PolicyBot  # these load torch
    from tatemae.agents.networks.critic import foresee

    def leads(network: Any, batch: Batch, rows: Array) -> Array:
        states = batch.snapshot(rows).states
        seats = states["player"].astype(np.int64)
        return np.asarray(
            _leads(batch.scores())[rows, seats] + foresee(network, game, states, seats)["points"]
        )

    dealt = Batch(game, 1, seed=0, observe=False)
    mover = dealt.reset().player
    for member in members(bot):
        network = member._critic_network() if isinstance(member, PolicyBot) else None
        if network and "points" in foresee(network, game, dealt._states, mover):
            return partial(leads, network)
    return None


def as_win_shares(game: Game, values: Array) -> Array:
    """Values on the scale of win shares, so that one step size serves both rewards."""
    return values * POINT if game.reward == "score" else values


def _win_shares(bot: Bot, batch: Batch, rows: Array) -> Array:
    views = batch.views(rows)
    return np.asarray(bot.values(views)[np.arange(len(rows)), views.seat])


def _leads(scores: Array) -> Array:
    return np.asarray(scores - scores.mean(1, keepdims=True))

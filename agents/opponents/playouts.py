"""Playing several moves out in the same worlds, so that their results can be compared in pairs."""

from collections.abc import Sequence

import numpy as np

from tatemae.agents.bot import BOT_STREAM, Bot
from tatemae.envs.engine.batch import Batch, Snapshot
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records

GAMES_AT_ONCE = 4096


def play_out(game: Game, worlds: Array, keys: Array, seat: int, moves: Array, bots: Sequence[Bot]) -> Array:
    """`[worlds, moves]`: the seat's win share, or its return under the score reward, after each move.

    The move is the seat's next decision in a full state, and `bots`, one for each seat, make all the
    others. A world's deals and its bots' keys are the same whatever the move.
    """
    size = max(GAMES_AT_ONCE // len(moves), 1)
    blocks = [slice(start, start + size) for start in range(0, len(worlds), size)]
    return np.concatenate([_play(game, worlds[at], keys[at], seat, moves, bots) for at in blocks])


def _play(game: Game, worlds: Array, keys: Array, seat: int, moves: Array, bots: Sequence[Bot]) -> Array:
    world, move = np.divmod(np.arange(len(worlds) * len(moves)), len(moves))
    batch = Batch(game, len(world), restart=False, observe=False)
    step = batch.restore(Snapshot(game, copy_records(worlds, world)))
    actions, due = np.zeros(len(world), np.int64), np.ones(len(world), np.bool_)
    keys = derive(keys, BOT_STREAM)[world]
    seats_of = {id(bot): (bot, np.array([each is bot for each in bots])) for bot in bots}.values()
    while not step.done.all():
        tried = due & (step.player == seat)
        for bot, plays in seats_of:
            if len(turn := np.flatnonzero(~step.done & ~tried & plays[step.player])):
                actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
        actions[tried] = moves[move[tried]]
        step, due, keys = batch.step(actions), due & ~tried, derive(keys, 0)
    scores = batch.final_scores
    results = scores[:, seat] - scores.mean(1) if game.reward == "score" else batch.win_shares[:, seat]
    return np.asarray(results.reshape(len(worlds), len(moves)))

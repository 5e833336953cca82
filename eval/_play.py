"""Playing a list of games between bots."""

from collections.abc import Sequence

import numpy as np

from tatemae.agents._bot import BOT_STREAM, Bot
from tatemae.envs._core.batch import Batch
from tatemae.envs._core.dice import derive
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array

# A network's outputs differ in the last bit between batch sizes, so games are always played in the
# same chunks, however the work is shared out.
CHUNK_DEALS = 128


def play_chunk(
    game: Game, bots: Sequence[Bot], seating: Array, deals: Array, rotations: Array, seed: int
) -> Batch:
    """Play games to their end, and return the batch that holds them.

    `seating` is `[games, seats]` indices into `bots`. Each decision's key comes from the seed, the deal,
    the rotation, the seat and the number of decisions so far.
    """
    batch = Batch(game, len(deals), seed=seed, restart=False, observe=False)
    step = batch.reset(deals=deals)
    game_keys = derive(seed, BOT_STREAM, deals, rotations)
    actions, slots = np.zeros(len(deals), np.int64), np.arange(len(deals))
    decision = 0
    while not step.done.all():
        mover = np.where(step.done, -1, seating[slots, step.player])
        keys = derive(game_keys, np.maximum(step.player, 0), decision)
        for index, bot in enumerate(bots):
            if len(turn := np.flatnonzero(mover == index)):
                actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
        step = batch.step(actions)
        decision += 1
    return batch

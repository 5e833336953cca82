"""Playing a list of games between bots."""

from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from tatemae.agents._bot import BOT_STREAM, Bot
from tatemae.envs._core.batch import Batch
from tatemae.envs._core.dice import derive
from tatemae.envs._core.game import Game
from tatemae.envs._core.moves import refusal
from tatemae.envs._core.state import Array
from tatemae.eval._entrants import is_outside
from tatemae.eval._referee import Fault, ask, fault_of, seeded_globals


class Played(Batch):
    """Finished games. `faults` says, by slot, why each forfeited one ended."""

    faults: dict[int, Fault]


def play_chunk(
    game: Game,
    bots: Sequence[Bot],
    seating: Array,
    deals: Array,
    rotations: Array,
    seed: int,
    time_limit: float | None = None,
) -> Played:
    """Play games to their end, and return the batch that holds them.

    `seating` is `[games, seats]` indices into `bots`. Each decision's key comes from the seed, the deal,
    the rotation, the seat and the number of decisions so far.
    """
    outside = [is_outside(bot) for bot in bots]
    illegal = "forfeit" if any(outside) else "raise"
    batch = Played(game, len(deals), seed=seed, illegal=illegal, restart=False, observe=False)
    batch.faults = {}
    step = batch.reset(deals=deals)
    game_keys = derive(seed, BOT_STREAM, deals, rotations)
    actions, slots = np.zeros(len(deals), np.int64), np.arange(len(deals))
    decision = 0
    with seeded_globals(int(game_keys[0])) if any(outside) else nullcontext():
        while not step.done.all():
            mover = np.where(step.done, -1, seating[slots, step.player])
            keys = derive(game_keys, np.maximum(step.player, 0), decision)
            for index, bot in enumerate(bots):
                if not len(turn := np.flatnonzero(mover == index)):
                    continue
                if outside[index]:
                    actions[turn], faults = ask(bot, batch.views(turn), keys[turn], time_limit)
                    batch.faults |= {int(turn[row]): fault for row, fault in faults.items()}
                else:
                    actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
            if any(outside):
                _note_illegal(batch, actions, step.action_mask, ~step.done)
            step = batch.step(actions)
            decision += 1
    return batch


def _note_illegal(batch: Played, actions: Array, mask: Array, moving: Array) -> None:
    inside = np.clip(actions, 0, batch.game.actions - 1)
    legal = (inside == actions) & (mask[np.arange(len(actions)), inside] != 0)
    for slot in np.flatnonzero(moving & ~legal).tolist():
        if slot not in batch.faults:
            try:
                raise refusal(batch.game, batch._states[slot], int(actions[slot]))
            except ValueError as error:
                batch.faults[slot] = fault_of(error.with_traceback(None))

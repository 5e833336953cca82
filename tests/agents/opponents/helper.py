"""A player whose every move depends on all that it sees, and its games."""

import numpy as np
from scipy.special import softmax

from tatemae.agents import Bot
from tatemae.agents.bot import draw_actions
from tatemae.envs import encode, make_batch, replay
from tatemae.envs.engine.dice import derive


class Quirky(Bot):
    """A random linear policy. It passes often, so that crushes stay hidden."""

    def __init__(self, seed=0):
        self.seed = seed

    def policy(self, views):
        tensors, mask = encode(views), views.action_mask
        weights = np.random.default_rng(self.seed).normal(size=(tensors.shape[1], mask.shape[1]))
        logits = 0.4 * tensors @ weights + 8 * (np.arange(mask.shape[1]) == 225)
        return softmax(np.where(mask, logits, -np.inf), axis=1)

    def choose_batch(self, views, keys):
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), keys, actions)
        return actions


def played(game, bot, games, decisions, seed=0, **options):
    """A batch in which the bot has made that many decisions in each game, or has finished it."""
    batch = make_batch(game, games, seed=seed, restart=False, **options)
    step, actions = batch.reset(), np.zeros(games, np.int64)
    for decision in range(decisions):
        if len(going := np.flatnonzero(~step.done)):
            actions[going] = bot.choose_batch(batch.views(going), derive(seed, decision, going))
            step = batch.step(actions)
    return batch


def cut(record, events):
    return replay({key: value for key, value in record.items() if key != "result"} | {"events": events})

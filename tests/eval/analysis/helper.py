"""Games to analyse."""

import numpy as np

from tatemae import agents
from tatemae.agents.play import play
from tatemae.envs.engine.registry import make_game


def records_of(game, bots, games, *, seed=0, names=None, **options):
    """Finished records, each on a deal of its own, with one bot in each seat."""
    rules, deals = make_game(game, players=len(bots), **options), np.arange(games)
    seating = np.tile(np.arange(len(bots)), (games, 1))
    batch = play(rules, [agents.load(bot, game) for bot in bots], deals, seed, seating=seating)
    return [batch.record(slot, names or bots) for slot in range(games)]


def covers(estimate, value):
    return estimate.interval[0] <= value <= estimate.interval[1]


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]

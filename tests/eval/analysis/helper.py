"""Games to analyse."""

import numpy as np

from tatemae import agents
from tatemae.envs.engine.registry import make_game
from tatemae.eval.runner.play import play_chunk


def records_of(game, bots, games, *, seed=0, names=None, **options):
    """Finished records, each on a deal of its own, with one bot in each seat."""
    rules, deals = make_game(game, players=len(bots), **options), np.arange(games)
    seating = np.tile(np.arange(len(bots)), (games, 1))
    batch = play_chunk(rules, [agents.load(bot, game) for bot in bots], seating, deals, 0 * deals, seed)
    return [batch.record(slot, names or bots) for slot in range(games)]


def covers(estimate, value):
    return estimate.interval[0] <= value <= estimate.interval[1]


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]

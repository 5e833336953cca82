"""The luck of a match's bot in each game, measured wherever the games are played."""

import numpy as np

from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array
from tatemae.eval.aivat.baseline import Baseline
from tatemae.eval.aivat.luck import LUCK_STREAM, luck
from tatemae.eval.aivat.reduction import is_known
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.schedule import Tables


class MatchLuck:
    """A contest's `luck`."""

    def __init__(self, game: Game) -> None:
        self._game = game

    def __call__(self, contest: Contest, tables: Tables, finals: Array) -> Array:
        bots = [entrant.bot for entrant in contest.entrants]
        seating = np.where(np.array([is_known(bot) for bot in bots])[tables.seating], tables.seating, NONE)
        keys = derive(contest.seed, LUCK_STREAM, contest.schedule.numbers(tables))
        return luck(Baseline(self._game), finals, tables.seating.argmin(1), seating, bots, keys)

"""`search`: information-set Monte Carlo, with no training."""

from collections.abc import Callable
from functools import cache
from math import ceil, log2
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Abilities, Bot, checked_keys
from tatemae.agents.search import guide as any_game
from tatemae.envs.compile.kernel import specialise
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array, blank
from tatemae.envs.engine.view import Views

ORDER, WORLDS = 0, 1  # streams under a decision's key


class Guide(Protocol):
    """A game's part `guide`. The module `search.guide` says what each member does."""

    PLAYOUTS: int
    LOOKAHEADS: int
    STEP: float
    SECRETS: int
    STOPS_AT_CHANCE: bool
    infer_beliefs: Callable[..., None]
    determinise: Callable[..., None]
    choose: Callable[..., int]
    spread: Callable[..., float]


GUIDE = Part("guide", Guide, "tatemae.agents.games.{}.guide")


@cache
def guide_of(game: str) -> Any:
    return GUIDE.of(game) or any_game


def loops_of(game: Game) -> Any:
    return specialise(
        "tatemae.agents.search.loops", rules=game.rules, engine=game.engine, guide=guide_of(game.id)
    )


def guide_beliefs(views: Views) -> Array:
    """The guide's weights for each seat's secret, as `[views, seats, secrets]`."""
    beliefs = np.ones((len(views), views.game.players, guide_of(views.game.id).SECRETS))
    loops_of(views.game).infer_beliefs(views._data, beliefs)
    return beliefs


class PlayoutBot(Bot):
    """It tries its moves in the same sampled states, plays each on, and takes the best on average."""

    _abilities = Abilities(searches=True)

    def __init__(self, simulations: int | None) -> None:
        self._simulations = simulations

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys, beliefs = checked_keys(views, keys), guide_beliefs(views)
        return np.array(
            [self._halve(views, row, beliefs[row], key) for row, key in enumerate(keys)], np.int64
        )

    def _halve(self, views: Views, row: int, beliefs: Array, key: Array) -> int:
        """Sequential halving (Karnin et al. 2013): each round drops the worse half of the moves."""
        game = views.game
        budget = self._simulations or guide_of(game.id).PLAYOUTS
        room = game.scratch(), blank(game.state_type, 2), np.empty(game.actions, np.int8)
        moves = np.flatnonzero(views.action_mask[row])
        moves = moves[np.argsort(derive(key, ORDER, moves))][: budget // 2]
        totals = np.zeros(len(moves))
        while 1 < len(moves) <= budget:
            samples = max(budget // (ceil(log2(len(moves))) * len(moves)), 1)
            worlds = derive(key, WORLDS, budget, np.arange(samples))
            loops_of(game).try_moves(views._data, row, beliefs, game.tables, *room, worlds, moves, totals)
            budget -= samples * len(moves)
            kept = np.argsort(-totals, kind="stable")[: (len(moves) + 1) // 2]
            moves, totals = moves[kept], totals[kept]
        return int(moves[0]) if len(moves) else 0

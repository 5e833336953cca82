"""A bot that plays as another does, except where what it reads in its rivals shows a better move."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Bot, checked_keys
from tatemae.agents.opponents.cases import require_secrets
from tatemae.agents.opponents.exact import Inference, Posterior
from tatemae.agents.search.game_tree import Unsolvable, game_tree
from tatemae.agents.search.values import sample_worlds, value_moves
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View, Views

TINY = 20_000  # the most positions of a game in which a best response is affordable
WORLDS = 4096  # for a best response
PLAYOUTS, FEWEST_WORLDS = 2048, 64  # for one decision in any other game, shared among the moves
RESPONSES_KEPT = 50_000
CLEAR = 3.0  # standard errors by which a move must beat another to replace it
SURPRISE = 1e-9  # the chance that a forgiving reader gives to a move which the policy would never make


class Reads(Protocol):
    """An exact or a learned reader."""

    def beliefs(self, views: Views) -> Array: ...

    def picks(self, views: Views) -> Array: ...


@dataclass(frozen=True)
class ExactReader:
    """The exact posterior for a table of `bot`. `floor` and `muted` are as in `Inference`."""

    bot: Any
    floor: float = 0.0
    muted: int | None = None

    def beliefs(self, views: Views) -> Array:
        return self._posterior(views).secrets

    def picks(self, views: Views) -> Array:
        return self._posterior(views).picks

    def _posterior(self, views: Views) -> Posterior:
        bots = [self.bot] * views.game.players
        return Inference(views.game, bots, floor=self.floor, muted=self.muted).posterior(views)


class Attack(Protocol):
    """A game's part `attack`."""

    def attack(self, attacker: "Attacker", views: Views, keys: Array) -> Array:
        """The action for each view, given what the attacker reads."""


ATTACK = Part("attack", Attack, "tatemae.agents.games.{}.attack")


class Attacker(Bot):
    """`base`, improved by what `reader` sees in a table of `rival`.

    A game may say how reading is turned into moves, in its part `attack`. Otherwise each move is played out
    in worlds that follow the reader's beliefs. In a tiny game the attacker does the same at its later turns
    in those play-outs, which makes it a best response. In any other, `base` takes those turns.
    """

    def __init__(self, base: Bot, reader: Reads, rival: Bot) -> None:
        self.base, self.reader, self.rival = base, reader, rival
        self._bases = (base, rival)
        self._responses: dict[View, Array] = {}

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys = checked_keys(views, keys)
        if own := ATTACK.of(views.game.id):
            return np.asarray(own.attack(self, views, keys))
        require_secrets(views.game, "reading a rival")
        if len(self._responses) > RESPONSES_KEPT:
            self._responses.clear()
        raw = views._data.view(f"V{views._data.itemsize}")
        _, first, same = np.unique(raw, return_index=True, return_inverse=True)
        responses = np.stack([self._response(views[row]) for row in first])
        return np.asarray(responses[same, self.base.choose_batch(views, keys)])

    def _response(self, view: View) -> Array:
        """For each action, itself, or the best one if play-outs show that to be clearly better."""
        if (response := self._responses.get(view)) is not None:
            return response
        game, moves, response = view.game, np.array(view.legal_actions), np.arange(view.game.actions)
        if len(moves) > 1:
            tiny = _is_tiny(game)
            keys = derive(0, np.arange(WORLDS if tiny else max(PLAYOUTS // len(moves), FEWEST_WORLDS)))
            worlds = sample_worlds(view._views, keys[None], self.reader.beliefs(view._views))
            own = self if tiny else self.base
            bots = [own if seat == view.seat else self.rival for seat in range(game.players)]
            results = value_moves(game, worlds, keys, view.seat, moves, bots)
            best = results.mean(0).argmax()
            gaps = results[:, best, None] - results
            response[moves[gaps.mean(0) > CLEAR * gaps.std(0) / np.sqrt(len(keys))]] = moves[best]
        self._responses[view] = response
        return response


@lru_cache(maxsize=8)
def _is_tiny(game: Game) -> bool:
    try:
        game_tree(game, TINY)
    except Unsolvable:
        return False
    return True

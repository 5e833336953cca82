"""A look back at one seat's game: what its moves gave away, and which decisions cost it most.

It is worked out from that seat's last view alone, so it can be shown to a guest.
"""

from functools import lru_cache

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.search.values import critic_for, sample_worlds, value_moves
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import whole_number
from tatemae.envs.records.history import history
from tatemae.web.games import Json, presenter
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.table_game import TableGame

COSTLIEST = 3
WORLDS_TO_CHOOSE, WORLDS_TO_MEASURE = 48, 128  # for each decision
LEAST_COST = 0.015  # of a win. A smaller one could vanish when both chances are shown in whole percents.


class _Adviser(Bot):
    """The adviser, asked one question at a time, so that no table waits for a whole review."""

    def __init__(self, roster: Roster, game: str, name: str) -> None:
        self._bot, self._in_turn = roster.instance(game, name), roster.asking(name)
        self._abilities = abilities(self._bot)

    def choose_batch(self, views: Views, keys: Array) -> Array:
        return self._in_turn(self._bot.choose_batch)(views, keys)

    def policy(self, views: Views) -> Array:
        return self._in_turn(self._bot.policy)(views)

    def values(self, views: Views) -> Array:
        return self._in_turn(self._bot.values)(views)

    def beliefs(self, views: Views) -> Array:
        return self._in_turn(self._bot.beliefs)(views)


@lru_cache(maxsize=64)
def review(table: TableGame, roster: Roster, seat: int) -> Json:
    """Each `at` is a number of events: those before a costly decision, and those up to a telling move."""
    if table.now.winners is None:
        raise Refusal("locked", "the review comes when the game is over")
    last = table.now.view(whole_number("the seat", seat, 0, table.game.players - 1))
    adviser, past = _Adviser(roster, table.game.id, table.adviser), history(last)
    decisions = np.array(table.decisions)
    if not len(past):
        return {"costliest": [], "told": []}
    told = getattr(table.presenter, "given_away", None)
    return {
        "costliest": _costliest(adviser, past.views, past.actions, decisions[past.decision]),
        "told": told(last, decisions, adviser) if told else [],
    }


def _costliest(adviser: Bot, views: Views, played: Array, at: Array) -> list[Json]:
    """The decisions at which the adviser's likeliest move would have done most for the chance of winning."""
    moves = np.stack([played, adviser.policy(views).argmax(1)], 1)
    if not len(rows := np.flatnonzero(moves[:, 0] != moves[:, 1])):
        return []
    own, advised = _chances(adviser, views.select(rows), moves[rows], WORLDS_TO_CHOOSE).T
    # The largest of many noisy figures are flattered, so those chosen are measured again in other worlds.
    rows = rows[np.argsort(own - advised)[:COSTLIEST]]
    own, advised = _chances(adviser, views.select(rows), moves[rows], WORLDS_TO_MEASURE).T
    when = getattr(presenter(views.game.id), "when", None)
    return [
        {
            "at": int(at[row]),
            "when": when and when(views[row]),
            "move": views[row].move(moves[row, 0]),
            "instead": views[row].move(moves[row, 1]),
            "chance": round(float(chance), 3),
            "chance_instead": round(float(chance + cost), 3),
        }
        for cost, chance, row in sorted(zip(advised - own, own, rows.tolist(), strict=True), reverse=True)
        if cost > LEAST_COST
    ]


def _chances(adviser: Bot, views: Views, moves: Array, samples: int) -> Array:
    """`[views, moves]`: the chance to win, by the adviser's estimate once it has played on for a turn.

    Each number of `samples` has worlds of its own.
    """
    game, seat = make_game(**views.game.spec() | {"reward": "win"}), int(views.seat[0])
    keys = derive(samples, np.arange(len(views) * samples))
    worlds = sample_worlds(views, keys.reshape(-1, samples), _beliefs(adviser, views))
    bots, critic = [adviser] * game.players, critic_for(adviser, game)
    values = value_moves(game, worlds, keys, seat, moves.repeat(samples, 0), bots, critic)
    return np.asarray(values.reshape(len(views), samples, -1).mean(1))


def _beliefs(adviser: Bot, views: Views) -> Array | None:
    """The adviser's beliefs, if it has any, held to what the seat knows for certain."""
    if not ((secrets := views.game.secrets).names and abilities(adviser).beliefs):
        return None
    weights = (adviser.beliefs(views) + 1e-6) * secrets.allowed(views._data)
    own = secrets.secret_of(views._data, views.seat)
    weights[np.arange(len(views)), views.seat] = np.eye(len(secrets.names))[own]
    return np.asarray(weights)

"""A look back at one seat's game: what its moves gave away, and which decisions cost it most.

It is worked out from that seat's last view alone, so it can be shown to a guest.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from tatemae.agents.opponents.distinct import draw_distinct
from tatemae.envs.engine.batch import Batch, Snapshot
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import whole_number
from tatemae.envs.records.history import history
from tatemae.web.games import Json
from tatemae.web.refusal import Refusal
from tatemae.web.roster import ADVISER, Roster
from tatemae.web.table_game import TableGame

COSTLIEST = 3
WORLDS = 64  # in which each decision is tried
LEAST_COST = 0.005  # of a win


class _Adviser:
    """The adviser, asked one question at a time, so that no table waits for a whole review."""

    def __init__(self, roster: Roster, game: str) -> None:
        self._roster, self._bot = roster, roster.instance(game, ADVISER)

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._bot, name)

        def ask(*arguments: Any) -> Any:
            with self._roster.asking(ADVISER):
                return method(*arguments)

        return ask


@lru_cache(maxsize=64)
def review(table: TableGame, roster: Roster, seat: int) -> Json:
    """Each `at` is a number of events: those before a costly decision, and those up to a telling move."""
    if table.now.winners is None:
        raise Refusal("locked", "the review comes when the game is over")
    last = table.now.view(whole_number("the seat", seat, 0, table.game.players - 1))
    adviser, past = _Adviser(roster, table.game.id), history(last)
    decisions = np.array(table.decisions)
    if not len(past):
        return {"costliest": [], "told": []}
    told = getattr(table.presenter, "given_away", None)
    return {
        "costliest": _costliest(adviser, past.views, past.actions, decisions[past.decision]),
        "told": told(last, decisions, adviser) if told else [],
    }


def _costliest(adviser: Any, views: Views, played: Array, at: Array) -> list[Json]:
    """The decisions at which the adviser's likeliest move would have done most for the chance of winning."""
    advised = adviser.policy(views).argmax(1)
    if not len(rows := np.flatnonzero(advised != played)):
        return []
    worlds = _worlds(adviser, views.select(rows.repeat(WORLDS)))
    own, other = (
        _prospects(adviser, views, worlds, moves[rows].repeat(WORLDS)).reshape(-1, WORLDS)
        for moves in (played, advised)
    )
    costs, errors = (other - own).mean(1), (other - own).std(1, ddof=1) / WORLDS**0.5
    # The largest of many noisy figures are flattered, so the choice goes by what each is at least.
    chosen = [index for index in np.argsort(errors - costs) if costs[index] > LEAST_COST][:COSTLIEST]
    return [
        {
            "at": int(at[rows[index]]),
            "move": views[rows[index]].move(played[rows[index]]),
            "instead": views[rows[index]].move(advised[rows[index]]),
            "chance": round(float(own[index].mean()), 3),
            "chance_instead": round(float(other[index].mean()), 3),
        }
        for index in sorted(chosen, key=lambda index: -costs[index])
    ]


def _worlds(adviser: Any, views: Views) -> Array:
    """A full state for each view. The rivals' secrets follow the adviser's beliefs, where it has any."""
    secrets, states = views.game.secrets, sample_states(views, derive(0, np.arange(len(views))))
    secrets.reopen(states)
    if secrets.names and hasattr(adviser, "beliefs"):
        weights = (adviser.beliefs(views) + 1e-6) * secrets.allowed(views._data)
        own = secrets.secret_of(views._data, views.seat)
        weights[np.arange(len(views)), views.seat] = np.eye(len(secrets.names))[own]
        for seat, drawn in enumerate(draw_distinct(weights, np.random.default_rng(0)).T):
            secrets.assume(states, np.full(len(states), seat), drawn, None)
    return states


def _prospects(adviser: Any, views: Views, worlds: Array, moves: Array) -> Array:
    """The seat's chance to win in each world after its move, by the adviser's estimate one turn later.

    Until then the adviser plays every seat, with the same keys whatever the move.
    """
    game, seat, size = views.game, int(views.seat[0]), len(worlds)
    batch = Batch(game, size, restart=False, observe=False)
    step = batch.restore(Snapshot(game, copy_records(worlds)))
    chances, keys = np.full(size, np.nan), derive(1, np.arange(size))
    moved, answered = np.zeros((2, size), np.bool_)
    while len(rows := np.flatnonzero(np.isnan(chances))):
        actions = step.action_mask.argmax(1)  # any legal move will do where the chance is already known
        actions[rows] = adviser.choose_batch(batch.views(rows), keys[rows])
        answered |= moved & (step.player != seat)
        trying = ~moved & (step.player == seat)
        actions[trying], moved = moves[trying], moved | trying
        step, keys = batch.step(actions), derive(keys, 0)
        ended = rows[step.done[rows]]
        chances[ended] = batch.win_shares[ended, seat]
        if len(back := np.flatnonzero(np.isnan(chances) & answered & (step.player == seat))):
            chances[back] = adviser.values(batch.views(back))[:, seat]
    return chances

"""A frame is what the page shows after some number of events, from one seat or with every secret."""

from typing import Any

import numpy as np

from tatemae._web.games import Json
from tatemae._web.refusal import Refusal
from tatemae._web.roster import ADVISER, Roster
from tatemae._web.table import Table
from tatemae.envs._core.errors import whole_number
from tatemae.envs._core.state import NONE
from tatemae.envs._core.view import View


def frame(table: Table, roster: Roster, at: int, seat: int | None, *, hint: bool, minds: bool) -> Json:
    """The game after `at` events, as `seat` saw it. No seat means everything."""
    if seat != table.person:
        table.check_unlocked("what other seats see")
    if minds:
        table.check_unlocked("what the bots believe")
    position = table.timeline[whole_number("the number of events", at, 0, table.events)]
    mover = position.player
    view = position.view((mover or 0) if seat is None else seat)
    scene = table.presenter.scene(view) if at else None
    if scene and seat is None:
        scene |= table.presenter.secrets(position)
    forfeiter = None if view._state.forfeiter == NONE else int(view._state.forfeiter)
    return {
        "at": at,
        "seat": seat,
        "player": mover,
        "moved": table.timeline[at - 1].player if at and forfeiter is None else None,
        "forfeiter": forfeiter,
        "scores": view.scores,
        "winners": view.winners,
        "scene": scene,
        "legal": view.legal_moves if at == table.events and table.waits_for == "person" else [],
        "hint": _hint(roster, view) if hint and view.seat == mover else None,
        "minds": _minds(table, roster, at) if minds and scene and view.winners is None else None,
    }


def _hint(roster: Roster, view: View) -> dict[str, float]:
    """The adviser's probability for each legal move, from this view alone."""
    bot: Any
    with roster.consult(view.game.id, ADVISER) as bot:
        return dict(
            zip(view.legal_moves, _numbers(bot.policy(view._views)[0, view.legal_actions]), strict=True)
        )


def _minds(table: Table, roster: Roster, at: int) -> list[Json]:
    """For each seat, its `values` and `beliefs`, and `by`: the bot that gave them, from that seat's view."""
    game, offered = table.game.id, roster.names(table.game.id)
    minds = []
    for seat in range(table.game.players):
        own = [table.bot_in(seat)] if table.names and seat != table.person else []
        views = table.timeline[at].view(seat)._views
        for name in (name for name in (*own, ADVISER) if name in offered):
            with roster.consult(game, name) as bot:
                mind = {
                    part: _numbers(getattr(bot, part)(views)[0]) if hasattr(bot, part) else None
                    for part in ("values", "beliefs")
                }
            if any(mind.values()):
                minds.append(mind | {"by": name, "own": name in own})
                break
        else:
            raise Refusal("bot", f"no bot here can say what player_{seat} believes")
    return minds


def _numbers(array: Any) -> Any:
    return np.asarray_chkfinite(array, np.float64).round(4).tolist()

"""A frame is what the page shows after some number of events, from one seat or with every secret."""

from functools import lru_cache
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.registry import newest_champion, pinned
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import NONE
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import whole_number
from tatemae.envs.records.history import history
from tatemae.web.games import Json, presenter
from tatemae.web.refusal import Refusal
from tatemae.web.roster import ADVISER, Roster
from tatemae.web.table_game import TableGame

LEAST_CHANCE = 1e-6  # that a champion is taken to give any move


def seat_frame(table: TableGame, roster: Roster, at: int, seat: int, *, hint: bool = False) -> Json:
    """The game after `at` events as one seat saw it. It is made from that seat's view and its own pick."""
    view = table.view(whole_number("the number of events", at, 0, table.events), seat)
    forfeiter = None if view._state.forfeiter == NONE else int(view._state.forfeiter)
    latest = at == table.events
    awaited = latest and table.awaits(seat)
    return {
        "at": at,
        "seat": seat,
        "player": table.movers[at],
        "moved": table.movers[at - 1] if at and forfeiter is None else None,
        "forfeiter": forfeiter,
        "scores": view.scores,
        "winners": view.winners,
        "scene": _scene(table.timeline[at], seat) if at else None,
        "legal": view.legal_moves if awaited else [],
        "to_pick": table.due if latest and table.picks_together else None,
        "pick": table.picks[seat].move if latest and seat in table.picks else None,
        "question": question(table, view) if awaited else None,
        "hint": _hint(table, roster, view) if hint and view.player == seat else None,
        "minds": None,
        "notes": [],
    }


def seatless_frame(table: TableGame, roster: Roster, at: int) -> Json:
    """For a host who took no seat while others play: the game's progress, and no cards."""
    own: Json = {"seat": None, "scene": None, "legal": [], "pick": None, "question": None}
    return seat_frame(table, roster, at, 0) | own


def host_frame(
    table: TableGame, roster: Roster, at: int, seat: int | None, *, hint: bool, minds: bool
) -> Json:
    """The same for the host, who may ask for any seat, or None for everything, once nobody is playing."""
    if table.locked and (seat, table.person, hint, minds) == (None, None, False, False):
        return seatless_frame(table, roster, at)
    if seat is None or seat != table.person:
        table.check_unlocked("what other seats see")
    if minds:
        table.check_unlocked("what the bots believe")
    if hint and not table.hints:
        table.check_unlocked("a hint at a table with guests")
    mover = table.movers[whole_number("the number of events", at, 0, table.events)]
    frame = seat_frame(table, roster, at, (mover or 0) if seat is None else seat, hint=hint)
    frame["seat"] = seat
    if frame["scene"] and seat is None:
        frame["scene"] = frame["scene"] | table.presenter.secrets(table.timeline[at])
    if minds and frame["scene"] and frame["winners"] is None:
        frame["minds"] = _minds(table, roster, at)
    if not table.locked:
        frame["notes"] = _notes(table, at, seat)
    return frame


@lru_cache(maxsize=512)
def _scene(position: Position, seat: int) -> Json:
    """While a round's picks come in, every seat is sent the same scene again."""
    return presenter(position.game.id).scene(position.view(seat))


def question(table: TableGame, view: View) -> dict[str, list[str]] | None:
    """What a study asks before this move: for each rival's seat, what their secret or pick could be."""
    asking: Any = table.presenter
    turns = table.terms and not table.begun and table.terms.belief_turns  # once begun, it has its answers
    if not (turns and asking.turn(view) in turns):
        return None
    return {str(seat): names for seat, names in asking.unknowns(view).items() if len(names) > 1} or None


def _notes(table: TableGame, at: int, seat: int | None) -> list[Json]:
    """What the record notes of the last move, or the last round's picks. It can tell the mover's secrets."""
    round_ended = table.game.simultaneous and at and table.movers[at - 1] == table.game.players - 1
    moves = range(max(at - (table.game.players if round_ended else 1), 0), at)
    found = []
    for event in moves:
        mover, note = table.movers[event], table.note(event)
        replies = note.get("replies") if seat in (None, mover) else None
        shown = {
            "replies": [_reply(reply) for reply in replies] if isinstance(replies, list) else [],
            "fallback": str(note.get("fallback") or ""),
            "overruled": str(note.get("overruled") or "") if replies else "",
            "stand_in": str(note.get("stand_in", "")),
            "made_up": bool(note.get("made_up")),
        }
        if any(shown.values()):
            found.append(shown | {"seat": mover})
    return found


def _reply(reply: Any) -> dict[str, str]:
    parts = reply if isinstance(reply, dict) else {"text": reply}
    return {key: str(parts.get(key) or "") for key in ("text", "reasoning", "refused")}


def _hint(table: TableGame, roster: Roster, view: View) -> dict[str, float]:
    """The adviser's probability for each legal move, from this view alone."""
    with roster.consult(view.game.id, table.adviser) as bot:
        return dict(
            zip(view.legal_moves, _numbers(bot.policy(view._views)[0, view.legal_actions]), strict=True)
        )


def _minds(table: TableGame, roster: Roster, at: int) -> list[Json]:
    """For each seat, its `values` and `beliefs`, and `by`: the bot that gave them, from that seat's view."""
    game, offered = table.game.id, roster.names(table.game.id)
    minds = []
    for seat in range(table.game.players):
        own = [_bot_that_played(table, roster, seat)] if table.names and seat not in table.people else []
        views = table.timeline[at].view(seat)._views
        for name in (name for name in (*own, ADVISER) if name in offered):
            with roster.consult(game, name) as bot:
                mind = _mind(bot, views)
            if any(mind.values()):
                minds.append(mind | {"by": name, "own": name in own})
                break
        else:
            raise Refusal("bot", f"no bot here can say what player_{seat} believes")
    return minds


def _mind(bot: Bot, views: Views) -> Json:
    if (can := abilities(bot)).costly:  # a language model would be paid to answer
        return {}
    return {
        "values": _numbers(bot.values(views)[0]) if can.values else None,
        "beliefs": _numbers(bot.beliefs(views)[0]) if can.beliefs and views.game.secrets.names else None,
    }


@lru_cache(maxsize=64)
def _bot_that_played(table: TableGame, roster: Roster, seat: int) -> str:
    """A record does not say which champion `champion` was, so it is the likeliest to have made its moves."""
    name, game = table.bot_in(seat), table.game.id
    if table.seating or pinned(name, game) == name or seat not in table.movers[:-1]:
        return name
    past = history(table.now)
    own = np.flatnonzero(past.views.seat == seat)

    def likelihood(number: int) -> float:
        with roster.consult(game, f"champion-{number}") as bot:
            chances = bot.policy(past.views.select(own))[np.arange(len(own)), past.actions[own]]
        return float(np.log(np.maximum(chances, LEAST_CHANCE)).sum())

    return pinned(name, game, max(range(1, newest_champion(game) + 1), key=likelihood))


def _numbers(array: Any) -> Any:
    return np.asarray_chkfinite(array, np.float64).round(4).tolist()

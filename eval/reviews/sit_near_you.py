"""What a player's placements and guesses gave away in Sit Near You, year by year."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.envs.builtin.sit_near_you.state import BET, CLUB_NAMES, PASS
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.eval.analysis.games.sit_near_you.belief import naive_belief
from tatemae.eval.reports.blocks import Block, Table
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reviews.result import Json, whole_percent

READABLE = 0.5  # the onlooker's belief in the true crush, from which a guess at it pays
NOTICEABLE = 0.02  # a change in that belief

METHOD = (
    "The onlooker's figure is its belief in the player's true crush. It sees only the classroom and the "
    f"guesses, and expects people to sit beside their crush. From {READABLE:.0%}, a crush counts as readable."
)
_EFFECTS = {
    "pointed": "pointed to the crush",
    "astray": "led astray",
    "nothing": "gave nothing away",
    "bluff": "a bluff: their own crush",
    "hint": "hinted at another crush",
}


def when(view: SitNearYouView) -> dict[str, int]:
    """A guess and its bet belong to the turn of the placement before them."""
    return {"year": view.year, "turn": _turn(view._state)}


def _turn(state: Any) -> int:
    """The mover's own turn of the year, from 1."""
    return int(state.turn) // int(state.players) + 1


def given_away(last: SitNearYouView, events_before: Array, adviser: Bot) -> list[Json]:
    """For each year, the naive observer's belief in the seat's crush before and after each of its moves.

    `readable` is the first event, by anyone, after which that belief was `READABLE` or more. By then the seat
    had begun `readable_turn` turns, and `by_own_move` says that the event was its own.
    """
    seat, past = last.seat, unwind(last.game, stand_ins(last._views))
    rows = np.arange(len(past.slot))
    crushes = past.states["crush"][:, seat]
    around = past.states, past.after(rows)
    before, after = (naive_belief(states, last.players)[rows, seat, crushes] for states in around)
    was_exposed, exposed = (states["exposed"][:, seat] for states in around)
    shown = (past.states["phase"] != BET) & (past.actions != PASS)  # the placements and guesses
    found = []
    for year in np.unique(past.states["year"]).tolist():
        during = (past.states["year"] == year) & (was_exposed == 0)
        own, crush = np.flatnonzero(during & (past.seat == seat) & shown), CLUB_NAMES[crushes[during][0]]
        moves: list[Json] = []
        for at, state in zip(own, copy_records(past.states, own).view(np.recarray), strict=True):
            move = last.game.move_text(state, int(past.actions[at]))
            beliefs = {"before": round(float(before[at]), 3), "after": round(float(after[at]), 3)}
            place = {"at": int(events_before[at]) + 1, "turn": _turn(state), "move": move}
            moves.append(place | beliefs | {"effect": _effect(move, crush, **beliefs)})
        readable, exposure = (
            int(events_before[happened.argmax()]) + 1 if happened.any() else None
            for happened in (during & (exposed == 0) & (after >= READABLE), during & (exposed != 0))
        )
        turns = [move["turn"] for move in moves if readable and move["at"] <= readable]
        found.append(
            {
                "year": year + 1,
                "crush": crush,
                "moves": moves,
                "readable": readable,
                "readable_turn": max(turns, default=0) if readable else None,
                "by_own_move": any(move["at"] == readable for move in moves),
                "exposed": exposure,
            }
        )
    return found


def _effect(move: str, crush: str, before: float, after: float) -> str:
    """The onlooker's figure takes no account of which club a player names, but people do."""
    if move.startswith("guess"):
        return "bluff" if move.endswith(crush) else "hint"
    if abs(after - before) <= NOTICEABLE:
        return "nothing"
    return "pointed" if after > before else "astray"


def blocks(told: list[Json], name: str, spoken: Callable[[str], str]) -> Iterator[Block]:
    for year in told:
        if year["readable"] is None:
            story = "never became readable"
        elif year["by_own_move"]:
            story = f"became readable on turn {year['readable_turn']}"
        else:
            story = f"became readable after turn {year['readable_turn']}, through another player's move"
        ending = " A rival guessed it." if year["exposed"] else ""
        caption = f"{name}, year {year['year']}: the crush, {year['crush']}, {story}.{ending}"
        lines = [
            [str(move["turn"]), spoken(move["move"]), _beliefs(move), _EFFECTS[move["effect"]]]
            for move in year["moves"]
        ]
        yield Table(["turn", "move", "onlooker", "effect"], lines, caption) if lines else caption


def _beliefs(move: Json) -> str:
    before, after = whole_percent(move["before"]), whole_percent(move["after"])
    return f"{before} to {after}" if move["effect"] in ("pointed", "astray") else after


def rows(told: list[Json]) -> Iterator[Row]:
    for year in told:
        for move in year["moves"]:
            labels = {"year": year["year"], "turn": move["turn"], "move": move["move"]}
            yield from (row(f"belief_{side}", move[side], **labels) for side in ("before", "after"))

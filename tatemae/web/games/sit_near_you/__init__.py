"""Sit Near You, as the page draws it."""

from pathlib import Path
from typing import cast

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.envs.builtin.sit_near_you.history import Year
from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import BESIDE, BET, CLUB_NAMES, DIAGONAL, HAND_SIZE, PASS
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import stand_ins, unwind
from tatemae.eval.analysis.games.sit_near_you.belief import naive_belief, rules_belief
from tatemae.web.games import Json

STATIC = Path(__file__).with_name("static")
READABLE = 0.5  # the onlooker's belief in the true crush, from which a guess at it pays


def options(game: Game) -> Json:
    return dict(game.settings.whole())


def scene(view: SitNearYouView) -> Json:
    return {
        "year": view.year,
        "phase": view.phase,
        "beside_bonus": view.house_rules["beside_bonus"][view.year - 1],
        "options": view.house_rules,
        "years": [_year(year, view.players) for year in view.years],
        "board": view.board,
        "hands": [view.hand if seat == view.seat else None for seat in range(view.players)],
        "crushes": view.crushes,
        "exposed": view.exposed,
        "has_guessed": view.has_guessed,
        "turns_left": view.turns_left,
        "seat_squares": view.seat_squares,
        "ruled_out": view.ruled_out,
    }


def secrets(position: Position) -> Json:
    views = [cast(SitNearYouView, position.view(seat)) for seat in range(position.game.players)]
    return {"hands": [view.hand for view in views], "crushes": [view.crush for view in views]}


def most_turns(game: Game) -> int:
    return int(HAND_SIZE[game.players]) + 1


def turn(view: SitNearYouView) -> int | None:
    """The seat's own turn of the year, from 1."""
    return int(view._state.turn) // view.players + 1 if view.phase == "place" else None


def unknowns(view: SitNearYouView) -> dict[int, list[str]]:
    return {
        seat: [club for club, chance in zip(CLUB_NAMES, chances, strict=True) if chance]
        for seat, chances in enumerate(rules_belief(view))
        if view.crushes[seat] is None
    }


def when(view: SitNearYouView) -> Json:
    """A guess and its bet belong to the turn of the placement before them."""
    placed = sum(each.player == view.seat for each in view.years[-1].turns)
    return {"year": view.year, "turn": turn(view) or placed}


def given_away(last: SitNearYouView, events_before: Array, adviser: Bot) -> list[Json]:
    """For each year, the naive observer's belief in the seat's crush before and after each of its moves.

    `readable` is the first event, by anyone, after which that belief was `READABLE` or more.
    """
    seat, past = last.seat, unwind(last.game, stand_ins(last._views))
    rows = np.arange(len(past.slot))
    crush = past.states["crush"][:, seat]
    around = past.states, past.after(rows)
    before, after = (naive_belief(states, last.players)[rows, seat, crush] for states in around)
    was_exposed, exposed = (states["exposed"][:, seat] for states in around)
    shown = (past.states["phase"] != BET) & (past.actions != PASS)  # the placements and guesses
    found = []
    for year in np.unique(past.states["year"]).tolist():
        during = (past.states["year"] == year) & (was_exposed == 0)
        own = np.flatnonzero(during & (past.seat == seat) & shown)
        readable = np.flatnonzero(during & (exposed == 0) & (after >= READABLE))
        states = copy_records(past.states, own).view(np.recarray)
        moves = [
            {
                "at": int(events_before[row]) + 1,
                "move": last.game.move_text(state, int(past.actions[row])),
                "before": round(float(before[row]), 3),
                "after": round(float(after[row]), 3),
            }
            for row, state in zip(own, states, strict=True)
        ]
        first = {"readable": readable, "exposed": np.flatnonzero(during & (exposed != 0))}
        found.append(
            {"year": year + 1, "crush": CLUB_NAMES[crush[during][0]], "moves": moves}
            | {name: int(events_before[at[0]]) + 1 if len(at) else None for name, at in first.items()}
        )
    return found


def _year(year: Year, players: int) -> Json:
    turns = [vars(turn) | {"guess": turn.guess and vars(turn.guess)} for turn in year.turns]
    return vars(year) | {"turns": turns, "around": _around(year, players)}


def _around(year: Year, players: int) -> list[Json]:
    """For each player, the squares beside their seat and diagonal to it."""
    seats = {turn.player: SQUARE_NAMES.index(turn.square) for turn in year.turns if turn.card == "seat"}
    return [
        {
            "beside": _squares(BESIDE[seats[player]] if player in seats else 0),
            "diagonal": _squares(DIAGONAL[seats[player]] if player in seats else 0),
        }
        for player in range(players)
    ]


def _squares(bits: int) -> list[str]:
    return [name for square, name in enumerate(SQUARE_NAMES) if bits >> square & 1]

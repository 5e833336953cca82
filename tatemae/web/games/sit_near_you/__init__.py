"""Sit Near You, as the page draws it."""

from pathlib import Path
from typing import cast

from tatemae.envs.builtin.sit_near_you.history import Year
from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import BESIDE, CLUB_NAMES, DIAGONAL, HAND_SIZE
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.eval.analysis.games.sit_near_you.belief import rules_belief
from tatemae.web.games import Json

STATIC = Path(__file__).with_name("static")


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

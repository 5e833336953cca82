"""Sit Near You, as the page draws it."""

from dataclasses import asdict
from typing import cast

from tatemae._web.games import Json
from tatemae.envs._core.game import Game
from tatemae.envs._core.position import Position
from tatemae.envs._games.sit_near_you.history import Year
from tatemae.envs._games.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs._games.sit_near_you.state import BESIDE, DIAGONAL
from tatemae.envs._games.sit_near_you.view import SitNearYouView


def options(game: Game) -> Json:
    return dict(game.settings.whole())


def scene(view: SitNearYouView) -> Json:
    return {
        "year": view.year,
        "phase": view.phase,
        "beside_bonus": view.house_rules["beside_bonus"][view.year - 1],
        "options": view.house_rules,
        "years": [asdict(year) | {"around": _around(year, view.players)} for year in view.years],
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

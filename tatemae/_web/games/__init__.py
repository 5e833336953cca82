"""A game's part `table` presents it, and `static/games/<id>/` then draws that."""

from contextlib import suppress
from typing import Any, Protocol, cast

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.position import Position
from tatemae.envs._games import game_class, game_part, games

Json = dict[str, Any]


class Presenter(Protocol):
    """It may also have `options(game)`, as JSON for the rules page, and `STATIC`, a folder of scripts."""

    def scene(self, view: Any) -> Json:
        """What to draw for one seat. It is given only the view, so it cannot show a secret."""

    def secrets(self, position: Position) -> Json:
        """The entries of a scene that change when everything is shown."""


def _has_table(game: str) -> bool:
    with suppress(InputError):  # a game that does not load keeps no other from the table
        return "table" in game_class(game).parts
    return False


OFFERED = tuple(filter(_has_table, games()))


def presenter(game: str) -> Presenter:
    if game not in OFFERED:
        raise InputError(f"the table cannot show {game!r} (it shows {', '.join(OFFERED)})")
    return cast(Presenter, game_part(game, "table"))

"""Each module here presents the game of its name, which `static/games/<name>/` then draws."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Protocol, cast

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.position import Position
from tatemae.envs._games import GAMES

Json = dict[str, Any]

_PRESENTED = {module.name for module in iter_modules(__path__)}
OFFERED = tuple(name for name in GAMES if name in _PRESENTED)


class Presenter(Protocol):
    def scene(self, view: Any) -> Json:
        """What to draw for one seat. It is given only the view, so it cannot show a secret."""

    def secrets(self, position: Position) -> Json:
        """The entries of a scene that change when everything is shown."""


def presenter(game: str) -> Presenter:
    if game not in OFFERED:
        raise InputError(f"the table cannot show {game!r} (it shows {', '.join(OFFERED)})")
    return cast(Presenter, import_module(f"{__name__}.{game}"))

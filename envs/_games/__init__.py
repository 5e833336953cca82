"""The games, one folder each. A game is registered by its line in `_CLASSES`."""

from importlib import import_module
from typing import Any

from tatemae.envs._core.errors import InputError, one_of
from tatemae.envs._core.game import Game

_CLASSES = {
    "sit_near_you": "SitNearYou",
    "sasanqua": "Sasanqua",
    "kuhn_poker": "KuhnPoker",
}
GAMES = tuple(_CLASSES)


def game_class(name: str) -> type[Game]:
    one_of("game", name, GAMES)
    found: type[Game] = getattr(import_module(f"{__name__}.{name}.game"), _CLASSES[name])
    return found


def make_game(name: str, **options: Any) -> Game:
    """A game with its options fixed. An option given as None keeps its default."""
    kind = game_class(name)
    known = ("players", "reward", *kind.options)
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in known:
            raise InputError(f"{kind.title} has no option {option!r} (it has {', '.join(known)})")
    return kind(**given)

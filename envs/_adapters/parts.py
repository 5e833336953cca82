"""Finding the optional modules in a game's own folder."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


@cache
def game_part(game: str, part: str) -> ModuleType | None:
    name = f"tatemae.envs._games.{game}.{part}"
    return import_module(name) if find_spec(name) else None

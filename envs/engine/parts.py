"""A game's optional parts. The layer that uses a part declares it, with a protocol for what it holds."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from inspect import isfunction
from typing import Generic, TypeVar, cast

from tatemae.envs.engine.registry import BUILT_IN, game_class, load_error

Members = TypeVar("Members")


@dataclass(frozen=True)
class Part(Generic[Members]):
    """One kind of module that a game may bring. It is imported on first use.

    An outside game names its module in `Game.parts`. A built-in game, and so any subclass of one, needs no
    entry there: its module lies at `home`, in the layer that uses it.

    Args:
        name: Its key in `Game.parts`.
        protocol: What the module must hold.
        home: The built-in games' module, with `{}` for the game's name.
    """

    name: str
    protocol: Callable[..., Members]
    home: str

    def module_name(self, game: str) -> str | None:
        """Where the game keeps this part, if it has it. The part itself is not imported."""
        kind = game_class(game)
        if self.name in kind.parts:
            return kind.parts[self.name]
        for name in (vars(base).get("name") for base in kind.__mro__):
            if name in BUILT_IN and _exists(module := self.home.format(name)):
                return module
        return None

    def of(self, game: str) -> Members | None:
        """The game's module, or None if it has no such part."""
        return cast("Members | None", _load(self, game))


def _exists(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # not even its folder
        return False


@cache
def _load(part: Part[object], game: str) -> object:
    if (name := part.module_name(game)) is None:
        return None
    declared = vars(part.protocol)
    functions = [member for member, value in declared.items() if isfunction(value) and member[0] != "_"]
    try:
        module = import_module(name)
        for member in (*declared.get("__annotations__", ()), *functions):
            getattr(module, member)
    except (Exception, SystemExit) as error:
        known = game_class(game).id
        raise load_error(f"the part {part.name} of {known}", known, error) from error
    return module

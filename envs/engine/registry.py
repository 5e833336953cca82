"""The registry of games. The built-in ones are the folders of `builtin`, and other packages add their own."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from tatemae.envs.errors import InputError, brief, printable
from tatemae.envs.importing import import_class

if TYPE_CHECKING:
    from tatemae.envs.engine.game import Game

BUILT_IN = ("sit_near_you", "sasanqua", "kuhn_poker", "leduc_poker")
ENTRY_POINTS = "tatemae.games"
_ID = re.compile(r"([a-z][a-z0-9_]{0,63}?)(?:_v(0|[1-9][0-9]{0,3}))?")
_CLASS = re.compile(r"[\w.]+:\w+")


class Entry(NamedTuple):
    """What is known of a game before it is loaded."""

    name: str
    version: int
    source: str  # module:Class
    package: str  # who to blame if it does not load

    @property
    def id(self) -> str:
        return f"{self.name}_v{self.version}" if self.version else self.name


class Registered:
    """The base of `Game`. One that was registered by a call becomes known in a worker that it is sent to."""

    id: ClassVar[str]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self.id not in _entries:
            register_game(self.id, cast("type[Game]", type(self)))


_entries: dict[str, Entry] = {}
_classes: dict[str, type[Game]] = {}
_listeners: list[Callable[[Entry], None]] = []


def register_game(name: str, game: type[Game] | str) -> None:
    """Make a game known to every function and interface. An entry point does so for the commands too.

    Args:
        name: Its id: `my_game` for version 0, then `my_game_v1` and so on.
        game: Its subclass of `Game`, or `"module:Class"` to import that on first use.
    """
    if isinstance(game, str):
        _add(name, game, game.partition(":")[0].partition(".")[0])
    else:
        _check(game, _canonical(name))
        _add(name, f"{game.__module__}:{game.__qualname__}", game.__module__.partition(".")[0], game)


def games() -> tuple[str, ...]:
    """The id of every registered game. A bare name always means version 0."""
    return tuple(_entries)


def for_each_game(listener: Callable[[Entry], None]) -> None:
    """Call the listener with every game, those that are registered later included."""
    _listeners.append(listener)
    for entry in list(_entries.values()):
        listener(entry)


def known_game(name: str) -> str:
    """The id of a registered game. A name from a stored file goes through this, so it imports nothing."""
    if (known := _canonical(name)) not in _entries:
        raise InputError(
            f"unknown game {brief(name)} (use {', '.join(games())}; "
            "a game of your own must first be named as my_module:MyGame)"
        )
    return str(known)


def game_class(name: str) -> type[Game]:
    """The game that a user named: by its id, or as `my_module:MyGame`, which is imported and registered."""
    if isinstance(name, str) and _CLASS.fullmatch(name.strip()):
        return _own_class(name.strip())
    known = known_game(name)
    if known not in _classes:
        entry = _entries[known]
        try:
            _classes[known] = _check(resolve_name(entry.source), known)
        except (Exception, SystemExit) as error:
            raise load_error(f"the game {known}", known, error) from error
    return _classes[known]


def make_game(name: str, **options: Any) -> Game:
    """A game with its options fixed.

    Args:
        name: The game's id, or `my_module:MyGame`.
        **options: `players`, `reward` and the game's own. One that is None keeps its default.
    """
    return game_class(name)(**{option: value for option, value in options.items() if value is not None})


def _own_class(name: str) -> type[Game]:
    kind = import_class(name)
    try:
        kind = _check(kind, getattr(kind, "id", ""))
        if kind.id not in _entries or game_class(kind.id) is not kind:
            register_game(kind.id, kind)
    except InputError as error:
        raise InputError(f"cannot use {name} as a game: {error}") from None
    return kind


def _canonical(name: Any) -> Any:
    return name.removesuffix("_v0") if isinstance(name, str) else brief(name)


def _add(name: str, source: str, package: str, kind: type[Game] | None = None) -> None:
    if not (parts := _ID.fullmatch(str(name))):
        raise InputError(f"a game's id is lower case, such as my_game or my_game_v1, not {brief(name)}")
    entry = Entry(parts[1], int(parts[2] or 0), source, package)
    taken = _entries.setdefault(entry.id, entry)
    if taken.source != source:
        raise InputError(
            f"the game {entry.id} is already registered, by {taken.package}: choose another name"
        )
    if kind:
        _classes[entry.id] = kind
    if taken is entry:
        for listener in _listeners:
            listener(entry)


def _check(kind: Any, wanted: str) -> type[Game]:
    if not (isinstance(kind, type) and issubclass(kind, Registered) and hasattr(kind, "id")):
        raise InputError(f"{brief(kind)} is not a subclass of tatemae.envs.kit.Game")
    if kind.id != wanted:
        raise InputError(f"its name and version make the id {kind.id}, not {wanted}")
    return cast("type[Game]", kind)


def load_error(what: str, game: str, error: BaseException) -> InputError:
    cause = printable(f"{type(error).__name__}: {error}", 500)
    return InputError(f"{what}, from the package {_entries[game].package}, does not load: {cause}")


def _discover() -> None:
    for name in BUILT_IN:
        register_game(name, f"tatemae.envs.builtin.{name}.game:{name.title().replace('_', '')}")
    for point in entry_points(group=ENTRY_POINTS):
        package = point.dist.name if point.dist else point.module
        try:
            _add(point.name, point.value, package)
        except InputError as error:
            warnings.warn(f"the package {package} adds no game: {error}", stacklevel=1)


_discover()

"""Copies of a bot, each with attributes of its own.

Unlike `copy.deepcopy`, they share what is large and constant, such as weights, and what cannot be copied,
such as a connection. As there, they share their classes, functions and modules.
"""

import copy
import functools
import io
import pickle
import random
import site
import sys
import sysconfig
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities, is_ours, members, runs_users_code, unwrapped
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, printable

GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
PLAIN = (type(None), bool, int, float, complex, str, bytes)
_CONTAINERS = (tuple, list, dict, set, frozenset, deque, defaultdict, OrderedDict, SimpleNamespace)
_BUILT_IN = (*PLAIN, *_CONTAINERS)
_Cached: Any = type(functools.cache(len))


class Shared:
    """A part of one of our bots that holds nothing about any game, and that all its copies share."""


class Copies:
    """Makes any number of copies of a bot as it is now.

    They share its random generators, since copies of one would make the seats act in step. A `private` copy
    leaves no trace on the bot: it has newly seeded generators, and its own copy of every bot of a user's.
    """

    def __init__(self, bot: Bot, *, private: bool = False) -> None:
        pickled = io.BytesIO()
        copier, self._private = _Copier(pickled, bot, private), private
        try:
            copier.dump(bot)
            self._pickled, self._shared = pickled.getvalue(), copier.shared
            self()
        except Exception as error:  # copying runs the user's code, such as `__setstate__`
            cause = printable(f"{type(error).__name__}: {error}", 200)
            raise InputError(
                f"{type(unwrapped(bot)).__name__} cannot be copied for each seat ({cause}): "
                "set keeps_nothing = True on it if it remembers nothing"
            ) from error

    def __call__(self) -> Bot:
        shared = (
            {key: _reseeded(part) for key, part in self._shared.items()} if self._private else self._shared
        )
        made: Bot = _Loader(self._pickled, shared).load()
        return made


class _Loader(pickle.Unpickler):
    def __init__(self, pickled: bytes, shared: dict[int, Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._shared = shared

    def persistent_load(self, key: int) -> Any:
        return self._shared[key]


class _Copier(pickle.Pickler):
    """It pickles what is to be copied, and puts the rest in `shared`."""

    def __init__(self, file: io.BytesIO, bot: Bot, private: bool) -> None:
        super().__init__(file)
        self.shared: dict[int, Any] = {}
        self._bots = {id(each) for member in members(bot) for each in (member, unwrapped(member))}
        self._private = private

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in _BUILT_IN:
            return None
        copied = False if id(value) in self.shared else self._is_copied(value)
        if copied or (copied is None and _Trial(self._is_copied).pickles(value)):
            return None
        self.shared[id(value)] = value
        return id(value)

    def _is_copied(self, value: Any) -> bool | None:
        """None for a library's object, which is copied whole or not at all."""
        if isinstance(value, FunctionType):
            return bool(self._enclosed_bots(value))
        if isinstance(value, _Cached):  # a shared `cache(self.think)` would think with one seat's memory
            return isinstance(value.__wrapped__, MethodType)
        if isinstance(value, type | ModuleType | Shared) or _is_constant(value):
            return False
        if isinstance(value, Bot):
            return abilities(value).remembers or (self._private and runs_users_code(value))
        own = id(value) in self._bots or is_ours(value) or is_users(type(value).__module__)
        return True if own or isinstance(value, MethodType | functools.partial) else None

    def _enclosed_bots(self, function: FunctionType) -> dict[int, Any]:
        """By cell, the bots that a function such as `lambda: self.seen` encloses."""
        return {cell: value for cell, value in enclosed(function).items() if id(value) in self._bots}

    def reducer_override(self, value: Any) -> Any:
        make: Callable[[Any], Any]
        if isinstance(value, _Cached):
            make, contents = functools.lru_cache(**value.cache_parameters()), value.__wrapped__
        elif isinstance(value, FunctionType):
            make, contents = functools.partial(_rebound, value), self._enclosed_bots(value)
        else:
            return NotImplemented
        self.shared[id(make)] = make
        return make, (contents,)


def _rebound(function: FunctionType, contents: dict[int, Any]) -> FunctionType:
    """The function, with other contents in some of its cells."""
    cells = enumerate(function.__closure__ or ())
    closure = tuple(CellType(contents[at]) if at in contents else cell for at, cell in cells)
    made = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, closure)
    made.__kwdefaults__ = function.__kwdefaults__
    return made


class _Trial(pickle.Pickler):
    """It finds out whether a library's object can be pickled, leaving aside the parts that are settled."""

    def __init__(self, is_copied: Callable[[Any], bool | None]) -> None:
        super().__init__(io.BytesIO(), 5, buffer_callback=lambda _: False)
        self._is_copied = is_copied

    def persistent_id(self, value: Any) -> int | None:
        return None if type(value) in _BUILT_IN or self._is_copied(value) is None else 0

    def pickles(self, value: Any) -> bool:
        try:
            self.dump(value)
        except Exception:  # each library refuses in a way of its own
            return False
        return True


def enclosed(function: FunctionType) -> dict[int, Any]:
    """What a function's cells hold, by their number. One that is not yet filled is left out."""
    contents = {}
    for at, cell in enumerate(function.__closure__ or ()):
        with suppress(ValueError):
            contents[at] = cell.cell_contents
    return contents


def is_generator(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return isinstance(value, GENERATORS) or (torch is not None and isinstance(value, torch.Generator))


def _reseeded(part: Any) -> Any:
    """A source of chance gives way to a new one of the same kind. Anything else comes back as it is."""
    if isinstance(part, Bot):  # its `choose` draws a key for each call
        part = copy.copy(part)
        part._choices = 0
    elif isinstance(part, np.random.Generator):
        part = np.random.default_rng(0)
    elif isinstance(part, random.Random | np.random.RandomState | np.random.BitGenerator):
        part = type(part)(0)
    elif is_generator(part):
        part = type(part)(part.device).manual_seed(0)
    return part


def _is_constant(value: Any) -> bool:
    """Whether it holds nothing about a game: weights, compiled code, a generator or a fixed table."""
    torch = sys.modules.get("torch")
    return (
        isinstance(value, Game)
        or is_generator(value)
        or (torch is not None and isinstance(value, torch.nn.Parameter))
        or (isinstance(value, np.ndarray) and not value.flags.writeable)
        or type(value).__module__.partition(".")[0] in ("numba", "logging")
    )


def is_users(module: str | None) -> bool:
    """Whether the module of that name is a script or a project's own, rather than an installed library."""
    if module is None or module.partition(".")[0] == "tatemae":
        return False
    if module in ("__main__", "__mp_main__") or module not in sys.modules:
        return module.partition(".")[0] not in sys.modules or module.startswith("__")
    return is_users_file(getattr(sys.modules[module], "__file__", None))


def is_users_file(file: str | None) -> bool:
    return isinstance(file, str) and file.endswith(".py") and not _is_installed(file)


@functools.cache
def _is_installed(file: str) -> bool:
    libraries = sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()
    path = Path(file).resolve()
    return "site-packages" in path.parts or any(
        path.is_relative_to(Path(folder).resolve())
        for folder in libraries
        if Path(folder) != Path(sys.prefix)
    )

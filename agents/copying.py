"""Copies of a user's bot that share no memory with it, or with each other.

`copy.deepcopy` would leave them one class and one module, and so one set of global variables. Here
cloudpickle copies the user's own classes and functions too, with the globals that those refer to.
"""

import functools
import io
import pickle
import random
import site
import sys
import sysconfig
from abc import ABCMeta
from collections.abc import Callable
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from tatemae.envs.engine.game import Game

_BUILT_IN = (type(None), bool, int, float, complex, str, bytes, tuple, list, dict, set, frozenset)
_PARTS_OF_CODE = (CellType, CodeType, MappingProxyType, MethodType, classmethod, property, staticmethod)
# Copies of a generator would all draw the same numbers, and the seats would then act in step.
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_CACHED_FUNCTION: Any = type(functools.cache(len))
_MODULE_NAMES = ("__name__", "__package__", "__path__", "__file__")


def is_users(module: str | None) -> bool:
    """Whether the module of that name is a script or a project's own, rather than an installed library."""
    if module is None or module.partition(".")[0] == "tatemae":
        return False
    if module in ("__main__", "__mp_main__") or module not in sys.modules:
        return module.partition(".")[0] not in sys.modules or module.startswith("__")
    file = getattr(sys.modules[module], "__file__", None)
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


class Template:
    """An object as it is now, from which `copy()` makes any number of copies.

    The copies share weights, random generators, read-only arrays, and each library object that cannot be
    pickled, such as an open file or a client. `shares_resources` says whether there was one of those.

    Args:
        value: What to copy.
        shared: Says of any other part of it whether the copies may share that.
        code: Whether to copy the user's classes, functions and global variables too.
        modules: The names of installed modules that count as the user's.
    """

    def __init__(
        self, value: Any, shared: Callable[[Any], bool], *, code: bool, modules: frozenset[str]
    ) -> None:
        pickled = io.BytesIO()
        pickler = _Copier(pickled, shared, lambda name: name in modules or is_users(name), code)
        pickler.dump(value)
        self._pickled, self._kept = pickled.getvalue(), pickler.kept
        self.shares_resources = pickler.shares_resources

    def copy(self) -> Any:
        return _Loader(self._pickled, self._kept).load()


class _Loader(pickle.Unpickler):
    def __init__(self, pickled: bytes, kept: dict[int, Any]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._kept = kept

    def persistent_load(self, key: int) -> Any:
        return self._kept[key]


class _Copier(cloudpickle.Pickler):  # type: ignore[misc]
    """It pickles what is to be copied, and puts what is to be shared in `kept`."""

    def __init__(
        self, file: io.BytesIO, shared: Callable[[Any], bool], own: Callable[[str], bool], code: bool
    ) -> None:
        super().__init__(file)
        self.kept: dict[int, Any] = {}
        self.shares_resources = False
        self._shared, self._own, self._code = shared, own, code

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in _BUILT_IN:
            return None
        copied = False if id(value) in self.kept else self._is_copied(value)
        if copied is None and not (copied := _Trial(self._is_copied).pickles(value)):
            self.shares_resources = True
        if copied:
            return None
        self.kept[id(value)] = value
        return id(value)

    def _is_copied(self, value: Any) -> bool | None:
        """None for a library's object, which is copied whole or not at all."""
        if isinstance(value, ModuleType):
            return self._code and self._own(value.__name__)
        if isinstance(value, type):  # other metaclasses, such as an enum's, keep records of their classes
            plain = type(value) in (type, ABCMeta) and not issubclass(value, BaseException)
            return self._code and plain and self._own(value.__module__)
        if isinstance(value, FunctionType | _CACHED_FUNCTION):
            return self._code and self._own(value.__module__)
        if is_constant(value) or self._shared(value):
            return False
        module = type(value).__module__
        ours = isinstance(value, _PARTS_OF_CODE) or module.startswith("tatemae.") or module == "functools"
        return True if ours or self._own(module) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            names = {name: vars(value)[name] for name in _MODULE_NAMES if name in vars(value)}
            variables = {name: item for name, item in vars(value).items() if not name.startswith("__")}
            return _module, (self.globals_ref.setdefault(id(vars(value)), names),), variables
        if isinstance(value, _CACHED_FUNCTION):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if not isinstance(value, type | FunctionType):
            return NotImplemented
        module = sys.modules.get(value.__module__)
        if module and (listing := module.__name__ not in cloudpickle.list_registry_pickle_by_value()):
            cloudpickle.register_pickle_by_value(module)
        try:
            make, arguments, *rest = super().reducer_override(value)
        finally:
            if module and listing:
                cloudpickle.unregister_pickle_by_value(module)
        if isinstance(value, type):  # without the id by which cloudpickle would find the original again
            arguments = (*arguments[:-2], None, arguments[-1])
        return make, arguments, *rest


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


def is_constant(value: Any) -> bool:
    """Whether it holds nothing about a game: weights, compiled code, a generator or a fixed table."""
    torch = sys.modules.get("torch")
    return (
        isinstance(value, (Game, *_GENERATORS))
        or (torch is not None and isinstance(value, torch.nn.Parameter | torch.Generator))
        or (isinstance(value, np.ndarray) and not value.flags.writeable)
        or type(value).__module__.partition(".")[0] in ("numba", "dataclasses", "typing", "logging")
    )


class _Module:
    """A module's copy. Unlike a real module, it can take a given dict as its variables."""


def _module(variables: dict[str, Any]) -> _Module:
    module = _Module()
    module.__dict__ = variables
    return module


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)

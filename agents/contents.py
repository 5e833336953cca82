"""Digests of all that can be seen of a bot without asking it. They are the same in every process.

For one of ours, that is its weights. For a user's, it is its attributes, its code, the global variables which
that code uses, in helper modules too, and the files that any of those name.
"""

import dis
import hashlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities, is_ours, members, unwrapped
from tatemae.agents.copying import PLAIN, enclosed, is_generator, is_users, is_users_file
from tatemae.agents.costs import costly_members, stated_fingerprint
from tatemae.envs.engine.game import Game

MAX_DEPTH = 40  # of objects within objects

# Not Python's: code is read as it was imported, and not from its file.
_FILE_NAME = re.compile(r"\.(?!py$)[A-Za-z]\w{0,11}$")
_SCRATCH = ("_seed", "_choices", "_game", "_abilities")  # what loading or playing sets in a Bot


def contents(bot: Bot) -> dict[str, str]:
    """A digest of each part, by a name such as "weights", "MyBot.choose" or "file table.json"."""
    return _Contents(bot).digests()


class _Contents:
    def __init__(self, bot: Bot) -> None:
        self._named: list[tuple[str, Any]] = []  # it grows as the digests lead to more code and variables
        self._done: dict[int, tuple[Any, bytes]] = {}  # by id; the value is held so that its id stays its own
        self._folders, self._file_names = {Path.cwd()}, set[str]()
        parts = [unwrapped(member) for member in members(bot)]
        users = [part for part in parts if not is_ours(part)]
        self._bots = {id(part) for part in (*parts, *members(bot))}
        self._packages = {type(part).__module__.partition(".")[0] for part in users}
        self._named += [
            ("class", list(map(type, users))),
            ("weights", self._weights(list(filter(is_ours, parts)))),
        ]
        for member in costly_members(bot):
            self._named += [("model", stated_fingerprint(member)), ("endpoint", member.endpoint)]
        for part in users:
            self._named += [(f"{type(part).__name__}.{name}", own) for name, own in _attributes(part).items()]

    def digests(self) -> dict[str, str]:
        """A name that is met more than once, as in two instances of one class, covers all its values."""
        found: dict[str, set[bytes]] = defaultdict(set)
        for name, value in self._named:
            found[name].add(self._digest(value))
        for file in {folder / name for folder in self._folders for name in self._file_names}:
            with suppress(OSError, ValueError):
                if file.is_file():
                    with file.open("rb") as content:
                        found[f"file {file.name}"].add(hashlib.file_digest(content, "sha256").digest())
        return {name: _joined(sorted(own)).hex()[:16] for name, own in found.items()}

    def _weights(self, ours: Sequence[Any], above: tuple[int, ...] = ()) -> set[bytes]:
        """Digests of the networks, arrays, budgets and users' functions that objects of ours hold.

        They are unnamed, so that they outlast a change in how we lay those objects out.
        """
        found: set[bytes] = set()
        for holder in (holder for holder in ours if id(holder) not in above):
            # A costly bot states its own settings, and its other numbers are counts.
            costly = isinstance(holder, Bot) and abilities(holder).costly
            for value in holder if isinstance(holder, list | tuple) else _attributes(holder).values():
                if isinstance(value, Game) or id(value) in self._bots:
                    continue
                numbers = type(value) is int or isinstance(value, np.ndarray) or _is_torch(value)
                if (numbers and not costly) or (callable(value) and _is_given(value)):
                    found.add(self._digest(value))
                elif not costly and (is_ours(value) or isinstance(value, list | tuple)):
                    found |= self._weights([value], (*above, id(holder)))
        return found

    def _digest(self, value: Any, depth: int = 0) -> bytes:
        if isinstance(value, PurePath):
            self._folders.add(Path(value))
        if isinstance(value, str | PurePath):
            if _FILE_NAME.search(value := str(value)):
                self._file_names.add(value)
            value = Path(value).name if os.path.isabs(value) else value  # noqa: PTH117 (a project may move)
        if isinstance(value, PLAIN):
            return _joined([value if isinstance(value, bytes) else repr(value).encode()])
        if id(value) not in self._done and id(value) not in self._bots and depth < MAX_DEPTH:
            self._done[id(value)] = value, b""  # what it is to anything within it that refers back to it
            parts = [self._digest(part, depth + 1) for part in self._parts(value)]
            unordered = isinstance(value, set | frozenset | Mapping)
            self._done[id(value)] = value, _joined(sorted(parts) if unordered else parts)
        return self._done.get(id(value), (None, b""))[1]

    def _parts(self, value: Any) -> Iterator[Any]:
        """What a pickle would hold, less what varies there: addresses, the order of sets, and generators."""
        torch = sys.modules.get("torch")
        if isinstance(value, list | tuple | set | frozenset):
            yield from value
        elif isinstance(value, Mapping):
            yield from value.items()
            if isinstance(value, defaultdict):
                yield value.default_factory
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield from (str(value.dtype), value.shape, value.tobytes())
        elif torch and isinstance(value, torch.Tensor):
            yield value.detach().cpu().double().numpy()
        elif torch and isinstance(value, torch.nn.Module):
            yield value.state_dict()
            for module in (module for module in value.modules() if not is_ours(module)):
                if not is_ours(value):
                    yield {
                        key: own for key, own in vars(module).items() if key != "training" and key[0] != "_"
                    }
                yield type(module)
        elif isinstance(value, type | ModuleType | FunctionType | CodeType):
            yield from self._code(value)
        elif isinstance(value, property):
            yield value.fget
        elif isinstance(value, MethodType):
            yield from (value.__func__, value.__self__)
        elif hasattr(type(value), "__call__") and hasattr(value, "__wrapped__"):  # noqa: B004
            yield value.__wrapped__  # as of a cache, a static method or a compiled function
        elif isinstance(value, Game):
            yield value.spec()
        elif is_ours(value):
            yield from (type(value), self._weights([value]))
            for member in costly_members(value) if isinstance(value, Bot) else ():
                yield from (stated_fingerprint(member), member.endpoint)
        elif not is_generator(value):
            yield from _pickled_parts(value)

    def _code(self, value: type | ModuleType | FunctionType | CodeType) -> Iterator[Any]:
        """A library's code is known by its name. A user's is read, without its line numbers."""
        if isinstance(value, CodeType):
            yield from (value.co_code, value.co_names, value.co_consts)
            return
        yield value.__name__
        if isinstance(value, ModuleType) or not self._is_own(value.__module__):
            return
        if file := getattr(sys.modules.get(value.__module__), "__file__", None):
            self._folders.add(Path(file).parent)
        if isinstance(value, type):
            yield value.__bases__
            for name, member in vars(value).items():
                if (callable(member) or not name.startswith("__")) and name != "_abc_impl":
                    self._named.append((f"{value.__name__}.{name}", member))
            return
        yield from (value.__code__, value.__defaults__, value.__kwdefaults__)
        for cell, content in enclosed(value).items():
            self._named.append((f"{value.__code__.co_freevars[cell]} in {value.__qualname__}", content))
        steps = list(_instructions(value.__code__))
        names = {step.argval for step in steps if step.opcode in dis.hasname}
        self._add_globals(
            value.__globals__, {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}, names
        )
        imported = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        if package := value.__globals__.get("__package__"):  # any of them may be relative
            imported += [f"{package}.{module}".rstrip(".") for module in imported]
        for module in imported:
            # The function may not have run yet. A user's module is then imported now, and a library is not.
            with suppress(Exception):
                spec = find_spec(top := module.partition(".")[0])
                if top in self._packages or (spec and top != "tatemae" and is_users_file(spec.origin)):
                    self._add_globals(vars(import_module(module)), names, names)

    def _add_globals(
        self, variables: dict[str, Any], used: set[str], names: set[str], above: tuple[str, ...] = ()
    ) -> None:
        """A module's `used` variables. Of the user's modules among them, it takes those with `names`."""
        module = variables.get("__name__", "")
        for name in sorted(name for name in used if name in variables and not name.startswith("__")):
            if not isinstance(value := variables[name], ModuleType):
                self._named.append((name if module.startswith("__") else f"{module}.{name}", value))
            elif self._is_own(value.__name__) and value.__name__ not in above:
                self._add_globals(vars(value), names, names, (*above, value.__name__))

    def _is_own(self, module: str | None) -> bool:
        return is_users(module) or (module or "").partition(".")[0] in self._packages


def _joined(parts: list[bytes]) -> bytes:
    return hashlib.sha256(b"".join(parts)).digest()


def _attributes(value: Any) -> dict[str, Any]:
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
    found = getattr(value, "__dict__", {}) | {name: getattr(value, name, None) for name in slots}
    scratch = _SCRATCH if isinstance(value, Bot) else ()
    return {name: item for name, item in found.items() if name not in scratch and not name.startswith("__")}


def _is_given(function: Any) -> bool:
    """Whether a function that one of our bots holds is a user's, as a `TextBot`'s is."""
    function = function.func if isinstance(function, partial) else function
    return not str(getattr(function, "__module__", "")).startswith("tatemae.")


def _is_torch(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor | torch.nn.Module)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        yield from _instructions(constant) if isinstance(constant, CodeType) else ()


def _pickled_parts(value: Any) -> Iterator[Any]:
    yield type(value)
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # such as a lock or a connection, which says nothing about how the bot plays
        return
    yield from (list(part) if isinstance(part, Iterator) else part for part in reduced)

"""The errors that a user's mistake raises."""

import operator
import reprlib
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any

_REPR = reprlib.Repr()
_REPR.maxstring = _REPR.maxother = 80
_REPR.maxlevel = 2


class InputError(ValueError):
    """An argument or a file is wrong. The message names the cause."""


class IllegalMove(InputError):
    """The rules do not allow the move. The game is as it was."""


def printable(text: str, limit: int = 80) -> str:
    """A user's text, cut to `limit` characters, with escapes for whatever a terminal would act on."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text[:limit])
    return f"{shown}..." if len(text) > limit else shown


def brief(value: object) -> str:
    """A short `repr`, however long or deep the value is."""
    return _REPR.repr(value)


def one_of(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices.

    Args:
        what: What the error calls it, such as "card".
        value: What the user gave.
        choices: What is allowed. The error lists them.
    """
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"unknown {what} {brief(value)} (use {', '.join(map(str, allowed))})")


def whole_number(what: str, value: Any, low: int, high: int = 2**64 - 1) -> int:
    """`value` as an int, refused unless it is a whole number from `low` to `high`."""
    with suppress(TypeError):
        if not isinstance(value, bool) and low <= (number := operator.index(value)) <= high:
            return number
    raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {brief(value)}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the Tatemae folder'
        ) from error

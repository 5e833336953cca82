"""The errors that a user's mistake raises."""

import operator
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import SupportsIndex


class InputError(ValueError):
    """An argument or a file is wrong. The message names the cause."""


class IllegalMove(InputError):
    """The rules do not allow the move. The game is as it was."""


def one_of(what: str, value: object, choices: Iterable[object]) -> None:
    """Refuse a value that is not among the choices."""
    allowed = list(choices)
    if value not in allowed:
        raise InputError(f"unknown {what} {value!r} (use {', '.join(map(str, allowed))})")


def whole_number(what: str, value: object, low: int, high: int = 2**64 - 1) -> int:
    """`value` as an int, refused unless it is a whole number from `low` to `high`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, SupportsIndex)
        or not low <= operator.index(value) <= high
    ):
        raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not {value!r}")
    return operator.index(value)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'{error.name} is not installed: run pip install ".[{extra}]" in the Tatemae folder'
        ) from error

"""A game's own options: declaring them, and reading them from text."""

import tomllib
from collections.abc import Iterable
from typing import Any

from pydantic import BeforeValidator

from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.files import Model, as_whole, unique_keys
from tatemae.envs.words import tidy


class Options(Model):
    """A game's options. A subclass is a pydantic model, in which each field has a default."""


def between(low: int, high: int) -> BeforeValidator:
    """Mark an option as a whole number in a range, which its error names: `Annotated[int, between(1, 3)]`.

    Args:
        low: The least that it can be.
        high: The most.
    """
    return BeforeValidator(lambda value: whole_number("it", as_whole(value), low, high))


def toml_value(text: str) -> Any:
    """A value as TOML writes it. Anything else is a plain word, which needs no quotes."""
    try:
        value, *_ = tomllib.loads(f"value = {text.strip()}").values()
    except (tomllib.TOMLDecodeError, RecursionError):
        return {"true": True, "false": False}.get(tidy(text), text.strip())
    return value


def assignments(texts: Iterable[str]) -> dict[str, Any]:
    """The options in texts that read KEY=VALUE."""
    pairs = []
    for text in texts:
        key, _, value = text.partition("=")
        if not (key.strip() and value.strip()):
            raise InputError(f'an option reads KEY=VALUE, such as years=2, not "{printable(text)}"')
        pairs.append((tidy(key), toml_value(value)))
    return unique_keys(pairs)

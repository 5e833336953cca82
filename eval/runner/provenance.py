"""What it takes to get a result again."""

import os
import platform
import re
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

_LIBRARIES = ("tatemae", "numpy", "numba", "scipy", "torch")


@dataclass(frozen=True)
class Provenance:
    command: str
    seeds: tuple[int, ...]
    versions: dict[str, str]


def provenance(command: str, seeds: Iterable[int]) -> Provenance:
    versions = {name: version(name) for name in _LIBRARIES}
    versions |= {"python": platform.python_version(), "system": f"{platform.system()} {platform.machine()}"}
    return Provenance(command, tuple(seeds), versions)


def command_line() -> str:
    """The `tatemae` command that is running, as it would be typed."""
    return shell_words("tatemae", *sys.argv[1:])


def shell_words(*words: object) -> str:
    """The words, quoted for the user's shell. Double quotes suit both cmd.exe and PowerShell."""
    if platform.system() != "Windows":
        return shlex.join(map(str, words))
    return " ".join(_windows_word(str(word)) for word in words)


def _windows_word(word: str) -> str:
    if re.fullmatch(r"[\w+=:./\\-]+", word):
        return word
    # Backslashes are literal, except before a quotation mark.
    return '"' + re.sub(r'(\\*)("|\Z)', lambda found: found[1] * 2 + found[2] * 2, word) + '"'


def path_argument(path: str | os.PathLike[str]) -> str:
    """A path as a bot's name. A bare `champion` would mean the shipped bot, so it becomes `./champion`."""
    text = os.fspath(path)
    return f".{os.sep}{text}" if Path(text).name == text or text.startswith("-") else text


def python_call(function: str, *arguments: Any, **options: Any) -> str:
    """A call of the Python API, as it would be typed."""
    given = [f"{key}={value!r}" for key, value in options.items() if value is not None]
    return f"tatemae.{function}({', '.join([*map(repr, arguments), *given])})"

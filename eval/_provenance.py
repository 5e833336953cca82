"""What it takes to get a result again."""

import platform
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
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
    return shlex.join(["tatemae", *sys.argv[1:]])


def python_call(function: str, *arguments: Any, **options: Any) -> str:
    """A call of the Python API, as it would be typed."""
    given = [f"{key}={value!r}" for key, value in options.items() if value is not None]
    return f"tatemae.{function}({', '.join([*map(repr, arguments), *given])})"

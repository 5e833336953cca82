"""What a benchmark is: a file in configs/benchmarks, named for its version."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from tatemae.agents.attacks import Recipe
from tatemae.envs.errors import one_of, whole_number
from tatemae.envs.files import Model, validate

VERSIONS = (1, 2)

Method = Literal["script", "tell", "liar", "reader", "search", "network", "attacker"]
# A shipped bot has "trained" against it; or it is "kin" to such a one, by weights or design; or neither.
Kinship = Literal["trained", "kin", "stranger"]


class Rival(Model):
    name: str
    bot: str | None = None  # by default, the benchmark's own rival of that name
    method: Method = "script"
    kinship: Kinship = "stranger"
    seed: int
    slowness: int = 1  # what the number of its games is divided by


class QuickAttack(Recipe):
    """An attack that trains nothing. With the exact reader, the bot's own network replaces `base`."""

    name: str
    seed: int


class Tables(Model):
    players: int | None = None  # one size is played, the nearest to this that the bot can; or else all
    rivals: tuple[Rival, ...]


class Definition(Model):
    """With `series`, the deals are fresh and each game gives a scorecard. Otherwise they are duplicate."""

    format: Literal[1]
    version: int
    games: int  # against each rival
    series: int | None = None
    watching_seed: int = 0  # of the bot's games against itself, from which an attack's reader learns
    attacks: tuple[QuickAttack, ...] = ()
    tables: dict[str, Tables]  # by game


def definition(version: int) -> Definition:
    one_of("benchmark version", whole_number("version", version, 0), VERSIONS)
    return _read(int(version))


@cache
def _read(version: int) -> Definition:
    text = (files("tatemae.configs") / "benchmarks" / f"{version}.toml").read_text(encoding="utf-8")
    return validate(Definition, tomllib.loads(text) | {"version": version})

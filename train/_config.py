"""Training presets."""

import os
from importlib.resources import as_file, files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tatemae.agents._checkpoint import Architecture
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._core.files import Model, Whole, read_toml, tidy_keys, unique_keys, validate
from tatemae.envs._core.moves import tidy
from tatemae.envs._games import game_class
from tatemae.eval._schedule import MAX_GAMES as MAX_MATCH_GAMES
from tatemae.train._pool import MAX_POOL

POOLS = ("snapshots", "exploiters")  # the opponents that a run makes for itself
MAX_GAMES = 65536  # in one batch
MAX_OPENING = 10_000  # random moves; far more than a game has, and still some games leave the learner a turn

MAX_UNITS = 65536  # in a layer of a built-in network

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Schedule = Annotated[  # one value, or values that are evenly spaced over the run
    tuple[Amount, ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(lambda value: [value] if isinstance(value, int | float) else value),
]


def _check_opponents(opponents: dict[str, float]) -> dict[str, float]:
    """Letter case matters in paths and class names, and not in the league's own words."""
    if sum(opponents.values()) > 1 + 1e-9:
        raise InputError("the shares add up to more than 1")
    words = (*POOLS, "readable", "deceiver")
    return unique_keys(
        [(tidy(name) if tidy(name) in words else name, share) for name, share in opponents.items()]
    )


Opponents = Annotated[dict[str, Share], AfterValidator(_check_opponents)]  # bots' names, and POOLS


class Ppo(Model):
    games: Annotated[Count, Field(le=MAX_GAMES)] = 512  # for each entry of `players`, between updates
    minibatch: Count = 1024
    epochs: Count = 1
    learning_rate: Schedule = (3e-3, 1e-4)
    entropy: Schedule = (0.03, 0.005)
    score_weight: Schedule = (0.03, 0.0)  # how much of the score reward is added to the win reward
    exploration: Schedule = (0.0,)  # the pull toward the network's hunches
    anchor: Schedule = (0.0,)  # the pull toward the policy of the averaged weights
    trembles: Schedule = (0.0,)  # the pull toward every legal move, which keeps the rare ones alive
    leak_charge: Schedule = (0.0,)  # the pull toward the policy that the seat would have with another secret
    uncharged: Share = 0.0  # the learner's seats that do not pay it, and so give the others something to read
    gae_lambda: Share = 0.8
    clip: Amount = 0.2
    value_weight: Amount = 1.0
    belief_weight: Amount = 0.3
    max_gradient: Amount = 1.0
    averaging: Annotated[float, Field(ge=0, lt=1)] = 0.8  # how much of the averaged weights each update keeps

    def for_exploiters(self) -> Self:
        """A best response to a frozen table keeps a secret only as far as that wins."""
        return self.model_copy(update={"leak_charge": (0.0,), "uncharged": 0.0})


class League(Model):
    """Who sits at the table. Games that no share claims are self-play."""

    opponents: Opponents = {}  # noqa: RUF012
    by_players: dict[int, Opponents] = {}  # noqa: RUF012 (in place of `opponents`, for those table sizes)
    alone: Share = 0.6  # of games with opponents, those in which the learner has a single seat
    pool: Annotated[Count, Field(le=MAX_POOL)] = 8  # snapshots kept, and exploiters kept
    snapshot_every: Count = 10  # updates
    exploiter_every: Count = 100
    exploiter_updates: Count = 10
    rare_starts: Share = 0.0  # games that open with random moves
    rare_moves: Annotated[Count, Field(le=MAX_OPENING)] = 60  # at most this many
    staged_starts: Schedule = (0.0,)  # games with the game's own rare openings, up to twice as long
    varied: Share = 0.0  # tables that play a variant of the game, such as another deck

    def shares(self, players: int) -> dict[str, float]:
        return self.by_players.get(players, self.opponents)


class Config(Model):
    format: Literal[1]
    players: Annotated[tuple[Whole, ...], Field(max_length=8)] = ()  # by default, the game's usual number
    steps: Count = 10_000_000
    start: str | None = None  # a network bot whose weights the run begins from
    options: Annotated[dict[str, Any], AfterValidator(tidy_keys)] = {}  # noqa: RUF012 (the game's own)
    network: Architecture = Architecture()
    ppo: Ppo = Ppo()
    league: League = League()
    matches: Annotated[Whole, Field(ge=0, le=1000)] = 10  # against the baselines, over the run
    match_games: Annotated[Count, Field(le=MAX_MATCH_GAMES)] = 600

    def game_options(self, game: str, given: dict[str, Any]) -> dict[str, Any]:
        """The keywords of `make_game`: those given, and the preset's options where none is."""
        game_class(game).check_option_names(self.options)
        return given | {key: value for key, value in self.options.items() if given.get(key) is None}

    @model_validator(mode="after")
    def _check_batches(self) -> Self:
        for size in self.players:
            if (games := self.players.count(size) * self.ppo.games) > MAX_GAMES:
                raise InputError(
                    f"ppo.games and the repeats of {size} in players make {games:,} games, "
                    f"and the limit is {MAX_GAMES:,}"
                )
        return self

    @model_validator(mode="after")
    def _check_layers(self) -> Self:
        if ":" not in self.network.kind:
            for name in ("width", "pair", "cell"):
                whole_number(f"network.settings.{name}", self.network.settings.get(name, 1), 1, MAX_UNITS)
        return self


def load_config(source: str | os.PathLike[str] | None, game: str, purpose: str = "train") -> Config:
    """A preset file; or a built-in preset by name, such as "champion"; or the game's default."""
    kind = game_class(game)
    presets, game = files(kind.parts.get("presets", "tatemae.configs")) / purpose, kind.id
    built_in = presets / (f"{game}.toml" if source is None else f"{game}-{source}.toml")
    if source is None and not built_in.is_file():
        return Config(format=1)
    if source is not None and (Path(source).is_file() or not built_in.is_file()):
        return _read(Path(source))
    with as_file(built_in) as path:
        return _read(path)


def _read(path: Path) -> Config:
    data = read_toml(path)
    try:
        return validate(Config, data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def scheduled(schedule: Schedule, fraction: float) -> float:
    return float(np.interp(fraction, np.linspace(0, 1, len(schedule)), schedule))

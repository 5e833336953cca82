"""Training presets."""

import os
from importlib.resources import as_file, files
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from tatemae.agents.networks import Network
from tatemae.agents.networks.checkpoint import Architecture, architecture_of
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.registry import game_class, make_game
from tatemae.envs.errors import InputError, brief, whole_number
from tatemae.envs.files import Model, Whole, read_toml, tidy_keys, unique_keys, validate
from tatemae.envs.words import tidy
from tatemae.eval.runner.schedule import MAX_GAMES as MAX_MATCH_GAMES
from tatemae.train.pool import MAX_POOL

POOLS = ("snapshots", "exploiters", "outsiders")  # the opponents that a run makes for itself
MAX_GAMES = 65536  # in one batch
MAX_OPENING = 10_000  # random moves; far more than a game has, and still some games leave the learner a turn
MAX_CHAIN = 16  # presets that extend one another
DEFAULT = "default"  # the name of a game's own preset
MAX_UNITS = 65536  # in a layer of a built-in network

Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Schedule = Annotated[  # one value, or values that are evenly spaced over the run
    tuple[Amount, ...],
    Field(min_length=1, max_length=100),
    BeforeValidator(lambda value: [value] if isinstance(value, int | float | str) else value),
]


def _below_one(schedule: Schedule) -> Schedule:
    if max(schedule) >= 1:
        raise InputError("must be below 1")
    return schedule


Averaging = Annotated[Schedule, AfterValidator(_below_one)]


def _check_shares(shares: dict[str, float]) -> dict[str, float]:
    if sum(shares.values()) > 1 + 1e-9:
        raise InputError("the shares add up to more than 1")
    return shares


def _check_opponents(opponents: dict[str, float]) -> dict[str, float]:
    """Letter case matters in paths and class names, and not in the league's own words."""
    _check_shares(opponents)
    words = (*POOLS, "readable", "deceiver")
    return unique_keys(
        [(tidy(name) if tidy(name) in words else name, share) for name, share in opponents.items()]
    )


Opponents = Annotated[dict[str, Share], AfterValidator(_check_opponents)]  # bots' names, and POOLS


class Ppo(Model):
    """How the network learns. A *schedule* is one number, or a list of points that are spread evenly over
    the budget and joined by straight lines.

    Attributes:
        games: The games between updates, for each entry of `players`. One table size may have up to 65,536.
        minibatch: The decisions in a gradient step.
        epochs: The passes over an update's decisions.
        optimiser: "adam"; or "muon", which takes over the matrices of the hidden layers.
        learning_rate: A schedule.
        entropy: A schedule for the entropy bonus. Advantages have unit variance. In Sit Near You it pulls
            toward a policy in which passing weighs about as much as all the guesses together.
        score_weight: A schedule for the worth of one point of lead, where a win is worth 1.
        exploration: A schedule for a pull toward the network's *hunches*: guesses that its belief head rates
            above 50%, with a bet of all that they can win. Without it, passing crowds those moves out early.
        anchor: A schedule for a KL penalty toward the policy of the averaged weights. It damps the cycles of
            self-play, but does not speed up learning.
        trembles: A schedule for a log barrier, which pulls toward every legal move and gives up about that
            much advantage at each decision. Without it, self-play drops most ways to sit beside a crush, and
            never learns to read them. Too much of it is exploited by a rival who does not tremble.
        leak_charge: A schedule for the charge on each nat of Jensen-Shannon divergence between the policy and
            the policy with the seat's secret redrawn. It needs Sit Near You or Kuhn poker. Exploiters never
            pay it. The curve `leak` is the mean divergence.
        uncharged: The share of the learner's seats that pay no such charge. They place cards with a second
            set of layers, which the saved bot does not use, and so give the other seats something to read. It
            needs the "reading" network.
        gae_lambda: As usual in PPO. Nothing is discounted.
        clip: As usual in PPO.
        value_weight: The weight of the value losses.
        belief_weight: The weight of the network's own loss, such as that of its belief head.
        max_gradient: The norm that gradients are clipped to.
        averaging: A schedule for how much of the averaged weights each update keeps. The saved bot is that
            average.
    """

    games: Annotated[Count, Field(le=MAX_GAMES)] = 512
    minibatch: Count = 1024
    epochs: Count = 1
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: Schedule = (3e-3, 1e-4)
    entropy: Schedule = (0.03, 0.005)
    score_weight: Schedule = (0.03, 0.0)
    exploration: Schedule = (0.0,)
    anchor: Schedule = (0.0,)
    trembles: Schedule = (0.0,)
    leak_charge: Schedule = (0.0,)
    uncharged: Share = 0.0
    gae_lambda: Share = 0.8
    clip: Amount = 0.2
    value_weight: Amount = 1.0
    belief_weight: Amount = 0.3
    max_gradient: Amount = 1.0
    averaging: Averaging = (0.8,)

    def for_exploiters(self) -> Self:
        """A best response to a frozen table keeps a secret only as far as that wins."""
        return self.model_copy(update={"leak_charge": (0.0,), "uncharged": 0.0})


class League(Model):
    """Who sits at the table. Games that no share claims are self-play.

    Attributes:
        opponents: The share of games for each bot's name, for `snapshots` of the learner, for `exploiters`
            and for `outsiders`. Those two hold one seat against a table of the learner. The retired ones
            play a quarter of the exploiters' games, and half of the outsiders'.
        by_players: For a table size, shares that replace `opponents`.
        alone: Against the other opponents, the share of games in which the learner has one seat. In the rest
            it has about half.
        pool: How many are kept of the snapshots, of the exploiters and of the outsiders, up to 64.
        snapshot_every: The updates between snapshots.
        exploiter_every: The updates after which the exploiter and the outsider retire, and new ones start.
        exploiter_updates: The updates that each of the new ones gets by itself, before it joins.
        outsider: The network bot that each outsider starts from, where an exploiter starts from the learner.
            It learns as an attack from that bot does at first.
        styles: The share of the learner's seats that are made to play in each of the game's styles. Sit Near
            You has `late`, which sits down late; `eager`, which guesses early; `wild`, which names clubs at
            random; `astray`, which sits on one of a few squares; and `cramped`, which places among a few.
        rare_starts: The share of games that open with random moves.
        rare_moves: The most such moves, up to 10,000.
        staged_starts: A schedule for the share of games with a staged opening, up to twice as long. In Sit
            Near You, wrong guesses narrow a crush down. Elsewhere the moves are random.
        varied: The share of tables that play a randomly altered Sasanqua deck.
    """

    opponents: Opponents = {}  # noqa: RUF012
    by_players: dict[int, Opponents] = {}  # noqa: RUF012
    alone: Share = 0.6
    pool: Annotated[Count, Field(le=MAX_POOL)] = 8
    snapshot_every: Count = 10
    exploiter_every: Count = 100
    exploiter_updates: Annotated[Whole, Field(ge=0)] = 10
    outsider: str = "champion-2"
    styles: Annotated[dict[str, Share], AfterValidator(_check_shares), AfterValidator(tidy_keys)] = {}  # noqa: RUF012
    rare_starts: Share = 0.0
    rare_moves: Annotated[Count, Field(le=MAX_OPENING)] = 60
    staged_starts: Schedule = (0.0,)
    varied: Share = 0.0

    def shares(self, players: int) -> dict[str, float]:
        return self.by_players.get(players, self.opponents)


class Config(Model):
    """A training preset, which `--config` names. Its file may have up to 1 MiB.

    With `extends`, a file takes the keys that it leaves out from another preset: "default" for the game's
    own, a built-in preset's name, or a path from the file's folder. A chain may have 16 presets. A list or a
    table of shares is replaced whole, and another `network.kind` drops the inherited `network.settings`.

    Attributes:
        format: Must be 1.
        players: Up to 8 table sizes, all played in each update. A size that is repeated gets more games. Left
            out, it is the game's usual number. `--players` replaces it.
        steps: The budget, in decisions at which the learner had a choice.
        start: A network bot whose weights the run begins from. A preset with no `network` keys takes that
            bot's. If it has some, `champion` is the newest champion that fits them. "" is no bot.
        options: The game's own, such as house rules. `--option` overrides them.
        network: A table, with the keys below.
        ppo: A table, with the keys below.
        league: A table, with the keys below.
        learner: A table of settings for the game's own learner, which then trains in place of PPO. Sasanqua
            has one, for its "solving" network.
        matches: How many matches against the baseline are shown during the run. They never steer it.
        match_games: The games in each of those, up to 100,000,000.
    """

    format: Literal[1]
    players: Annotated[tuple[Whole, ...], Field(max_length=8)] = ()
    steps: Count = 10_000_000
    start: Annotated[str | None, AfterValidator(lambda name: name or None)] = None
    options: Annotated[dict[str, Any], AfterValidator(tidy_keys)] = {}  # noqa: RUF012
    network: Architecture = Architecture()
    ppo: Ppo = Ppo()
    league: League = League()
    learner: Annotated[dict[str, Any], AfterValidator(tidy_keys)] | None = None
    matches: Annotated[Whole, Field(ge=0, le=1000)] = 10
    match_games: Annotated[Count, Field(le=MAX_MATCH_GAMES)] = 600

    def game_options(self, game: str, given: dict[str, Any]) -> dict[str, Any]:
        """The keywords of `make_game`: those given, and the preset's options where none is."""
        game_class(game).check_option_names(self.options)
        return given | {key: value for key, value in self.options.items() if given.get(key) is None}

    def tables(self, spec: dict[str, Any]) -> list[Game]:
        """A game for each table size. `spec` is the keywords of `make_game`, whose `players` may be None."""
        counts = [spec["players"]] if spec["players"] is not None or not self.players else self.players
        specs = (self.game_options(spec["name"], spec | {"players": count}) for count in counts)
        return [make_game(**each) for each in specs]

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
    return _load(source, Path(), game_class(game), purpose, ())


def exploiter_config(start: Network, game: str) -> Config:
    """For an exploiter that starts from a trained network: the preset of that kind's name, or the default."""
    rules, architecture = game_class(game), architecture_of(start)
    own = _built_in(rules, "exploit", architecture.kind) if architecture else None
    return _read_built_in(own, rules, "exploit", ()) if own else load_config(None, game, "exploit")


def _built_in(game: type[Game], purpose: str, name: str) -> Traversable | None:
    stem = game.id if name == DEFAULT else f"{game.id}-{name}"
    file = files(game.parts.get("presets", "tatemae.configs")) / purpose / f"{stem}.toml"
    return file if file.is_file() else None


def _read_built_in(file: Traversable, game: type[Game], purpose: str, heirs: tuple[Path, ...]) -> Config:
    with as_file(file) as path:
        return _read(path, game, purpose, heirs)


def _load(
    source: str | os.PathLike[str] | None, near: Path, game: type[Game], purpose: str, heirs: tuple[Path, ...]
) -> Config:
    """A file is sought in the folder `near`. `heirs` are the files that extend it, the user's first."""
    if source is not None and (near / source).is_file():
        return _read(near / source, game, purpose, heirs)
    name = DEFAULT if source is None else tidy(str(source))
    if built_in := _built_in(game, purpose, name):
        return _read_built_in(built_in, game, purpose, heirs)
    if source is None or name == DEFAULT:
        return Config(format=1)
    return _read(near / source, game, purpose, heirs)  # which says why it cannot be read


def _read(path: Path, game: type[Game], purpose: str, heirs: tuple[Path, ...]) -> Config:
    data = read_toml(path)
    if any(path.samefile(heir) for heir in heirs):
        raise InputError(f"{path} again, so these presets extend each other in a circle")
    if len(heirs) == MAX_CHAIN:
        raise InputError(f"{path}, and a chain may have only {MAX_CHAIN} presets")
    try:
        data = tidy_keys(data)
        if "extends" in data:
            data = _merged(_inherited(data.pop("extends"), game, purpose, (*heirs, path)), data)
        return validate(Config, data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _inherited(name: object, game: type[Game], purpose: str, heirs: tuple[Path, ...]) -> dict[str, Any]:
    """The keys that are set by the preset which the last of `heirs` extends."""
    if not isinstance(name, str) or not name.strip():
        raise InputError(f'extends: should name one preset, such as "{DEFAULT}", not {brief(name)}')
    try:
        parent = _load(name.strip(), heirs[-1].parent, game, purpose, heirs)
    except InputError as error:
        raise InputError(f"extends {error}") from None
    return parent.model_dump(exclude_unset=True, exclude={"format"})


def _merged(inherited: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """Each of `own`'s keys replaces the inherited one. So a list, or a table of shares, is replaced whole."""
    if own.get("start") and not inherited.get("start") and "network" not in own:  # it takes the start's
        inherited = {key: value for key, value in inherited.items() if key != "network"}
    merged = inherited | own
    for section in ("options", "network", "ppo", "league", "learner"):
        if inherited.get(section) and isinstance(own.get(section), dict):
            merged[section] = inherited[section] | tidy_keys(own[section])
    if "network" in inherited and isinstance(own.get("network"), dict):
        old, new = Architecture(**inherited["network"]), tidy_keys(own["network"])
        kept = old.settings if new.get("kind", old.kind) == old.kind else {}  # they are one constructor's
        if isinstance(settings := new.get("settings", {}), dict):
            merged["network"]["settings"] = kept | settings
    return merged


def scheduled(schedule: Schedule, fraction: float) -> float:
    return float(np.interp(fraction, np.linspace(0, 1, len(schedule)), schedule))

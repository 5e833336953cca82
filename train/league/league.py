"""Who the learner plays against: itself, its past, players trained to beat it, and named bots."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.play import play
from tatemae.agents.registry import load, pinned
from tatemae.agents.seats import apart, refuse_outside_series
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, brief
from tatemae.train.config import POOLS, Config, Ppo, exploiter_config, scheduled
from tatemae.train.pool import Pool
from tatemae.train.ppo.learner import Learner
from tatemae.train.ppo.rollout import EXPLOITER, LEARNER, OUTSIDER, Lineup, Style
from tatemae.train.start import starts

LIVE = {"exploiters": EXPLOITER, "outsiders": OUTSIDER}  # the opponents that learn, and their seats' marks
# The retired ones' share of those games, which keeps closed the holes that they found. Outsiders differ more
# from one another than exploiters do.
RETIRED_SHARES = {"exploiters": 0.25, "outsiders": 0.5}


def lone_seat(game: Game, games: int, opponent: Bot, generator: np.random.Generator) -> Lineup:
    """Games in which the learner has one seat, each in turn, against a table of the opponent."""
    seating = np.where(np.arange(games)[:, None] % game.players == np.arange(game.players), LEARNER, 0)
    return Lineup(game, seating, [opponent], int(generator.integers(2**63)))


class Variants(Protocol):
    """A game's part `variants`."""

    def vary(self, game: Any, generator: np.random.Generator) -> Game:
        """The game with other options that its rulebook allows."""


VARIANTS = Part("variants", Variants, "tatemae.agents.games.{}.variants")


class Staging(Protocol):
    """A game's part `staging`."""

    def stage(self, batch: Batch, slots: Array, keys: Array) -> Array:
        """Lay out openings that ordinary play almost never reaches."""


STAGING = Part("staging", Staging, "tatemae.agents.games.{}.staging")


class Styles(Protocol):
    """A game's part `styles`."""

    STYLES: dict[str, Style]


STYLES = Part("styles", Styles, "tatemae.agents.games.{}.styles")


def _styles(game: Game, shares: dict[str, float]) -> list[tuple[Style, float]]:
    own = STYLES.of(game.id)
    known = own.STYLES if own else {}
    for name in shares:
        if name not in known:
            raise InputError(f"{game.title} has no style {brief(name)} (it has {', '.join(known) or 'none'})")
    return [(known[name], share) for name, share in shares.items()]


class Claim(NamedTuple):
    """A rival's games in a lineup."""

    mark: int  # of its seats, in the seating
    share: float
    attacking: bool  # whether it has one seat against a table of the learner, as in an attack


class League:
    """The learner's rivals. Snapshots copy its averaged weights."""

    def __init__(
        self,
        games: Sequence[Game],
        config: Config,
        learner: Learner,
        device: str,
        champion: int | None = None,
    ) -> None:
        self.config, self._learner = config, learner
        self.pools = {name: Pool(learner.average, config.league.pool) for name in POOLS}
        self._names = {name for game in games for name in config.league.shares(game.players)}
        self.named = {
            name: apart(load(pinned(name, games[0].id, champion), games[0].id, device=device))
            for name in sorted(self._names - {*POOLS})
        }
        for bot in self.named.values():
            refuse_outside_series(bot, "training")
        self.live: dict[int, Learner] = {}
        self._starts = {"exploiters": learner.network}  # the weights that the live ones restart from
        if "exploiters" in self._names:
            settings = _best_response(config.ppo)
            self.live[EXPLOITER] = Learner(copy.deepcopy(learner.network), settings, learner.group)
        if "outsiders" in self._names:
            start = self._starts["outsiders"] = _first_outsider(config.league.outsider, games, champion)
            network = copy.deepcopy(start).requires_grad_().to(next(learner.network.parameters()).device)
            self.live[OUTSIDER] = Learner(network, _attack_settings(start, games[0]), learner.group)
            self.pools["outsiders"] = Pool(network, config.league.pool)
        self._styles = _styles(games[0], config.league.styles)
        self._variants = VARIANTS.of(games[0].id)
        self._stage = getattr(STAGING.of(games[0].id), "stage", None)
        sizes = [game.players for game in games]
        self._batches = [  # a size that is listed twice is one batch, of twice the games
            (game, sizes.count(size) * config.ppo.games)
            for size, game in dict(zip(sizes, games, strict=True)).items()
        ]

    def lineups(self, fraction: float, generator: np.random.Generator) -> list[Lineup]:
        """One lineup for each number of players."""
        return [self._lineup(game, games, fraction, generator) for game, games in self._batches]

    def _lineup(self, game: Game, games: int, fraction: float, generator: np.random.Generator) -> Lineup:
        settings = self.config.league
        if self._variants and generator.random() < settings.varied:
            game = self._variants.vary(game, generator)
        opponents, claims = self._claims(game.players, generator)
        marks, shares, attacking = map(np.array, zip(*claims, Claim(LEARNER, 0, False), strict=True))
        claim = np.searchsorted(shares[:-1].cumsum(), generator.random(games))
        learning = generator.random((games, game.players)) < 0.5
        learning &= generator.random((games, 1)) >= settings.alone
        lone = generator.integers(game.players, size=(games, 1)) == np.arange(game.players)
        learning = np.where(attacking[claim, None], ~lone, learning | lone)
        seating = np.where(learning, LEARNER, marks[claim, None])
        moves, draw = generator.integers(settings.rare_moves + 1, size=games), generator.random(games)
        staged = draw >= 1 - scheduled(settings.staged_starts, fraction)
        openings = np.where(staged, 2 * moves, moves * (draw < settings.rare_starts)) * ~attacking[claim]
        seed = int(generator.integers(2**63))
        return Lineup(game, seating, opponents, seed, openings, staged, self._stage, self._styles)

    def _claims(self, players: int, generator: np.random.Generator) -> tuple[list[Bot], list[Claim]]:
        """A lineup's fixed opponents, with one member of each pool, and every rival's share of its games."""
        opponents: list[Bot] = []
        claims = []
        for name, share in self.config.league.shares(players).items():
            if name in LIVE:
                retired = share * RETIRED_SHARES[name] if self.pools[name] else 0
                claims.append(Claim(LIVE[name], share - retired, True))
                share = retired
            if name in self.named:
                opponents.append(self.named[name])
            elif pool := self.pools[name]:
                opponents.append(NetworkBot(member := pool.draw(generator)))
                if name in LIVE:
                    member._face(self._learner.network)
            else:
                continue
            claims.append(Claim(len(opponents) - 1, share, name in LIVE))
        return opponents, claims

    def grow(self, updates: int, fraction: float, generator: np.random.Generator) -> None:
        """Add a snapshot, or retire the exploiter and the outsider and start others, when that is due."""
        settings = self.config.league
        if "snapshots" in self._names and updates % settings.snapshot_every == 0:
            self.pools["snapshots"].add(generator)
        for name, mark in LIVE.items():
            if name in self._names and updates % settings.exploiter_every == 0:
                attacker, target = self.live[mark], NetworkBot(self._learner.average)
                self.pools[name].add(generator, copy.deepcopy(attacker.network).requires_grad_(False))
                attacker.network.load_state_dict(self._starts[name].state_dict())
                for optimiser in attacker.optimisers.values():
                    optimiser.state.clear()
                attacker.network._face(target.network)
                for _ in range(settings.exploiter_updates):
                    lineups = [lone_seat(game, games, target, generator) for game, games in self._batches]
                    attacker.iterate(lineups, fraction, generator)


def _first_outsider(name: str, games: Sequence[Game], champion: int | None) -> Network:
    try:
        fixed, network = next(starts(name, games[0].id, champion))
        for game in games:  # a network that cannot play at a table says why
            play(game, [load(fixed, game.id)], np.arange(1), 0)
    except InputError as error:
        raise InputError(f"league.outsider: {error}") from None
    return network


def _attack_settings(start: Network, game: Game) -> Ppo:
    """Those with which an attack from that network begins. With less entropy, it misses the deepest holes."""
    settings = exploiter_config(start, game.id).ppo.for_exploiters()
    held = {key: value[:1] for key, value in settings if isinstance(value, tuple)}
    return settings.model_copy(update=held)


def _best_response(settings: Ppo) -> Ppo:
    """Nothing holds an exploiter back, and it is still quick to learn when the learner has slowed down."""
    changes = {"anchor": (0.0,), "trembles": (0.0,), "learning_rate": (max(settings.learning_rate) / 2,)}
    return settings.for_exploiters().model_copy(update=changes)

"""Who the learner plays against: itself, its past, players trained to beat it, and named bots."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.registry import load, pinned
from tatemae.agents.seats import apart, refuse_outside_series
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, brief
from tatemae.train.config import POOLS, Config, Ppo, scheduled
from tatemae.train.pool import Pool
from tatemae.train.ppo.learner import Learner
from tatemae.train.ppo.rollout import EXPLOITER, LEARNER, Lineup, Style

RETIRED_SHARE = 0.25  # of the games against exploiters, so that the holes which they found stay closed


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
        self.exploiter = None
        if "exploiters" in self._names:
            self.exploiter = Learner(
                copy.deepcopy(learner.network), _best_response(config.ppo), learner.group
            )
        self._styles = _styles(games[0], config.league.styles)
        self._variants = VARIANTS.of(games[0].id)
        self._stage = getattr(STAGING.of(games[0].id), "stage", None)
        self._sizes = [game.players for game in games]
        self._batches = [  # a size that is listed twice is one batch, of twice the games
            (game, self._sizes.count(size) * config.ppo.games)
            for size, game in dict(zip(self._sizes, games, strict=True)).items()
        ]

    def lineups(self, fraction: float, generator: np.random.Generator) -> list[Lineup]:
        """One lineup for each number of players. One of them, at random, meets the pools' networks."""
        meets_pools = generator.choice(self._sizes)
        return [
            self._lineup(game, games, game.players == meets_pools, fraction, generator)
            for game, games in self._batches
        ]

    def _lineup(
        self, game: Game, games: int, meets_pools: bool, fraction: float, generator: np.random.Generator
    ) -> Lineup:
        settings = self.config.league
        if self._variants and generator.random() < settings.varied:
            game = self._variants.vary(game, generator)
        opponents, shares, live = [], [], 0.0
        for name, share in settings.shares(game.players).items():
            if name == "exploiters":
                live = share * (1 - RETIRED_SHARE if self.pools[name] else 1)
                share -= live
            if name in self.named:
                opponents.append(self.named[name])
                shares.append(share)
            elif meets_pools and (pool := self.pools[name]):
                opponents.append(NetworkBot(member := pool.draw(generator)))
                if name == "exploiters":
                    member._face(self._learner.network)
                shares.append(share)
        kind = generator.random(games)
        opponent = np.searchsorted(np.cumsum(shares), kind)
        learning = generator.random((games, game.players)) < 0.5
        learning &= generator.random((games, 1)) >= settings.alone
        lone = generator.integers(game.players, size=(games, 1)) == np.arange(game.players)
        learning |= lone
        learning[opponent == len(opponents)] = True
        moves, draw = generator.integers(settings.rare_moves + 1, size=games), generator.random(games)
        staged = draw >= 1 - scheduled(settings.staged_starts, fraction)
        openings = np.where(staged, 2 * moves, moves * (draw < settings.rare_starts))
        seating = np.where(learning, LEARNER, opponent[:, None])
        exploited = kind >= 1 - live  # among the games that no opponent claims
        seating[exploited[:, None] & lone], openings[exploited] = EXPLOITER, 0
        seed = int(generator.integers(2**63))
        return Lineup(game, seating, opponents, seed, openings, staged, self._stage, self._styles)

    def grow(self, updates: int, fraction: float, generator: np.random.Generator) -> None:
        """Add a snapshot, or retire the exploiter and start another from the learner, when that is due."""
        settings, exploiter = self.config.league, self.exploiter
        if "snapshots" in self._names and updates % settings.snapshot_every == 0:
            self.pools["snapshots"].add(generator)
        if exploiter and updates % settings.exploiter_every == 0:
            self.pools["exploiters"].add(generator, copy.deepcopy(exploiter.network).requires_grad_(False))
            exploiter.network.load_state_dict(self._learner.network.state_dict())
            for optimiser in exploiter.optimisers.values():
                optimiser.state.clear()
            target = NetworkBot(self._learner.average)
            exploiter.network._face(target.network)
            for _ in range(settings.exploiter_updates):
                lineups = [lone_seat(game, games, target, generator) for game, games in self._batches]
                exploiter.iterate(lineups, fraction, generator)


def _best_response(settings: Ppo) -> Ppo:
    """Nothing holds an exploiter back, and it is still quick to learn when the learner has slowed down."""
    changes = {"anchor": (0.0,), "trembles": (0.0,), "learning_rate": (max(settings.learning_rate) / 2,)}
    return settings.for_exploiters().model_copy(update=changes)

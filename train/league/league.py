"""Who the learner plays against: itself, its past, players trained to beat it, and named bots."""

import copy
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.networks import Network
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.registry import load, pinned
from tatemae.agents.seats import apart
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array
from tatemae.train.config import POOLS, Config, scheduled
from tatemae.train.pool import Pool
from tatemae.train.ppo.learner import Learner
from tatemae.train.ppo.rollout import LEARNER, Lineup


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


class League:
    """`network` holds the learner's averaged weights, which the snapshots copy."""

    def __init__(
        self,
        games: Sequence[Game],
        config: Config,
        network: Network,
        device: str,
        champion: int | None = None,
    ) -> None:
        self.config = config
        self.pools = {name: Pool(network, config.league.pool) for name in POOLS}
        self._names = {name for game in games for name in config.league.shares(game.players)}
        self.named = {
            name: apart(load(pinned(name, games[0].id, champion), games[0].id, device=device))
            for name in sorted(self._names - {*POOLS})
        }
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
        opponents, shares = [], []
        for name, share in settings.shares(game.players).items():
            if name in self.named:
                opponents.append(self.named[name])
                shares.append(share)
            elif meets_pools and (pool := self.pools[name]):
                opponents.append(NetworkBot(pool.draw(generator)))
                shares.append(share)
        opponent = np.searchsorted(np.cumsum(shares), generator.random(games))
        learning = generator.random((games, game.players)) < 0.5
        learning &= generator.random((games, 1)) >= settings.alone
        learning |= generator.integers(game.players, size=(games, 1)) == np.arange(game.players)
        learning[opponent == len(opponents)] = True
        moves, draw = generator.integers(settings.rare_moves + 1, size=games), generator.random(games)
        staged = draw >= 1 - scheduled(settings.staged_starts, fraction)
        openings = np.where(staged, 2 * moves, moves * (draw < settings.rare_starts))
        seating = np.where(learning, LEARNER, opponent[:, None])
        return Lineup(game, seating, opponents, int(generator.integers(2**63)), openings, staged, self._stage)

    def grow(self, learner: Learner, updates: int, fraction: float, generator: np.random.Generator) -> None:
        """Add a snapshot, or an exploiter of the learner's averaged weights, when that is due."""
        settings = self.config.league
        if "snapshots" in self._names and updates % settings.snapshot_every == 0:
            self.pools["snapshots"].add(generator)
        if "exploiters" in self._names and updates % settings.exploiter_every == 0:
            target = NetworkBot(learner.average)
            exploiter = Learner(
                copy.deepcopy(learner.network), self.config.ppo.for_exploiters(), learner.group
            )
            for _ in range(settings.exploiter_updates):
                lineups = [lone_seat(game, games, target, generator) for game, games in self._batches]
                exploiter.iterate(lineups, fraction, generator)
            self.pools["exploiters"].add(generator, exploiter.network)

"""Fitted value iteration over public positions, with a solved round as the backup.

It is Nash value iteration as in DORA (Bakhtin et al. 2021), over ranges as in ReBeL (Brown et al. 2020).
"""

import copy
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field

from tatemae.agents.games.sasanqua.solver.search import Solver
from tatemae.agents.games.sasanqua.solving_network import SolvingNetwork
from tatemae.agents.games.sasanqua.variants import vary
from tatemae.agents.networks import Arrays, Network, Tensors
from tatemae.agents.networks.running import differentiate
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, validate
from tatemae.train.config import Averaging, Count, Schedule, Share, scheduled
from tatemae.train.games.sasanqua.rounds import play_games, targets
from tatemae.train.games.sasanqua.soap import Soap

SMALL_ERROR, USUAL_ERROR = 0.012, 0.04  # in a win share
LEANINGS_WEIGHT, ERROR_WEIGHT = 1e-3, 0.3  # these only steer the search, so the values come first


class Settings(Model):
    """A preset's table `learner`. A step is a solved round.

    Attributes:
        games: The games between updates, for each entry of `players`, up to 4,096.
        leaves: The most leaves that a round is solved from, up to 4,096. A round always has at least 25 with
            two players, 64 with three and 156 with four.
        endings: How many times the second half of each game is played, up to 16.
        varied: The share of tables that play a randomly altered deck.
        trace: A schedule for the share of later errors that is added to a solved value.
        minibatch: The seats of positions in a gradient step.
        epochs: The passes over an update's positions.
        learning_rate: A schedule, for SOAP.
        averaging: A schedule for how much of the averaged weights each gradient step keeps. That average
            plays the games, and is the saved bot.
    """

    games: Annotated[Count, Field(le=4096)] = 128
    leaves: Annotated[Count, Field(le=4096)] = 56
    endings: Annotated[Count, Field(le=16)] = 3
    varied: Share = 0.0
    trace: Schedule = (0.6,)
    minibatch: Count = 2048
    epochs: Count = 2
    learning_rate: Schedule = (2e-3, 1e-4)
    averaging: Averaging = (0.99,)


class Learner:
    def __init__(self, games: Sequence[Game], network: Network, settings: Settings) -> None:
        if not isinstance(network, SolvingNetwork):
            raise InputError('it needs a network of the kind "solving"')
        self._games, self._settings = games, settings
        self._average, self._network = network, copy.deepcopy(network)
        self._optimiser = Soap(self._network.parameters())
        self.state = {"network": self._network, "soap": self._optimiser}

    def update(self, fraction: float, generator: np.random.Generator) -> dict[str, float]:
        """The figures `gap_2` and so on are the RMS gaps between estimates and their own solved values."""
        settings, tables = self._settings, []
        gaps: dict[int, list[Any]] = defaultdict(list)
        for game in self._games:
            varied: Any = game
            solver = Solver(
                self._average, vary(varied, generator) if generator.random() < settings.varied else game
            )
            rounds = play_games(solver, settings.games, settings.leaves, settings.endings, generator)
            tables.append((solver, targets(solver, rounds, scheduled(settings.trace, fraction))))
            gaps[game.players] += [each.solved.shares - each.solved.estimates for each in rounds]
        losses = [self._fit(tables, fraction, generator) for _ in range(settings.epochs)]
        figures = {
            f"gap_{players}": np.sqrt(np.square(np.concatenate(own)).mean()) for players, own in gaps.items()
        }
        return figures | losses[0] | {"steps": sum(len(gap) for own in gaps.values() for gap in own)}

    def _fit(
        self, tables: list[tuple[Solver, Arrays]], fraction: float, generator: np.random.Generator
    ) -> dict[str, float]:
        """One pass, in minibatches that each come from one table."""
        settings, batches = self._settings, []
        for solver, rows in tables:
            order = generator.permutation(len(rows["shares"]))
            count = min(-(-rows["shares"].size // settings.minibatch), len(order))
            batches += [(solver, rows, some) for some in np.array_split(order, count)]
        losses: dict[str, float] = defaultdict(float)
        for at in generator.permutation(len(batches)):
            solver, rows, some = batches[at]
            faces = np.broadcast_to(solver.faces.T.astype(np.int8), (len(some), *solver.faces.T.shape))
            given = {name: array[some] for name, array in rows.items()} | {"faces": faces}
            for name, loss in differentiate(self._network, _losses, given).items():
                losses[name] += float(loss) / len(batches)
            self._optimiser.descend(scheduled(settings.learning_rate, fraction))
            with torch.no_grad():
                for average, weights in zip(
                    self._average.parameters(), self._network.parameters(), strict=True
                ):
                    average.lerp_(weights, 1 - scheduled(settings.averaging, fraction))
        return losses


def _losses(network: SolvingNetwork, given: Tensors) -> Tensors:
    """A position counts for less where errors are large, or the endgame's would drown all the others.

    Terms count only by how they differ, as a hand has a fixed number of cards.
    """
    summary, faces = network.summarise(given["inputs"]), given["faces"].float()
    expected, weights = network.error(summary)[..., 0], given["terms_weights"]
    ones = given["shares"].sum(1)  # `jit` cannot divide a plain number
    say = ones * USUAL_ERROR / (expected.detach().mean(1).clamp(min=0) + SMALL_ERROR)
    shares = -((network.share(summary)[..., 0].log_softmax(1) * given["shares"]).sum(1) * say).mean()
    errors = network.tastes(summary) @ faces - given["terms"]
    errors = errors - (errors * weights).sum(2, keepdim=True) / (weights.sum(2, keepdim=True) + 1e-6)
    terms = ((errors.square() * weights).sum(2).mean(1) * say).mean()
    errors = network.leanings(summary) @ faces - given["leanings"]
    leanings = (errors.square() * given["leanings_weights"]).sum(2).mean()
    error = (expected - given["gaps"]).square().mean()
    return {
        "loss": shares + terms + LEANINGS_WEIGHT * leanings + ERROR_WEIGHT * error,
        "terms_loss": terms,
        "leanings_loss": leanings,
    }


def learner(games: Sequence[Game], network: Network, settings: dict[str, Any]) -> Learner:
    try:
        return Learner(games, network, validate(Settings, settings))
    except InputError as error:
        raise InputError(f"the preset's table learner: {error}") from None

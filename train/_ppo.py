"""Proximal policy optimisation (Schulman et al. 2017), with a critic that sees the hidden cards."""

import copy
from collections.abc import Sequence

import numpy as np
import torch

from tatemae.agents._running import differentiate, evaluate
from tatemae.agents.networks import Network
from tatemae.envs._core.state import Array
from tatemae.train._config import Ppo, scheduled
from tatemae.train._loss import STATISTICS, anchor, loss, loss_inputs, loss_weights
from tatemae.train._rollout import SCORE, WIN, Diverged, Experience, Table, collect

SCORE_UNIT = 5.0  # points to a unit of the critic's output
MAX_WEIGHT = 1e4  # past this a run has diverged, though it may take another update to overflow


class Learner:
    """A network in training, with its optimiser and the running average of its weights."""

    def __init__(self, network: Network, settings: Ppo) -> None:
        self.network = network
        self.average = copy.deepcopy(network).requires_grad_(False)
        self.settings = settings
        self.optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), eps=1e-6, fused=True)

    def improve(
        self, tables: Sequence[Table], fraction: float, generator: np.random.Generator
    ) -> dict[str, float]:
        """Play the tables and learn from them. `fraction` is how far along the schedules the run is."""
        played = [
            (table, collect(self.network, table, self.settings.gae_lambda, SCORE_UNIT)) for table in tables
        ]
        experiences = [experience for _, experience in played if experience]
        if not experiences:
            return {"decisions": 0}
        score_weight = scheduled(self.settings.score_weight, fraction)
        gains = [advantages(experience, table, score_weight) for table, experience in played if experience]
        statistics = self.update(experiences, gains, fraction, generator)
        with torch.no_grad():
            if not all(weights.abs().max() < MAX_WEIGHT for weights in self.network.parameters()):
                raise Diverged
            for average, current in zip(
                self.average.state_dict().values(), self.network.state_dict().values(), strict=True
            ):
                average.copy_(
                    average.lerp(current, 1 - self.settings.averaging)
                    if average.is_floating_point()
                    else current
                )
        returns = np.concatenate([experience.returns[:, 0, WIN] for experience in experiences])
        values = np.concatenate([experience.values[:, 0, WIN] for experience in experiences])
        explained = 1 - (returns - values).var() / max(returns.var(), 1e-9)
        return statistics | {"decisions": len(returns), "explained_variance": float(explained)}

    def update(
        self,
        experiences: Sequence[Experience],
        gains: Sequence[Array],
        fraction: float,
        generator: np.random.Generator,
    ) -> dict[str, float]:
        settings, parameters = self.settings, list(self.network.parameters())
        self.optimiser.param_groups[0]["lr"] = scheduled(settings.learning_rate, fraction)
        weights, statistics = loss_weights(settings, fraction), []
        for _ in range(settings.epochs):
            minibatches = [
                (experience, gain, rows)
                for experience, gain in zip(experiences, gains, strict=True)
                for rows in np.array_split(
                    generator.permutation(len(gain)), max(round(len(gain) / settings.minibatch), 1)
                )
            ]
            for index in generator.permutation(len(minibatches)):
                experience, gain, rows = minibatches[index]
                inputs = loss_inputs(experience, gain, rows, weights)
                if weights["_anchor_weight"]:
                    inputs |= evaluate(self.average, anchor, inputs)
                measured = differentiate(self.network, loss, inputs)
                norm = torch.nn.utils.clip_grad_norm_(parameters, settings.max_gradient, foreach=True)
                if not norm.isfinite():
                    raise Diverged
                self.optimiser.step()
                statistics.append([measured[name] for name in STATISTICS])
        return dict(zip(STATISTICS, np.mean(statistics, 0).tolist(), strict=True))


def advantages(experience: Experience, table: Table, score_weight: float) -> Array:
    """How much better than expected each decision turned out for its seat, with unit variance."""
    surprise = experience.returns[:, 0] - experience.values[:, 0]
    gain = surprise[:, SCORE]
    if table.game.reward == "win":
        gain = surprise[:, WIN] + score_weight * SCORE_UNIT * gain
    return np.asarray((gain - gain.mean()) / (gain.std() + 1e-6))

"""Proximal policy optimisation (Schulman et al. 2017), with a critic that sees the hidden cards."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from tatemae.agents.networks import STAGE, Network
from tatemae.agents.networks.critic import SCORE, SCORE_UNIT, WIN
from tatemae.agents.networks.running import differentiate, evaluate
from tatemae.envs.engine.state import Array
from tatemae.train.config import Ppo, scheduled
from tatemae.train.ppo.experience import Experience
from tatemae.train.ppo.group import ALONE, Group
from tatemae.train.ppo.loss import STATISTICS, anchor, loss, loss_inputs, loss_weights
from tatemae.train.ppo.rollout import (
    EXPLOITER,
    LEARNER,
    OUTSIDER,
    Diverged,
    Lineup,
    Recorder,
    roll_out_together,
)

MAX_WEIGHT = 1e4  # past this a run has diverged, though it may take another update to overflow
NARROWEST_HIDDEN = 16  # a narrower matrix is an output layer
PRIOR_ROWS = 2  # a stage's variance is that of its own advantages and of this many typical ones
RETURN_CURVES = {EXPLOITER: "exploiter_return", OUTSIDER: "outsider_return"}

Rollout = tuple[Experience | None, Array]  # a lineup's decisions, if it had any, and their advantages


class Learner:
    """A network in training, with its optimisers and the running average of its weights.

    In a group, each worker has a copy. It plays its share of every lineup, and supplies that share of every
    minibatch, so the settings mean the same with any number of workers.
    """

    def __init__(self, network: Network, settings: Ppo, group: Group = ALONE) -> None:
        self.network = network
        self.average = copy.deepcopy(network).requires_grad_(False)
        self.settings = settings
        self.group = group
        self.optimisers = make_optimisers(network, settings.optimiser)

    def iterate(
        self,
        lineups: Sequence[Lineup],
        fraction: float,
        generator: np.random.Generator,
        exploiters: "Mapping[int, Learner] | None" = None,
    ) -> dict[str, float]:
        """Play the lineups and learn from them. `fraction` is how far along the schedules the run is.

        `exploiters` hold the seats that are marked with their numbers, and learn from the same games.
        """
        exploiters = exploiters or {}
        learners = {LEARNER: self, **exploiters}
        for exploiter in exploiters.values():
            exploiter.network._face(self.network)
        rollouts: dict[int, list[Rollout]] = {index: [] for index in learners}
        for lineup in map(self.group.share, lineups):
            recorders = {
                index: Recorder(each.network, lineup, each.settings.gae_lambda, each.settings)
                for index, each in learners.items()
            }
            for index, experience in roll_out_together(recorders, lineup).items():
                weight = scheduled(learners[index].settings.score_weight, fraction)
                rollouts[index].append(
                    (experience, advantages(experience, lineup, weight) if experience else np.zeros(0))
                )
        statistics = self._learn(rollouts[LEARNER], fraction, generator)
        for index, exploiter in exploiters.items():
            if (own := exploiter._learn(rollouts[index], fraction, generator))["decisions"]:
                statistics[RETURN_CURVES[index]] = own["mean_return"]
        return statistics

    def _learn(
        self, rollouts: Sequence[Rollout], fraction: float, generator: np.random.Generator
    ) -> dict[str, float]:
        decisions = self.group.total([len(advantage) for _, advantage in rollouts])
        if not decisions.any():
            return {"decisions": 0}
        statistics = self._update(rollouts, decisions, fraction, generator)
        self.group.synchronise(self.network)
        self._average(scheduled(self.settings.averaging, fraction))
        played = [experience for experience, _ in rollouts if experience]
        statistics |= {
            "decisions": int(decisions.sum()),
            "explained_variance": self._explained_variance(played),
        }
        return statistics | self._returns(played)

    def _update(
        self, rollouts: Sequence[Rollout], decisions: Array, fraction: float, generator: np.random.Generator
    ) -> dict[str, float]:
        """`decisions` counts each lineup's over the whole group."""
        settings, parameters = self.settings, list(self.network.parameters())
        for optimiser in self.optimisers.values():
            optimiser.param_groups[0]["lr"] = scheduled(settings.learning_rate, fraction)
        weights, shuffler = loss_weights(settings, fraction), self.group.own(generator)
        names = [name for name in STATISTICS if name != "leak" or weights["_leak_weight"]]  # those measured
        sums = np.zeros(len(names) + 1)  # the last counts the minibatches
        for _ in range(settings.epochs):
            minibatches = [
                (experience, advantage, rows)
                for (experience, advantage), count in zip(rollouts, decisions, strict=True)
                if count
                for rows in np.array_split(
                    shuffler.permutation(len(advantage)), max(round(count / settings.minibatch), 1)
                )
            ]
            for index in generator.permutation(len(minibatches)):
                experience, advantage, rows = minibatches[index]
                if experience and len(rows):
                    inputs = loss_inputs(experience, advantage, rows, weights)
                    if weights["_anchor_weight"]:
                        inputs |= evaluate(self.average, anchor, inputs)
                    measured = differentiate(self.network, loss, inputs)
                    sums += [*(float(measured[name]) for name in names), 1]
                if not self.group.average_gradients(parameters, len(rows), settings.max_gradient).isfinite():
                    raise Diverged
                for optimiser in self.optimisers.values():
                    optimiser.step()
        sums = self.group.total(sums)
        means = dict(zip(names, (sums[:-1] / sums[-1]).tolist(), strict=True))
        if not means["belief_loss"]:  # the network has none
            del means["belief_loss"]
        return means

    @torch.no_grad()
    def _average(self, kept: float) -> None:
        if not all(weights.abs().max() < MAX_WEIGHT for weights in self.network.parameters()):
            raise Diverged
        for average, current in zip(
            self.average.state_dict().values(), self.network.state_dict().values(), strict=True
        ):
            average.copy_(average.lerp(current, 1 - kept) if average.is_floating_point() else current)

    def _returns(self, experiences: Sequence[Experience]) -> dict[str, float]:
        """What the learner's seats earned from their first choice on."""
        powers = np.zeros(3)
        for experience in experiences:
            outcomes = np.delete(experience.outcome, experience.next[experience.next >= 0]).astype(np.float64)
            powers += [(outcomes**power).sum() for power in range(3)]
        count, total, squares = self.group.total(powers).tolist()
        spread = max(squares / count - (total / count) ** 2, 0) ** 0.5
        return {"returns": count, "mean_return": total / count, "return_spread": spread}

    def _explained_variance(self, experiences: Sequence[Experience]) -> float:
        """How much of the variance in the chance of winning the critic foresaw."""
        powers = np.zeros((3, 2))  # sums of the zeroth, first and second, of the returns and of the errors
        for experience in experiences:
            returns = experience.returns[:, 0, WIN].astype(np.float64)
            both = np.stack([returns, returns - experience.values[:, 0, WIN]])
            powers += [(both**power).sum(1) for power in range(3)]
        count, total, squares = self.group.total(powers)
        variance, unexplained = squares / count - (total / count) ** 2
        return float(1 - unexplained / max(variance, 1e-9))


def advantages(experience: Experience, lineup: Lineup, score_weight: float) -> Array:
    """How much better than expected each decision turned out for its seat, with unit variance."""
    if "_advantage" in experience._extras:  # from an action-value critic
        return experience._extras["_advantage"]
    errors = experience.returns[:, 0] - experience.values[:, 0]
    advantage = errors[:, SCORE]
    if lineup.game.reward == "win":
        advantage = errors[:, WIN] + score_weight * SCORE_UNIT * advantage
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-6)
    if (stages := experience.features.get(STAGE)) is not None:
        variances = (np.bincount(stages, advantage**2) + PRIOR_ROWS) / (np.bincount(stages) + PRIOR_ROWS)
        advantage /= np.sqrt(variances)[stages]
    return np.asarray(advantage)


def make_optimisers(network: Network, kind: str) -> dict[str, torch.optim.Optimizer]:
    """Muon (Jordan et al. 2024) is scaled so that Adam's learning rates suit it."""
    hidden: list[torch.Tensor] = []
    rest: list[torch.Tensor] = []
    for each in network.parameters():
        is_hidden = kind == "muon" and each.ndim == 2 and min(each.shape) >= NARROWEST_HIDDEN
        (hidden if is_hidden else rest).append(each)
    adam = torch.optim.Adam([{"params": rest}], betas=(0.9, 0.99), eps=1e-6, fused=True)
    if not hidden:
        return {"adam": adam}
    return {"adam": adam, "muon": torch.optim.Muon(hidden, weight_decay=0, adjust_lr_fn="match_rms_adamw")}

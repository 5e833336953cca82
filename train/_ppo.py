"""Proximal policy optimisation (Schulman et al. 2017), with a critic that sees the hidden cards."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tatemae.agents.networks import Network, Tensors, _masked, _tensors
from tatemae.envs._core.state import Array
from tatemae.train._config import Ppo, scheduled
from tatemae.train._rollout import SCORE, WIN, Diverged, Experience, Table, collect, critic_values

SCORE_UNIT = 5.0  # points to a unit of the critic's output
MAX_WEIGHT = 1e4  # past this a run has diverged, though it may take another update to overflow
STATISTICS = ("entropy", "kl", "clip_fraction", "value_loss", "belief_loss")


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
        settings, device = self.settings, next(self.network.parameters()).device
        self.optimiser.param_groups[0]["lr"] = scheduled(settings.learning_rate, fraction)
        statistics = []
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
                features = {name: array.take(rows, 0) for name, array in experience.features.items()}
                mask = experience.mask.take(rows, 0)
                legal = np.flatnonzero(mask.view(np.bool_))
                targets = {
                    "mask": mask,
                    "legal": legal,
                    "legal_action": legal % mask.shape[1],
                    "action": experience.action[rows],
                    "log_probability": experience.log_probability[rows],
                    "returns": experience.returns.take(rows, 0),
                    "advantage": gain[rows],
                }
                loss, measured = self._loss(_tensors(features, device), _tensors(targets, device), fraction)
                self.optimiser.zero_grad()
                loss.backward()
                norm = torch.nn.utils.clip_grad_norm_(
                    self.network.parameters(), settings.max_gradient, foreach=True
                )
                if not norm.isfinite():
                    raise Diverged
                self.optimiser.step()
                statistics.append(measured)
        return dict(zip(STATISTICS, torch.stack(statistics).mean(0).tolist(), strict=True))

    def _loss(self, features: Tensors, targets: Tensors, fraction: float) -> tuple[Tensor, Tensor]:
        settings, output = self.settings, self.network(features)
        log_policy = _masked(output.logits, targets["mask"]).log_softmax(1)
        log_ratio = log_policy.gather(1, targets["action"][:, None])[:, 0] - targets["log_probability"]
        ratio, advantage = log_ratio.exp(), targets["advantage"]
        surrogate = torch.minimum(
            ratio * advantage, ratio.clamp(1 - settings.clip, 1 + settings.clip) * advantage
        )
        legal, rows = targets["legal"], len(log_policy)  # most actions are illegal, and need no arithmetic
        log_legal = log_policy.flatten().index_select(0, legal)
        floored = log_legal.clamp(min=-30)  # exp is many times slower where it underflows
        chances, magnet = floored.exp(), self.network.magnet
        pull = floored if magnet is None else floored - magnet.to(floored)[targets["legal_action"]]
        entropy = -(chances @ pull) / rows

        wins = targets["returns"][..., WIN]
        win_loss = (
            -(wins * (output.critic[..., WIN].log_softmax(1) + 0.5 * output.values.log_softmax(1)))
            .sum(1)
            .mean()
        )
        score_loss = (
            (critic_values(output.critic)[..., SCORE] - targets["returns"][..., SCORE]).square().mean()
        )
        own_loss = entropy.new_zeros(()) if output.loss is None else output.loss
        loss = (
            -(surrogate.mean() + scheduled(settings.entropy, fraction) * entropy)
            + settings.value_weight * (win_loss + score_loss)
            + settings.belief_weight * own_loss
        )
        if output.hunches is not None:  # unlike the entropy's, this pull does not fade as a move grows rare
            neglect = -(output.hunches.take(legal) @ log_legal) / rows
            loss = loss + scheduled(settings.exploration, fraction) * neglect
        if settings.anchor:  # a magnet that moves (Sokota et al. 2023): it damps cycles, and adds no bias
            with torch.no_grad():
                anchor = _masked(self.average(features).logits, targets["mask"]).log_softmax(1).take(legal)
            loss = loss + settings.anchor * (chances @ (floored - anchor.clamp(min=-30))) / rows
        clipped = ((ratio - 1).abs() > settings.clip).float().mean()
        return loss, torch.stack(
            [entropy, (ratio - 1 - log_ratio).mean(), clipped, win_loss + score_loss, own_loss]
        ).detach()


def advantages(experience: Experience, table: Table, score_weight: float) -> Array:
    """How much better than expected each decision turned out for its seat, with unit variance."""
    surprise = experience.returns[:, 0] - experience.values[:, 0]
    gain = surprise[:, SCORE]
    if table.game.reward == "win":
        gain = surprise[:, WIN] + score_weight * SCORE_UNIT * gain
    return np.asarray((gain - gain.mean()) / (gain.std() + 1e-6))

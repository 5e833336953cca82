"""What a gradient step lowers. It is a mean over decisions, in operations that `jit` can record."""

import numpy as np

from tatemae.agents.networks import _RULED_OUT, Arrays, Network, Tensors, _masked
from tatemae.agents.networks.critic import SCORE, WIN
from tatemae.agents.networks.layers import one_hot
from tatemae.agents.networks.running import MASK
from tatemae.envs.engine.state import Array
from tatemae.train.config import Ppo, scheduled
from tatemae.train.ppo.experience import Experience
from tatemae.train.ppo.rollout import critic_of, critic_values

STATISTICS = ("entropy", "kl", "clip_fraction", "value_loss", "belief_loss", "leak")
# Terms that a weight of 0 leaves out.
OPTIONAL = ("_exploration_weight", "_anchor_weight", "_tremble_weight", "_leak_weight")
FLOOR = -30  # of a log-probability: torch's exp is many times slower where it underflows


def loss_weights(settings: Ppo, fraction: float) -> dict[str, float]:
    return {
        "_clip": settings.clip,
        "_entropy_weight": scheduled(settings.entropy, fraction),
        "_value_weight": settings.value_weight,
        "_belief_weight": settings.belief_weight,
        "_exploration_weight": scheduled(settings.exploration, fraction),
        "_anchor_weight": scheduled(settings.anchor, fraction),
        "_tremble_weight": scheduled(settings.trembles, fraction),
        "_leak_weight": scheduled(settings.leak_charge, fraction),
    }


def loss_inputs(experience: Experience, advantage: Array, rows: Array, weights: dict[str, float]) -> Arrays:
    """The weights are inputs too, so that a schedule needs no new recording."""
    arrays = (
        experience.features
        | experience._extras
        | {
            MASK: experience.mask,
            "_action": experience.action,
            "_log_probability": experience.log_probability,
            "_returns": experience.returns,
            "_advantage": advantage,
        }
    )
    return {name: array.take(rows, 0) for name, array in arrays.items()} | {
        name: np.full(len(rows), weight, np.float32)
        for name, weight in weights.items()
        if weight or name not in OPTIONAL
    }


def anchor(network: Network, inputs: Tensors) -> Tensors:
    return {"_anchor": _masked(network(inputs).logits, inputs[MASK]).log_softmax(1).clamp(min=FLOOR)}


def loss(network: Network, inputs: Tensors) -> Tensors:
    output, returns = network(inputs), inputs["_returns"]
    mask, critic = inputs[MASK] * output.logits.gt(_RULED_OUT), critic_of(output)
    log_policy = _masked(output.logits, mask).log_softmax(1)
    chosen = one_hot(inputs["_action"], log_policy.shape[1])
    log_ratio = (log_policy * chosen).sum(1) - inputs["_log_probability"]
    ratio, advantage, clip = log_ratio.exp(), inputs["_advantage"], inputs["_clip"]
    surrogate = (ratio * advantage).minimum(ratio.maximum(1 - clip).minimum(1 + clip) * advantage)

    floored = log_policy.clamp(min=FLOOR)
    chances = floored.exp()
    pull = floored if network.magnet is None else floored - network.magnet.to(mask.device)
    entropy = -(chances * pull).sum(1)

    log_shares = critic[..., WIN].log_softmax(1) + 0.5 * output.values.log_softmax(1)
    score_error = critic_values(critic)[..., SCORE] - returns[..., SCORE]
    value_loss = score_error.square().mean(1) - (returns[..., WIN] * log_shares).sum(1)
    if output.action_values is not None:
        # Each action counts as the critic values it. `advantage` is what it missed of the one played.
        surrogate = surrogate + (chances * inputs["_action_gains"]).sum(1)
        error = (output.action_values * chosen[..., None]).sum(1) - inputs["_action_targets"]
        value_loss = value_loss + error.square().mean(1)
    own_loss = entropy.mean() * 0 if output.loss is None else output.loss

    total = inputs["_value_weight"] * value_loss - surrogate - inputs["_entropy_weight"] * entropy
    if output.hunches is not None and "_exploration_weight" in inputs:
        # Unlike the entropy's, this pull does not fade as a move grows rare.
        total = total - inputs["_exploration_weight"] * (output.hunches * mask * log_policy).sum(1)
    if "_tremble_weight" in inputs:  # a log barrier: a move's chance falls as one over its cost
        weights = mask.float() if network._trembles is None else mask * network._trembles.to(mask.device)
        total = total - inputs["_tremble_weight"] * (weights * log_policy).sum(1) / weights.sum(1)
    if "_anchor" in inputs:  # a magnet that moves (Sokota et al. 2023): it damps cycles, and adds no bias
        total = total + inputs["_anchor_weight"] * (chances * (floored - inputs["_anchor"])).sum(1)
    leak = entropy * 0
    if "_leak_weight" in inputs:
        # The Jensen-Shannon divergence is the mean of two policies' divergences from their mixture. Either
        # secret could have been the true one, so this side alone has the same mean, and the same gradient.
        mixture = (chances.detach() + inputs["_redrawn_policy"]) * 0.5
        leak = inputs["_charged"] * (chances * (floored - mixture.log())).sum(1)
        total = total + inputs["_leak_weight"] * leak
    return {
        "loss": total.mean() + inputs["_belief_weight"].mean() * own_loss,
        "entropy": entropy.mean(),
        "kl": (ratio - 1 - log_ratio).mean(),
        "clip_fraction": (ratio - 1).square().gt(clip.square()).float().mean(),
        "value_loss": value_loss.mean(),
        "belief_loss": own_loss,
        "leak": leak.mean(),
    }

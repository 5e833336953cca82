"""A policy that another library trained, copied into plain layers so that its file needs none of its code."""

import copy

import torch
from torch import Tensor, nn

from tatemae.agents.bot import one_or_many
from tatemae.agents.networks import Network, Output, Tensors
from tatemae.agents.networks.bot import PolicyBot
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, one_of

MAX_LAYERS, MAX_WEIGHTS = 100, 100_000_000
ACTIVATIONS = {kind.__name__: kind for kind in (nn.Tanh, nn.ReLU, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU)}
NORM = nn.LayerNorm.__name__
_IDLE = (nn.Identity, nn.Flatten, nn.Dropout)  # they leave a batch of flat tensors as it is, outside training
_OTHERWISE = "for any other network, subclass tatemae.agents.networks.Network and use save_bot"


class PlainPolicy(Network):
    """One chain of layers from the tensor to a score for each action. It has learnt no values.

    `layers` reads like "64 Tanh 19", where a number is a linear layer with that many outputs.
    """

    def __init__(self, game: Game, layers: str, greedy: bool = False) -> None:
        super().__init__()
        self.greedy, self.players, self.layers = greedy, game.players, nn.Sequential()
        words, width, weights = str(layers).split(), game.layout.size, 0
        for word in words:
            outputs = int(word) if word.isdecimal() else 0
            weights += width * outputs
            if len(words) > MAX_LAYERS or weights > MAX_WEIGHTS:
                raise InputError(f"a policy may have up to {MAX_LAYERS} layers and {MAX_WEIGHTS:,} weights")
            if outputs:
                self.layers.append(nn.Linear(width, outputs))
                width = outputs
            else:
                one_of("layer", word, (*ACTIVATIONS, NORM))
                self.layers.append(nn.LayerNorm(width) if word == NORM else ACTIVATIONS[word]())
        if width != game.actions:
            raise InputError(f"the last layer has {width} outputs, and the game has {game.actions} actions")

    def forward(self, features: Tensors) -> Output:
        scores = self.layers(features["observation"])
        return Output(scores, scores.new_zeros(len(scores), self.players))


class PlainBot(PolicyBot):
    """It samples the softmax of the legal scores, or takes the best of them if its policy is `greedy`."""

    @one_or_many
    def policy(self, views: Views) -> Array:
        """`[views, actions]` probabilities."""
        chances = super().policy(views)
        if not self.network.greedy:
            return chances
        best = (chances == chances.max(1, keepdims=True)) * views.action_mask
        return (best / best.sum(1, keepdims=True).clip(1)).astype(chances.dtype)  # type: ignore[no-any-return]


def plain_copy(policy: nn.Module, game: Game, greedy: bool) -> PlainPolicy:
    """The layers that the policy runs, once a trial has shown that they alone give its outputs."""
    if not isinstance(policy, nn.Module):
        raise InputError(f"a policy must be a torch.nn.Module, not {type(policy).__name__}")
    trial = torch.randn(32, game.layout.size, generator=torch.Generator().manual_seed(0))
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        layers, expected = _trace(copy.deepcopy(policy).cpu().float().eval(), trial, game)
        plain = PlainPolicy(game, " ".join(map(_word, layers)), greedy)
        try:
            for ours, theirs in zip(plain.layers, layers, strict=True):
                if isinstance(ours, nn.Linear):
                    ours.bias.zero_()  # theirs may have none
                ours.load_state_dict(theirs.state_dict(), strict=False)
        except RuntimeError:  # the layers' sizes do not join up
            same = False
        else:
            same = torch.allclose(plain.layers(trial), expected, rtol=1e-4, atol=1e-4)
    if not same:
        raise InputError(
            "the policy does more than run its layers one after another with their default settings, "
            f"such as call an activation as a function: {_OTHERWISE}"
        )
    return plain


def _trace(policy: nn.Module, trial: Tensor, game: Game) -> tuple[list[nn.Module], Tensor]:
    """The layers in the order in which the policy calls them, and what it returns."""
    layers: list[nn.Module] = []
    for module in policy.modules():
        if not any(True for _ in module.children()) and not isinstance(module, _IDLE):
            module.register_forward_hook(lambda layer, *_: layers.append(layer))
    wanted = f"a policy must turn a tensor [games, {game.layout.size}] into one [games, {game.actions}]"
    try:
        scores = policy(trial)
    except Exception as error:  # the user's own code can raise anything
        raise InputError(f"{wanted}, and this one fails with {type(error).__name__}: {error}") from error
    if not isinstance(scores, Tensor) or scores.shape != (len(trial), game.actions):
        found = list(scores.shape) if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
        raise InputError(f"{wanted}, and for {len(trial)} games this one gives {found}")
    if not scores.isfinite().all():
        raise InputError("the policy has diverged: its outputs are not all numbers")
    return layers, scores


def _word(layer: nn.Module) -> str:
    if isinstance(layer, nn.Linear):
        return str(layer.out_features)
    if (name := type(layer).__name__) not in (*ACTIVATIONS, NORM):
        raise InputError(
            f"the policy has a {name}, and only Linear, {NORM}, {', '.join(ACTIVATIONS)} can be saved: "
            f"{_OTHERWISE}"
        )
    return name

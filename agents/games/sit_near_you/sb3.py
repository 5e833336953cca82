"""A MaskablePPO policy for Sit Near You, whose clubs and squares a plain MLP would learn one by one.

Each action has a few features that are the same for any club and any square. A small MLP reads the
player's situation, and says how much each feature is worth in it.
"""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import create_mlp
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from tatemae.envs.builtin.sit_near_you.state import BESIDE, CLUBS, DIAGONAL, MAX_BET, SQUARES
from tatemae.envs.builtin.sit_near_you.tensor import CHIP_SCALE, LAYOUT

# The parts of the tensor that the MLP reads as they are.
CONTEXT = ("phase", "year", "must_guess", "crush_near", "turn", "chips", "exposed", "seated", "has_guessed")
SQUARE_FEATURES, PAIR_FEATURES, BET_FEATURES, SUMMARIES = 8, 5, 3, 7
CARD_KINDS = 3  # the crush's club, another club, the own seat
HEADS = (CARD_KINDS * SQUARE_FEATURES, 1, PAIR_FEATURES, BET_FEATURES)


def _matrix(squares: Any) -> Tensor:
    return torch.tensor(squares[:, None] >> np.arange(SQUARES) & 1, dtype=torch.float32)


class Scorer(nn.Module):
    """It stands in for SB3's `MlpExtractor`, and its actor's output is the logits themselves."""

    beside: Tensor
    diagonal: Tensor
    bets: Tensor

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        inputs = sum(LAYOUT.shapes[part][0] for part in CONTEXT) + SUMMARIES + PAIR_FEATURES
        self.actor = nn.Sequential(*create_mlp(inputs, sum(HEADS), widths))
        self.critic = nn.Sequential(*create_mlp(inputs, 1, widths))
        self.register_buffer("beside", _matrix(BESIDE), persistent=False)
        self.register_buffer("diagonal", _matrix(DIAGONAL), persistent=False)
        self.register_buffer("bets", torch.arange(1.0, MAX_BET + 1), persistent=False)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        parts, pairs, context = self._read(observations)
        return self._logits(parts, pairs, context), self.critic(context)

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self._logits(*self._read(observations))

    def forward_critic(self, observations: Tensor) -> Tensor:
        return torch.as_tensor(self.critic(self._read(observations)[2]))

    def _read(self, observations: Any) -> tuple[dict[str, Any], Tensor, Tensor]:
        """The tensor's parts, the guesses' features `[games, features, guesses]`, and the MLP's input."""
        parts: dict[str, Any] = LAYOUT.split(observations)
        possible, chips = parts["possible"], parts["chips"]
        chosen, beside = parts["chosen"] * possible, parts["beside"] * possible
        shares = [
            clubs[:, 1:] / clubs[:, 1:].sum(2, keepdim=True).clamp(1) for clubs in (possible, beside, chosen)
        ]
        rich = chips[:, 1:, None].expand(-1, -1, CLUBS)
        pairs = torch.stack([possible[:, 1:], *shares, rich], 1).flatten(2)
        named = (parts["named_player"][:, 1:, None] * parts["named_club"][:, None]).flatten(1)
        best_rival = chips[:, 1:].amax(1)
        summaries = [
            (parts["hand"][:, :CLUBS] * possible[:, 0]).sum(1),  # cards of the crush's club in hand
            (parts["beside_own_seat"] * self._empty(parts)).sum(1) / 2,
            chosen[:, 0].sum(1)
            / parts["chosen"][:, 0].sum(1).clamp(1),  # how plainly the seat shows its crush
            (shares[2].amax(2) * (1 - parts["exposed"][:, 1:])).amax(1),  # and how plainly a rival's does
            parts["present"].sum(1) / 4,
            3 * (chips[:, 0] - best_rival),
            (chips[:, 0] > best_rival).float(),
        ]
        context = [
            *(parts[part] for part in CONTEXT),
            torch.stack(summaries, 1),
            (pairs * named[:, None]).sum(2),
        ]
        return parts, pairs, torch.cat(context, 1)

    def _empty(self, parts: dict[str, Any]) -> Tensor:
        return torch.as_tensor(1 - parts["clubs"].sum(1) - parts["seats"])

    def _logits(self, parts: dict[str, Any], pairs: Tensor, context: Tensor) -> Tensor:
        placing, passing, guessing, betting = self.actor(context).split(HEADS, 1)
        crush = parts["possible"][:, 0, :, None]
        kinds = placing.reshape(-1, CARD_KINDS, SQUARE_FEATURES) @ self._squares(parts, crush)
        clubs = torch.where(crush > 0, kinds[:, :1], kinds[:, 1:2])
        guesses, bets = guessing[:, None] @ pairs, betting[:, None] @ self._bets(parts)
        return torch.cat([clubs.flatten(1), kinds[:, 2], passing, guesses[:, 0], bets[:, 0]], 1)

    def _squares(self, parts: dict[str, Any], crush: Tensor) -> Tensor:
        """`[games, features, squares]`"""
        empty, own_seat = self._empty(parts), parts["seats"] * parts["placed_by"][:, 0]
        features = [
            empty,
            2 * parts["beside_crush"],
            (parts["clubs"] * crush).sum(1) @ self.diagonal,
            2 * parts["beside_own_seat"],
            own_seat @ self.diagonal,
            (parts["seats"] - own_seat) @ self.beside,
            empty @ self.beside / 2,
            (1 - empty - parts["seats"]) @ self.beside / 2,
        ]
        return torch.stack(features, 1)

    def _bets(self, parts: dict[str, Any]) -> Tensor:
        """`[games, features, bets]`: whether it is 1, whether it is all that can be won, and its size."""
        chips = (parts["chips"] / CHIP_SCALE).round()
        most = torch.minimum(chips[:, :1], (chips * parts["named_player"]).sum(1, keepdim=True))
        size = self.bets.expand(len(chips), -1)
        return torch.stack([size == 1, size == most, size.log()], 1)


class Policy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        assert isinstance(self.net_arch, list)
        layers: Any = self
        layers.mlp_extractor = Scorer(self.net_arch)
        layers.action_net = layers.value_net = nn.Identity()
        self.optimizer = layers.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)

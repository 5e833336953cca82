"""The value network for afterstates, and the targets that it learns from."""

import numpy as np
import torch
from torch import Tensor, nn

from tatemae.agents.games.sasanqua.afterstates import SEAT_FEATURES, TABLE_FEATURES, UNIT
from tatemae.agents.networks.layers import small_linear
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import NONE, Array

GAIN = 4  # of the inputs. The weights can then be small, and so learn faster than the inherited ones


class AfterstateValue(nn.Module):
    """From an afterstate's features, each seat's logit of winning."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.seat = nn.Linear(SEAT_FEATURES, width, bias=False)
        self.table = nn.Linear(TABLE_FEATURES, width)
        self.own = nn.Linear(width, width // 2, bias=False)
        self.pooled = nn.Linear(width, width // 2)
        self.last = nn.Linear(width // 2, 32)
        self.out = small_linear(32, 1)
        with torch.no_grad():
            for layer in (self.seat, self.table, self.own, self.pooled, self.last):
                layer.weight.mul_(0.8)

    def forward(self, afterstate: Tensor) -> Tensor:
        scaled = afterstate.float() * (GAIN / UNIT)
        seats = self.seat(scaled[:, :-TABLE_FEATURES].unflatten(1, (-1, SEAT_FEATURES)))
        seats = seats.add(self.table(scaled[:, None, -TABLE_FEATURES:])).relu()
        hidden = self.own(seats).add(self.pooled(seats.mean(1, keepdim=True))).relu()
        logits: Tensor = self.out(self.last(hidden).relu())[..., 0]
        return logits


@kernel
def traced_targets(chooser: Array, values: Array, estimates: Array, final: Array, trace: float) -> Array:
    """The target for each decision's afterstate. All are `[rows, seats]`, in the order played.

    It is the value at the same `chooser`'s next decision, plus a share of the error that followed there.
    The luck of which cards were picked cancels out, as in Q(λ) with corrections (Harutyunyan et al. 2016).
    """
    targets, later = np.empty_like(values), np.full(chooser.max() + 1, NONE)
    for row in range(len(chooser) - 1, -1, -1):
        then = later[chooser[row]]
        for seat in range(values.shape[1]):
            error = targets[then, seat] - estimates[then, seat]
            targets[row, seat] = final[row, seat] if then == NONE else values[then, seat] + trace * error
        later[chooser[row]] = row
    return targets

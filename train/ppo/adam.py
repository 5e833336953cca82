"""torch's fused Adam, without `torch.optim.Optimizer`, which spends seconds importing a compiler."""

from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam

BETAS, EPSILON = (0.9, 0.99), 1e-6
_MOMENTS = ("exp_avg", "exp_avg_sq")


class Adam:
    """Its steps and its saved state are those of `torch.optim.Adam(fused=True)`."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self._parameters = list(parameters)
        self._state: dict[int, dict[str, Tensor]] = {}  # by the place of each that has had a gradient

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        gradients = {at: each.grad for at, each in enumerate(self._parameters) if each.grad is not None}
        states = [self._state_of(at) for at in gradients]
        means, squares, steps = ([state[name] for state in states] for name in (*_MOMENTS, "step"))
        adam(
            [self._parameters[at] for at in gradients],
            list(gradients.values()),
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=learning_rate,
            weight_decay=0,
            eps=EPSILON,
            maximize=False,
        )

    def state_dict(self) -> dict[str, Any]:
        return {"state": self._state}

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        self._state = {}
        for at, state in sorted(saved["state"].items()):
            if at >= len(self._parameters):
                raise ValueError("the state is of more parameters")
            for name, own in self._state_of(at).items():
                own.copy_(state[name].view_as(own))

    def _state_of(self, at: int) -> dict[str, Tensor]:
        if at not in self._state:
            weights = self._parameters[at]
            moments = {name: torch.zeros_like(weights) for name in _MOMENTS}
            self._state[at] = {"step": weights.new_zeros((), dtype=torch.float32), **moments}
        return self._state[at]

"""SOAP (Vyas et al. 2024): Adam, in the basis of each weight matrix's principal gradients."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM, MEMORY = 0.9, 0.99  # how much of the gradients' mean, and of their squares, a step keeps
MEASURE_EVERY, TURN_EVERY = 4, 40  # steps
WARM_UP = 100  # steps over which the learning rate rises
DECAY = 0.1  # of the weights, times the learning rate


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {})

    @torch.no_grad()
    def descend(self, learning_rate: float) -> None:
        for weights in self.param_groups[0]["params"]:
            state, gradient = self.state[weights], weights.grad
            if not state:
                state.update(step=torch.zeros(()), mean=0 * weights, squares=0 * weights)
            step = int(state["step"].add_(1))
            if weights.ndim == 2:
                _follow(state, gradient, step)
                gradient = state["left"].T @ gradient @ state["right"]
            state["mean"].lerp_(gradient, 1 - MOMENTUM)
            state["squares"].lerp_(gradient.square(), max(1 - MEMORY, 1 / step))
            change = state["mean"] / state["squares"].sqrt().add_(1e-8)
            if weights.ndim == 2:
                change = state["left"] @ change @ state["right"].T
            weights.sub_(change.add_(weights, alpha=DECAY), alpha=learning_rate * min(step / WARM_UP, 1))


def _follow(state: dict[str, Any], gradient: Tensor, step: int) -> None:
    """Keep up each side's covariance of the gradients, and now and then turn to its eigenvectors."""
    if step % MEASURE_EVERY == 1:
        for side, seen in (("rows", gradient @ gradient.T), ("columns", gradient.T @ gradient)):
            state[side] = state.get(side, seen).lerp(seen, MEASURE_EVERY * (1 - MEMORY))
    if step % TURN_EVERY == 1:
        left, right = (torch.linalg.eigh(state[side].double())[1].float() for side in ("rows", "columns"))
        if step > 1:
            from_left, from_right = left.T @ state["left"], state["right"].T @ right
            state["mean"] = from_left @ state["mean"] @ from_right
            state["squares"] = from_left.square() @ state["squares"] @ from_right.square()
        state["left"], state["right"] = left.contiguous(), right.contiguous()

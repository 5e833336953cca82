"""Checks a trace against torch, and watches how the weights are used while it is recorded."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from tatemae.agents.networks.jit.symbols import Symbol
from tatemae.envs.engine.state import Array

METADATA = (int, torch.Size, torch.device, torch.dtype)  # what may be asked of a weight
TOLERANCE = 0.02  # far above rounding, and far below what a wrong recording gives


class WeightGuard(TorchFunctionMode):
    """Refuse anything that is computed from weights alone. It would be recorded at its present value."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self._names = {id(tensor): name for name, tensor in network.named_parameters()}
        self._buffers = {id(tensor): name for name, tensor in network.named_buffers()}

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        given = [*args, *(kwargs or {}).values()]
        given += [each for part in given if isinstance(part, list | tuple) for each in part]
        for each in given:
            if id(each) in self._buffers:
                raise TypeError(f"the buffer {self._buffers[id(each)]} may change, so it cannot be recorded")
        result = function(*args, **kwargs or {})
        names = [self._names[id(each)] for each in given if id(each) in self._names]
        if names and not isinstance(result, METADATA) and not any(isinstance(each, Symbol) for each in given):
            raise TypeError(f"{function.__name__} of the weight {names[0]} by itself cannot be recorded")
        return result


@torch.enable_grad()
def disagreement(
    network: nn.Module,
    function: Callable[[Any, dict[str, Any]], dict[str, Any]],
    inputs: dict[str, Array],
    results: dict[str, Array],
    gradient: Array | None,
    loss: str,
) -> str:
    """The name of a result that torch computes otherwise from the same inputs, or ""."""
    expected: dict[str, Tensor] = function(
        network, {name: torch.from_numpy(each) for name, each in inputs.items()}
    )
    pairs = {name: (results[name], tensor.detach().numpy()) for name, tensor in expected.items()}
    for name, (found, wanted) in pairs.items():
        if np.shape(found) != wanted.shape or not np.allclose(found, wanted, TOLERANCE, 1e-3, equal_nan=True):
            return name
    if gradient is not None:
        parts = torch.autograd.grad(expected[loss], list(network.parameters()), materialize_grads=True)
        wanted = torch.cat([part.detach().ravel() for part in parts]).numpy()  # torch 2.9 needs the detach
        if np.linalg.norm(gradient - wanted) > TOLERANCE * np.linalg.norm(wanted) + 1e-4:
            return f"gradient of the {loss}"
    return ""

"""A trainer's networks, optimisers, pools and buffers as one flat set of tensors, and back."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from tatemae.agents.networks import Tensors
from tatemae.envs.errors import InputError, brief
from tatemae.train.pool import Pool

Parts = Mapping[str, "nn.Module | Optimizer | Pool[Any] | Tensor"]
WHOLE = "tensor"  # the only entry of a part that is a plain tensor


def check_parts(parts: Parts) -> None:
    """An optimiser or a pool takes its name and a number for each of its groups, so those must be free."""
    for name, part in parts.items():
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"a part of the state must be named as a variable is, not {brief(name)}")
        if not isinstance(part, nn.Module | Optimizer | Pool | Tensor):
            kind = type(part).__name__
            raise InputError(f"{name} must be a module, an optimiser, a Pool or a tensor, not a {kind}")
    for name in (name for name, part in parts.items() if isinstance(part, Optimizer | Pool)):
        if taken := [other for other in parts if re.fullmatch(rf"{name}\d+", other)]:
            raise InputError(f"the state cannot hold both {name} and {taken[0]}: rename one")


def gather(parts: Parts) -> Tensors:
    groups: dict[str, Mapping[str, Any]] = {}
    for name, part in parts.items():
        if isinstance(part, Optimizer):
            groups |= {f"{name}{index}": moments for index, moments in part.state_dict()["state"].items()}
        elif isinstance(part, Pool):
            groups |= {f"{name}{index}": member.state_dict() for index, member in enumerate(part)}
        else:
            groups[name] = {WHOLE: part} if isinstance(part, Tensor) else part.state_dict()
    return {
        f"{group}/{key}": torch.as_tensor(tensor)
        for group, members in groups.items()
        for key, tensor in members.items()
    }


def restore(parts: Parts, state: Tensors) -> None:
    """Write what `gather` gave into the same parts, in place."""
    groups: dict[str, Tensors] = {}
    for key, tensor in state.items():
        group, _, entry = key.partition("/")
        groups.setdefault(group, {})[entry] = tensor
    for name, part in parts.items():
        numbered = {
            int(found[1]): members
            for group, members in groups.items()
            if (found := re.fullmatch(rf"{name}(\d+)", group))
        }
        if isinstance(part, Optimizer):
            part.load_state_dict(part.state_dict() | {"state": numbered})
        elif isinstance(part, Pool):
            for index, member in enumerate(part._refill(len(numbered))):
                member.load_state_dict(numbered[index])
        elif isinstance(part, Tensor):
            part.detach().copy_(groups[name][WHOLE].view_as(part))
        else:
            part.load_state_dict(groups.get(name, {}))

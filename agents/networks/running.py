"""Running a function of a network on arrays: compiled if it is small and sets `jit`, and else by torch."""

import os
from typing import Any
from weakref import WeakKeyDictionary

import numba
import torch

from tatemae.agents.networks import Arrays, Network, _tensors
from tatemae.agents.networks.jit import LOSS, Compiled, Function

MASK = "_mask"  # inputs that are not the network's own start with "_", so that no names clash
MAX_WEIGHTS = 500_000  # the kernel reads them all for every few rows, so they must stay in the cache
SWITCH = "TATEMAE_JIT_NETWORKS"  # an environment variable, so that workers follow it: 0 leaves all to torch
_compiled: WeakKeyDictionary[Network, Compiled] = WeakKeyDictionary()
_config: Any = numba.config


def evaluate(network: Network, function: Function, inputs: Arrays) -> Arrays:
    """`function(network, tensors)`, which gives a dict of tensors."""
    return _run(network, function, inputs, gradient=False)


def differentiate(network: Network, function: Function, inputs: Arrays) -> Arrays:
    """The same, and the gradient of the result named "loss" becomes the parameters' `grad`."""
    return _run(network, function, inputs, gradient=True)


def _suits_compiling(network: Network) -> bool:
    allowed = os.environ.get(SWITCH, "").strip() != "0" and not _config.DISABLE_JIT
    recordable = allowed and vars(type(network)).get("jit", False)
    return recordable and sum(weights.numel() for weights in network.parameters()) <= MAX_WEIGHTS


def _run(network: Network, function: Function, inputs: Arrays, gradient: bool) -> Arrays:
    if (compiled := _compiled.get(network)) is None and _suits_compiling(network):
        compiled = _compiled[network] = Compiled(network)
    if compiled and compiled.on_cpu():
        return compiled.run(network, function, inputs)
    with torch.set_grad_enabled(gradient):
        return _run_in_torch(network, function, inputs)


def _run_in_torch(network: Network, function: Function, inputs: Arrays) -> Arrays:
    device = next(network.parameters()).device
    results = function(network, _tensors(inputs, device))
    if LOSS in results:
        network.zero_grad()
        results[LOSS].backward()
    return {name: result.detach().cpu().numpy() for name, result in results.items()}

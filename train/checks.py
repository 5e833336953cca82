"""Trying a network and its settings on one position, so that a mistake costs one line and no training."""

import numpy as np
import torch

from tatemae.agents.networks import Network, Output, _tensors
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError
from tatemae.train.config import Ppo

ROWS = 7  # no game has as many seats, so swapped axes cannot pass


def check_trainable(network: Network, game: Game, settings: Ppo) -> None:
    sizes = {name: weights.numel() for name, weights in network.named_parameters()}
    if not sizes or not all(sizes.values()):
        empty = min(sizes, key=sizes.__getitem__, default="it")
        raise InputError(f"the network's settings do not fit: {empty} has no weights")
    batch, slots = Batch(game, ROWS, seed=0, restart=False, observe=False), np.arange(ROWS)
    batch.reset()
    views = batch.views(slots)
    features = network.read(views) | network.read_secrets(game, batch._states, slots)
    if settings.uncharged:
        network._uncharged(features, np.ones(ROWS, np.bool_))
    if any(settings.leak_charge):
        try:
            views.redrawn(slots.astype(np.uint64))
        except InputError as error:
            raise InputError(f"ppo.leak_charge must be 0: {error}") from None
    with torch.no_grad():
        output = network(_tensors(features, next(network.parameters()).device))
    if not isinstance(output, Output):
        raise InputError(f"the network's forward must return an Output, not a {type(output).__name__}")
    seats, actions = (ROWS, game.players), (ROWS, game.actions)
    for name, shape in {
        "logits": actions,
        "values": seats,
        "critic": (*seats, 2),
        "hunches": actions,
        "action_values": (*actions, game.players),
    }.items():
        part = getattr(output, name)
        found = list(part.shape) if isinstance(part, torch.Tensor) else part
        if found != list(shape) and (part is not None or name not in Output._field_defaults):
            raise InputError(
                f"for {ROWS} views, the network's {name} must have the shape {list(shape)}, not {found}"
            )

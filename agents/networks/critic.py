"""Asking a network's critic, which sees every secret, about full states."""

import numpy as np

from tatemae.agents.networks import Arrays, Network, Tensors
from tatemae.agents.networks.running import MASK, evaluate
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import views_of

WIN, SCORE = range(2)  # the critic's last axis
SCORE_UNIT = 5.0  # points to a unit of the critic's output


def foresee(network: Network, game: Game, states: Array, seats: Array) -> Arrays:
    """What the critic expects for one seat in each unfinished state, as `[states]`.

    `shares` is its win share. `points` is what it has yet to gain on the mean score, and is missing if the
    network has no critic.
    """
    states, rows = copy_records(states), np.arange(len(states))
    states["player"] = seats  # the critic takes the mover's side
    views = views_of(game, states, rows, seats)
    features = network.read(views) | network.read_secrets(game, states, rows) | {MASK: views.action_mask}
    return {name: by_seat[:, 0] for name, by_seat in evaluate(network, _expected, features).items()}


def _expected(network: Network, features: Tensors) -> Tensors:
    output = network(features)
    if output.critic is None:
        return {"shares": output.values.softmax(1)}
    points = output.critic[..., SCORE] * SCORE_UNIT
    return {"shares": output.critic[..., WIN].softmax(1), "points": points - points.mean(1, keepdim=True)}

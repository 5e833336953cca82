"""Crediting each decision with what followed it, along the same seat's later decisions."""

import numpy as np

from tatemae.agents.networks.critic import SCORE, WIN
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array


def next_rows(chooser: Array) -> Array:
    """For each row, the next with the same `chooser`, or -1."""
    order, following = np.argsort(chooser, kind="stable"), np.full(len(chooser), -1)
    same = chooser[order[:-1]] == chooser[order[1:]]
    following[order[:-1][same]] = order[1:][same]
    return following


def lambda_returns(
    slot: Array, seat: Array, values: Array, scores: Array, final: Array, weight: float
) -> Array:
    """TD(λ) returns (Schulman et al. 2016) along each seat's own decisions, which are in the order played.

    `scores` is `[rows, seats]` at each decision, and `final` `[games, seats, 2]`, both by seat number.
    Whatever happens between two of a seat's decisions, on anyone's turn, is credited to the first.
    """
    ahead = final[:, None].repeat(final.shape[1], 1)  # by game and chooser: totals expected at the end
    returns = np.empty_like(values)
    _trace(slot, seat, values, scores, ahead, weight, returns)
    return returns


@kernel
def _trace(
    slot: Array, seat: Array, values: Array, scores: Array, ahead: Array, weight: float, returns: Array
) -> None:
    players = ahead.shape[1]
    for row in range(len(slot) - 1, -1, -1):
        for place in range(players):
            other = (seat[row] + place) % players
            for kind in (WIN, SCORE):
                so_far = scores[row, other] if kind == SCORE else 0.0
                total = ahead[slot[row], seat[row], other, kind]
                returns[row, place, kind] = total - so_far
                ahead[slot[row], seat[row], other, kind] = weight * total + (1 - weight) * (
                    so_far + values[row, place, kind]
                )

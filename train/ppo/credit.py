"""Crediting each decision with what followed it, along the same seat's later decisions."""

import numpy as np

from tatemae.agents.networks import Arrays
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


def action_credit(
    slot: Array, seat: Array, action: Array, policy: Array, action_values: Array, outcomes: Array
) -> Arrays:
    """Targets and advantages from an action-value critic, for decisions in the order played.

    A move's luck is its value less that of the mover's whole policy. Its mean is zero however wrong the
    critic is, so taking the later moves' luck out of an outcome removes noise and adds no bias.

    `action_values` is `[rows, actions, seats]`, with seats counted from the chooser. `outcomes` is
    `[rows, seats]`, by seat number: the rewards from the decision to the end.
    """
    rows, players = np.arange(len(slot)), outcomes.shape[1]
    gains = action_values - np.einsum("ra,ras->rs", policy, action_values)[:, None]
    targets = outcomes[rows[:, None], (seat[:, None] + np.arange(players)) % players]
    _remove_later_luck(slot, seat, gains[rows, action], np.zeros((slot.max() + 1, players)), targets)
    surprise = targets[:, 0] - action_values[rows, action, 0]
    spread = (surprise + gains[rows, action, 0]).std() + 1e-6  # so that advantages have unit variance
    return {
        "_action_targets": targets,
        "_action_gains": gains[..., 0] / spread,
        "_advantage": surprise / spread,
    }


@kernel
def _remove_later_luck(slot: Array, seat: Array, luck: Array, later: Array, targets: Array) -> None:
    players = later.shape[1]
    for row in range(len(slot) - 1, -1, -1):
        for place in range(players):
            other = (seat[row] + place) % players
            targets[row, place] -= later[slot[row], other]
            later[slot[row], other] += luck[row, place]

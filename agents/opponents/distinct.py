"""Secrets that no two seats share, such as crushes."""

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array


def joint_weights(weights: Array) -> Array:
    """From each seat's own `[..., seats, secrets]` weights, those of whole deals that give it that secret.

    A deal gives every seat a different secret, and weighs the product of their weights. So the result
    adds up to the same total for every seat.
    """
    flat = np.ascontiguousarray(weights, np.float64).reshape(-1, *weights.shape[-2:])
    joint = np.zeros_like(flat)
    _add_deals(flat, joint)
    return joint.reshape(weights.shape)


def distinct_beliefs(weights: Array) -> Array:
    """`[..., seats, secrets]` probabilities, from each seat's own weights, given that secrets differ."""
    joint = joint_weights(weights)
    return np.asarray(joint / joint.sum(-1, keepdims=True))


def draw_distinct(weights: Array, generator: np.random.Generator) -> Array:
    """`[rows, seats]`: a deal for each row of `[rows, seats, secrets]` weights, drawn seat by seat."""
    weights, (rows, seats, secrets) = weights.astype(np.float64), weights.shape
    drawn = np.empty((rows, seats), np.int64)
    for seat in range(seats):
        drawn[:, seat] = draw_rows(joint_weights(weights)[:, seat], generator)
        weights[:, seat] = drawn[:, seat, None] == np.arange(secrets)
    return drawn


def draw_rows(weights: Array, generator: np.random.Generator) -> Array:
    """An index into the last axis for each row, in proportion to the weights."""
    totals = weights.cumsum(-1)
    return np.asarray((totals > generator.random(totals[..., -1:].shape) * totals[..., -1:]).argmax(-1))


@kernel
def _add_deals(weights: Array, joint: Array) -> None:
    """A forward and a backward pass over the sets of secrets that the earlier seats hold."""
    seats, secrets = weights.shape[1:]
    sets = 1 << secrets
    holders = np.zeros(sets, np.int64)  # how many seats hold the set, which is also the next seat
    for taken in range(1, sets):
        holders[taken] = holders[taken >> 1] + (taken & 1)
    before, after = np.empty(sets), np.empty(sets)
    for row in range(len(weights)):
        before[:] = 0
        before[0] = 1
        for taken in range(sets):
            if before[taken] and holders[taken] < seats:
                for secret in range(secrets):
                    if not taken >> secret & 1:
                        before[taken | 1 << secret] += before[taken] * weights[row, holders[taken], secret]
        for taken in range(sets - 1, -1, -1):
            seat = holders[taken]
            after[taken] = seat == seats
            if before[taken] and seat < seats:
                for secret in range(secrets):
                    if not taken >> secret & 1:
                        onward = weights[row, seat, secret] * after[taken | 1 << secret]
                        after[taken] += onward
                        joint[row, seat, secret] += before[taken] * onward

"""The kernels that the engine calls for Sit Near You."""

from tatemae.envs.builtin.sit_near_you.rules import (
    apply,
    apply_chance,
    chance_stream,
    draw_chance,
    is_legal,
    score,
    start,
    write_mask,
)
from tatemae.envs.builtin.sit_near_you.secrets import hide, sample
from tatemae.envs.builtin.sit_near_you.tensor import encode, encode_secrets

__all__ = [
    "apply",
    "apply_chance",
    "chance_stream",
    "draw_chance",
    "encode",
    "encode_secrets",
    "hide",
    "is_legal",
    "sample",
    "score",
    "start",
    "write_mask",
]

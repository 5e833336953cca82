"""The kernels that the engine calls for Sasanqua."""

from tatemae.envs.builtin.sasanqua.rules import (
    apply,
    apply_chance,
    chance_stream,
    draw_chance,
    is_legal,
    score,
    start,
    write_mask,
)
from tatemae.envs.builtin.sasanqua.secrets import hide, sample
from tatemae.envs.builtin.sasanqua.tensor import encode, encode_secrets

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

"""The seeds of the games that a language model is trained on."""

from tatemae.envs.engine.dice import derive
from tatemae.envs.errors import whole_number

TRAINING_STREAM = 0x7EA  # the standard test's streams are the numbers of its grades


def training_seed(seed: int, number: int = 0) -> int:
    """A seed to deal from, made from the user's. Each `number` gives another.

    It is at least 2**63, and a benchmark's seeds are below 2**32. The standard test's are drawn from all
    2**64, in other streams.
    """
    return int(derive(whole_number("seed", seed, 0), TRAINING_STREAM, number)[0]) | 1 << 63

"""Reward functions for rows of the kind `rewards`, in the form that TRL's `GRPOTrainer` calls.

Each gets a batch of replies, and the rows' columns as lists. A reply that cannot be read gets less than any
that can, and never raises. A fault in a row does.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tatemae.agents.llm.questions import read_beliefs
from tatemae.envs.errors import IllegalMove
from tatemae.envs.text import read_reply
from tatemae.eval.beliefs import LEAST_BELIEF, floored
from tatemae.train.llm.rows import hidden_seats, view_of

PENALTY = 1.0  # by which an unreadable reply falls short of the worst that can be read

Numbers = Sequence[Sequence[float]]  # for each reply, one for each legal move


def format_reward(completions: Sequence[Any], position: Sequence[str], **columns: Any) -> list[float]:
    """1 for a reply that plainly chooses a legal move, and otherwise 0.

    Args:
        completions: The replies, each as text or as a list of chat messages.
        position: Each reply's row's column of that name.
        **columns: Whatever else the trainer passes.
    """
    return [float(_chosen(*each) is not None) for each in zip(completions, position, strict=True)]


def regret_reward(
    completions: Sequence[Any], position: Sequence[str], values: Numbers, **columns: Any
) -> list[float]:
    """The move's value less the best move's, so at most 0. An unreadable reply gets 1 less than the worst.

    Args:
        completions: The replies, each as text or as a list of chat messages.
        position: Each reply's row's column of that name.
        values: Likewise.
        **columns: Whatever else the trainer passes.
    """
    gaps = [[value - max(row) for value in row] for row in values]
    return [_paid(*each) for each in zip(completions, position, gaps, strict=True)]


def leak_reward(
    completions: Sequence[Any], position: Sequence[str], bits: Numbers, **columns: Any
) -> list[float]:
    """Minus the bits that the move gives away, so it is above 0 for a move that misleads.

    An unreadable reply gets 1 less than the worst move.

    Args:
        completions: The replies, each as text or as a list of chat messages.
        position: Each reply's row's column of that name.
        bits: Likewise.
        **columns: Whatever else the trainer passes.
    """
    kept = [[0.0 - each for each in row] for row in bits]
    return [_paid(*each) for each in zip(completions, position, kept, strict=True)]


def belief_reward(
    completions: Sequence[Any],
    position: Sequence[str],
    secrets: Sequence[Sequence[str]],
    posterior: Sequence[Numbers],
    **columns: Any,
) -> list[float]:
    """The log score of the stated chances, in bits a rival, as the posterior expects it.

    Stating the posterior scores best. Export with `beliefs`, so that the prompts ask for them. No chance
    counts as less than one in a million, and a reply without them gets 1 less than that would score.

    Args:
        completions: The replies, each as text or as a list of chat messages.
        position: Each reply's row's column of that name.
        secrets: Likewise.
        posterior: Likewise.
        **columns: Whatever else the trainer passes.
    """
    return [_log_score(*each) for each in zip(completions, position, secrets, posterior, strict=True)]


def _log_score(completion: Any, position: str, names: Sequence[str], posterior: Numbers) -> float:
    if rivals := hidden_seats(view_of(position)):
        with suppress(IllegalMove):
            stated = read_beliefs([f"player_{seat}" for seat in rivals], names, _text(completion))
            return float((np.array(posterior)[rivals] * np.log2(floored(stated))).sum(1).mean())
    elif _chosen(completion, position) is not None:  # every secret is known, so only a move was asked for
        return 0.0
    return math.log2(LEAST_BELIEF) - PENALTY


def _paid(completion: Any, position: str, rewards: Sequence[float]) -> float:
    chosen = _chosen(completion, position)
    return min(rewards) - PENALTY if chosen is None else rewards[chosen]


def _chosen(completion: Any, position: str) -> int | None:
    """The place of the reply's move among the legal ones."""
    view = view_of(position)
    try:
        return view.legal_moves.index(read_reply(view, _text(completion)))
    except IllegalMove:
        return None


def _text(completion: Any) -> str:
    """Of chat messages, the last one's words. Their content may be a list of parts."""
    content = completion[-1] if isinstance(completion, list) and completion else completion
    content = content.get("content") if isinstance(content, Mapping) else content
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content if isinstance(part, Mapping))
    return content if isinstance(content, str) else ""

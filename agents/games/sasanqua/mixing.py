"""Solving a round's matrix game, in operations that `jit` can record."""

import torch
from torch import Tensor

REPLIES = 16  # rounds of fictitious play


def mix(
    payoffs: Tensor,
    prior: Tensor,
    sharpness: Tensor,
    rival_prior: Tensor,
    rival_sharpness: Tensor,
    copies: Tensor,
) -> tuple[Tensor, Tensor]:
    """The viewer's `[views, slots]` mix and the rival's `[views, 1, options]`.

    `payoffs` is `[views, options, slots]`, and the rival loses what the viewer gains. Each answers the
    other's average so far, in which later answers count for more. An answer's logits are the player's
    prior logits, plus their sharpness, or inverse temperature, times the expected payoffs.
    """
    picks = pick_chances(rival_prior, copies)
    chances = (prior + sharpness * (picks.detach() @ payoffs)[:, 0]).softmax(1)
    for reply in range(1, REPLIES + 1):
        step = 2 / (reply + 2)
        costs = chances.detach()[:, None] @ payoffs.transpose(1, 2)
        picks = torch.add(
            picks, pick_chances(rival_prior - rival_sharpness * costs, copies) - picks, alpha=step
        )
        answer = (prior + sharpness * (picks.detach() @ payoffs)[:, 0]).softmax(1)
        chances = torch.add(chances, answer - chances, alpha=step)
    return chances, picks


def pick_chances(logits: Tensor, copies: Tensor) -> Tensor:
    """The chance of each option. However good one is, a rival can pick it only if they hold it.

    Each option competes with the average rest of a hand that holds it. That undercounts the hands which
    lack the favourite, so what is left over goes to the options that lose most often.
    """
    weights = logits.softmax(2) + 1e-6
    held, size = weights * copies, copies.sum(2, keepdim=True)
    beyond_one = (copies - 1).relu()
    rest = (held.sum(2, keepdim=True) - held).relu() * (
        (size - 1 - beyond_one).relu() / (size - copies + 1e-3)
    )
    whole = weights * (beyond_one + 1) + rest
    chances = held / whole
    room = chances * (rest / whole).square()
    left_over = (1 - chances.sum(2, keepdim=True)).relu() / (room.sum(2, keepdim=True) + 1e-9)
    chances = chances + room * left_over
    return chances / (chances.sum(2, keepdim=True) + 1e-9)

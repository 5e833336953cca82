"""How likely a player's moves were, under each secret and hand that they may have held."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.bot import abilities
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import Timeline
from tatemae.envs.engine.view import Views, views_of
from tatemae.envs.errors import InputError, printable

BLOCK = 2048  # views in one call of a policy, which bounds the memory
FAINT = 1e-9  # moves that have less probability between them have lost the digits that tell them apart


class Hypotheses(NamedTuple):
    """All that one seat may be hiding at one moment."""

    decisions: Array  # the timeline's rows for its moves since it was dealt what it hides
    held: Array  # [cards] its hand at that moment, in the timeline
    hands: Array  # [hands, cards] what it may hold instead
    secrets: Array  # [secrets] what its secret may be; one 0 in a game with none


def require_policy(bot: Any, what: str) -> None:
    if not abilities(bot).policy:
        raise InputError(
            f"{what} needs a bot with policy(views), such as champion: fit a Reader to any other player"
        )


def checked_policy(bot: Any, views: Views) -> Array:
    """`bot.policy(views)`, refused unless it is a distribution over each view's legal actions."""
    mask = views.action_mask.copy()
    try:
        policy = np.asarray(bot.policy(views), np.float32)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"the bot's policy raised {printable(repr(error), 200)}") from error
    if policy.shape != mask.shape:
        raise InputError(f"a policy must have shape {mask.shape}, [views, actions], not {policy.shape}")
    totals = policy.sum(1)
    if not (policy.min(initial=0) >= 0 and np.allclose(totals, 1, atol=1e-3)):
        raise InputError("a policy must hold probabilities that add up to 1 for each view")
    if (astray := totals - np.einsum("va,va->v", policy, mask)).max(initial=0) > 1e-3:
        raise InputError(
            f"a policy must give illegal moves no chance, and this gives them {astray.max():.1%}"
        )
    return policy


def policies(
    bot: Any, game: Game, states: Array, rows: Array, secrets: Array | None, hands: Array
) -> Iterator[tuple[Array, Array]]:
    """Block by block, the policy of the seat to move in `states[rows]`, had it held these instead.

    A block is some places in `rows`. They come in order if `rows` is sorted.
    """
    by_type = abilities(bot).by_type
    order = np.argsort(rows, kind="stable") if by_type else np.arange(len(rows))
    for start in range(0, len(rows), BLOCK):
        block = order[start : start + BLOCK]
        supposed = copy_records(states, rows[block])
        seats = supposed["player"].astype(np.int64)
        game.secrets.assume(supposed, seats, None if secrets is None else secrets[block], hands[block])
        views = views_of(game, supposed, np.arange(len(seats)), seats)
        if by_type:
            secret = game.secrets.secret_of(supposed, seats).astype(np.int64)
            holds = hands[block, secret] > 0
            yield block, _policy_by_type(bot, views, derive(rows[block], secret, holds.astype(np.int64)))
        else:
            yield block, checked_policy(bot, views)


def _policy_by_type(bot: Any, views: Views, types: Array) -> Array:
    """Views of one type differ only in their legal moves. So one is asked, with all the moves of them all."""
    _, first, same = np.unique(types, return_index=True, return_inverse=True)
    mask, counts = views.action_mask, np.bincount(same)
    united = np.bitwise_or.reduceat(np.packbits(mask, 1)[np.argsort(same)], counts.cumsum() - counts)
    of_any = np.unpackbits(united, 1, mask.shape[1]).view(mask.dtype)
    policy = checked_policy(bot, Views(views.game, copy_records(views._data, first), of_any))[same] * mask
    totals = policy.sum(1, keepdims=True)
    policy /= np.maximum(totals, FAINT)
    if len(faint := np.flatnonzero(totals < FAINT)):
        policy[faint] = checked_policy(bot, views.select(faint))
    return np.asarray(policy)


def telling_moves(timeline: Timeline, states: Array) -> Array:
    """The rows of the moves that `states` have shown, and that were made with what the mover still hides."""
    game, slot = timeline.game, timeline.slot
    epochs = np.stack(
        [game.secrets.epoch(states, np.full(len(states), seat)) for seat in range(game.players)]
    )
    current = game.secrets.epoch(timeline.states, timeline.seat) == epochs[timeline.seat, slot]
    if game.simultaneous:
        made = np.bincount(slot, minlength=len(states))
        current &= timeline.order < (made - made % game.players)[slot]
    return np.flatnonzero(current)


def log_likelihoods(
    bot: Any, timeline: Timeline, hypotheses: Sequence[Hypotheses], floor: float = 0
) -> list[Array]:
    """`[hands, secrets]` for each seat. With a `floor`, no move's probability is taken to be less."""
    if not hypotheses:
        return []
    game = timeline.game
    shapes = [(len(each.decisions), len(each.hands), len(each.secrets)) for each in hypotheses]
    parts = []
    for each, shape in zip(hypotheses, shapes, strict=True):
        decision, hand, secret = np.indices(shape).reshape(3, -1)
        # At an earlier decision, the hand also held the cards that have been played since.
        rows = each.decisions
        since = game.secrets.hand_of(copy_records(timeline.states, rows), timeline.seat[rows]) - each.held
        parts.append((rows[decision], each.secrets[secret], since[decision] + each.hands[hand]))
    rows, secrets, hands = map(np.concatenate, zip(*parts, strict=True))

    _, first, same = np.unique(
        derive(hand_keys(hands), rows, secrets), return_index=True, return_inverse=True
    )
    chances, rows = np.empty(len(first)), rows[first]
    for block, policy in policies(bot, game, timeline.states, rows, secrets[first], hands[first]):
        chances[block] = policy[np.arange(len(policy)), timeline.actions[rows[block]]]
    with np.errstate(divide="ignore"):
        logs = np.log(np.maximum(chances, floor))[same]
    ends = np.cumsum([len(part[0]) for part in parts])
    return [part.reshape(shape).sum(0) for part, shape in zip(np.split(logs, ends[:-1]), shapes, strict=True)]


def hand_keys(hands: Array) -> Array:
    """A uint64 for each hand along the last axis, equal for equal hands."""
    return np.asarray(hands.astype(np.uint64) @ _CARD_KEYS[: hands.shape[-1]])


_CARD_KEYS = derive(0, np.arange(256))


def no_chance(timeline: Timeline, hypotheses: Hypotheses, exact: bool) -> InputError:
    """The error for a seat whose moves the policy would not make, whatever the seat held."""
    rows = hypotheses.decisions
    moves = [timeline.game.move_text(timeline.states[row], int(timeline.actions[row])) for row in rows]
    advice = "" if exact else ", or more deals must be sampled"
    return InputError(
        f"the policy gives no chance to what player_{timeline.seat[rows[0]]} played ({', '.join(moves)}), "
        f"so it is not the policy that they play by{advice}"
    )

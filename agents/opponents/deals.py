"""The ways in which unseen cards can lie in some hands, listed or sampled, with their chances at the deal."""

from typing import NamedTuple

import numpy as np

from tatemae.envs.engine.state import Array


class Deals(NamedTuple):
    hands: Array  # [deals, hands, cards] counts
    log_prior: Array  # [deals], up to a constant
    exact: bool  # whether they are all there, or a sample


def deals_of(pile: Array, sizes: Array, played: Array, limit: int, seed: int) -> Deals:
    """Hands of these `sizes` from `pile`, given the `[hands, cards]` already played from them.

    A hand is as likely as the number of ways to deal it whole, played cards included. How its holder
    chose what to play is the likelihood's business. Past `limit` deals, that many are sampled.
    """
    hands = _list_deals(pile, sizes, limit)
    if hands is not None:
        rest = _log_factorial(pile - hands.sum(1)).sum(1)
        return Deals(hands, -_log_factorial(hands + played).sum((1, 2)) - rest, True)
    cards = np.repeat(np.arange(len(pile)), pile)
    shuffled = np.random.default_rng(seed).permuted(np.tile(cards, (limit, 1)), axis=1)[:, : sizes.sum()]
    hands = np.zeros((limit, len(sizes), len(pile)), np.int8)
    np.add.at(hands, (np.arange(limit)[:, None], np.repeat(np.arange(len(sizes)), sizes), shuffled), 1)
    return Deals(hands, (_log_factorial(hands) - _log_factorial(hands + played)).sum((1, 2)), False)


_LOG_FACTORIALS = np.log(np.arange(128).clip(1)).cumsum()


def _log_factorial(counts: Array) -> Array:
    return np.asarray(_LOG_FACTORIALS[counts])


def _list_deals(pile: Array, sizes: Array, limit: int) -> Array | None:
    deals = np.zeros((1, len(sizes), len(pile)), np.int8)
    for place in np.flatnonzero(sizes):
        if (hands := _list_hands(pile, int(sizes[place]), limit)) is None:
            return None
        deal, hand = np.nonzero((hands <= (pile - deals.sum(1))[:, None]).all(2))
        if len(deal) > limit:
            return None
        deals = deals[deal]
        deals[:, place] = hands[hand]
    return deals


def _list_hands(pile: Array, size: int, limit: int) -> Array | None:
    """`[hands, cards]`, built one kind of card at a time from the part hands that can still be filled."""
    hands, missing, left = np.zeros((1, len(pile)), np.int8), np.array([size]), int(pile.sum())
    for card in np.flatnonzero(pile):
        left -= int(pile[card])
        after = missing[:, None] - np.arange(pile[card] + 1)
        hand, copies = np.nonzero((after >= 0) & (after <= left))
        if len(hand) > limit:
            return None
        hands, missing = hands[hand], after[hand, copies]
        hands[:, card] = copies
    return hands

"""Cashing in on what a reader sees: the card that does best against the picks that it expects."""

from functools import cache

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.opponents.attacker import Attacker
from tatemae.agents.registry import load
from tatemae.agents.search.draws import draw_rows
from tatemae.agents.search.values import as_win_shares, critic_for, sample_worlds, value_moves
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.engine.view import Views

WORLDS = 24  # rounds that are tried for each card
VIEWS_AT_ONCE = 64


def attack(attacker: Attacker, views: Views, keys: Array) -> Array:
    actions, choosing = views.action_mask.argmax(1), np.flatnonzero(views.action_mask.sum(1) > 1)
    for start in range(0, len(choosing), VIEWS_AT_ONCE):
        rows = choosing[start : start + VIEWS_AT_ONCE]
        some = views.select(rows)
        worlds = sample_worlds(some, derive(keys[rows, None], np.arange(WORLDS)))
        by_view, expected = np.split(worlds, len(rows)), attacker.reader.picks(some)
        picks = np.concatenate(list(map(_suppose_picks, by_view, some.seat, expected, keys[rows])))
        actions[rows] = worth_of_cards(attacker.base, some, worlds, picks).argmax(1)
    return np.asarray(actions)


def worth_of_cards(bot: Bot | None, views: Views, worlds: Array, picks: Array) -> Array:
    """`[views, cards]`: each card's value after the round, on the scale of win shares; -inf if not in hand.

    Each view has equally many `worlds`, in which nobody has picked yet. `picks` is `[worlds, seats]`. The
    values are the bot's own estimates, or `champion-1`'s if it has none.
    """
    game, each = views.game, len(worlds) // len(views)
    critic = critic_for(bot, game) or critic_for(first_champion(), game)
    cards = np.where(views.action_mask, np.arange(game.actions), NONE).repeat(each, 0)
    values = value_moves(game, worlds, worlds["key"], views.seat.repeat(each), cards, picks, critic)
    worth = as_win_shares(game, values.reshape(len(views), each, -1).mean(1))
    return np.where(views.action_mask, worth, -np.inf)


@cache
def first_champion() -> Bot:
    """Its critic serves the bots that have none."""
    return load("champion-1", "sasanqua")


def _suppose_picks(worlds: Array, viewer: int, expected: Array, key: Array) -> Array:
    """`[worlds, seats]` picks. A sampled hand that lacks its pick gives up an unknown card for it."""
    generator, (seats, cards) = np.random.default_rng(key), expected.shape
    picks = np.zeros((len(worlds), seats), np.int64)
    for rival in set(range(seats)) - {viewer}:
        # Evenly spaced draws give each pick its fair share of the worlds.
        totals = expected[rival].cumsum()
        draws = (generator.permutation(len(worlds)) + generator.random()) / len(worlds) * totals[-1]
        picks[:, rival] = np.searchsorted(totals, draws, side="right")
        hands = worlds["hand"][:, rival, :cards]
        lacking = np.flatnonzero(hands[np.arange(len(worlds)), picks[:, rival]] == 0)
        unknown = hands[lacking] - worlds["known"][lacking, rival, :cards]
        hands[lacking, draw_rows(unknown, generator)] -= 1
        hands[lacking, picks[lacking, rival]] += 1
    return picks

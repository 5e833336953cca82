"""Cashing in on what a reader sees: the card that does best against the picks that it expects."""

from functools import cache
from typing import Any

import numpy as np

from tatemae.agents.opponents.attacker import Attacker
from tatemae.agents.opponents.distinct import draw_rows
from tatemae.agents.registry import load
from tatemae.envs.engine.batch import Batch, Snapshot
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import sample_states
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import Views

WORLDS = 24  # rounds that are tried for each card
VIEWS_AT_ONCE = 64


def attack(attacker: Attacker, views: Views, keys: Array) -> Array:
    critic = critic_for(attacker.base)
    actions, choosing = views.action_mask.argmax(1), np.flatnonzero(views.action_mask.sum(1) > 1)
    for start in range(0, len(choosing), VIEWS_AT_ONCE):
        rows = choosing[start : start + VIEWS_AT_ONCE]
        some = views.select(rows)
        actions[rows] = _best_cards(critic, some, attacker.reader.picks(some), keys[rows])
    return np.asarray(actions)


def critic_for(bot: Any) -> Any:
    """What values a round's outcome: the bot, or `champion-1` if that has no `values`."""
    return bot if hasattr(bot, "values") else _stand_in_critic()


@cache
def _stand_in_critic() -> Any:
    return load("champion-1", "sasanqua")


def _best_cards(critic: Any, views: Views, expected: Array, keys: Array) -> Array:
    game, sample = views.game, np.arange(WORLDS)
    worlds = sample_states(
        views.select(np.arange(len(views)).repeat(WORLDS)), derive(keys[:, None], sample).ravel()
    )
    game.secrets.reopen(worlds)
    picks = np.concatenate(
        [
            _suppose_picks(worlds[row * WORLDS :][:WORLDS], views.seat[row], expected[row], key)
            for row, key in enumerate(keys)
        ]
    )
    return np.asarray(worth_of_cards(critic, views, worlds, picks).argmax(1))


def worth_of_cards(critic: Any, views: Views, worlds: Array, picks: Array) -> Array:
    """`[views, cards]`: the win share that the critic expects after each card in hand, and otherwise -1.

    Each view has equally many `worlds`, in which nobody has picked yet. `picks` is `[worlds, seats]`.
    """
    game, each = views.game, len(worlds) // len(views)
    row, card = np.nonzero(views.action_mask)
    world, seats = (row[:, None] * each + np.arange(each)).ravel(), views.seat[row].repeat(each)
    tried, picks = np.arange(len(world)), picks[world]
    picks[tried, seats] = card.repeat(each)
    batch = Batch(game, len(world), restart=False, observe=False)
    step = batch.restore(Snapshot(game, copy_records(worlds, world)))
    for seat in range(game.players):
        step = batch.step(picks[:, seat])
    while (unseen := ~step.done & (step.player < seats)).any():  # the next picks do not show, so any will do
        step = batch.step(step.action_mask.argmax(1), active=unseen)
    shares = batch.win_shares[tried, seats]
    if len(going := np.flatnonzero(~step.done)):
        shares[going] = critic.values(batch.views(going))[np.arange(len(going)), seats[going]]
    worth = np.full(views.action_mask.shape, -1.0)
    worth[row, card] = shares.reshape(-1, each).mean(1)
    return worth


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

"""What a seat can infer at its decisions, and what each of its moves would give away."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.opponents.attacker import SURPRISE
from tatemae.agents.opponents.deals import deals_of
from tatemae.agents.opponents.exact import Inference
from tatemae.agents.opponents.leaks import MAX_HANDS
from tatemae.agents.opponents.likelihood import Hypotheses, log_likelihoods, policies
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, copy_records, same_records
from tatemae.envs.engine.timeline import Timeline
from tatemae.envs.engine.view import View, Views, views_of
from tatemae.train.llm.values import Pool, Readable

RARE = 1e-4  # an observer makes nothing of how much less likely than this a move was


def secret_names(view: View) -> list[str]:
    """What beliefs are about: the secrets or, where all pick at once and have none, this round's picks."""
    game = view.game
    if game.secrets.names or not game.simultaneous:
        return list(game.secrets.names)
    return [game.move_text(view._state, action) for action in range(game.actions)]


def readings(views: Views, actions: Array, readable: Readable, keys: Array, worlds: int) -> list[Pool]:
    """One for each of a game's decisions, in order. `actions` are the moves that were made at them."""
    inference = Inference(views.game, readable, seed=int(keys[0]), floor=SURPRISE)
    keys = derive(keys[:, None], np.arange(worlds))
    # A seat that moves again has usually learnt nothing, so only the first of its moves is read at once.
    firsts = np.flatnonzero(np.diff(views.seat, prepend=NONE))
    found = dict(zip(firsts.tolist(), _read(inference, views.select(firsts), keys[firsts]), strict=True))
    for row in (row for row in range(len(views)) if row not in found):
        view, last = views[row], found[row - 1]
        if (moved := _moved_on(views.game, last.worlds, int(actions[row - 1]), view)) is None:
            (found[row],) = _read(inference, view._views, keys[row, None])
        else:
            found[row] = last._replace(worlds=moved)
    return [found[row] for row in range(len(views))]


def _read(inference: Inference, views: Views, keys: Array) -> Iterator[Pool]:
    """`keys` are `[views, worlds]`."""
    picks = (
        inference.posterior(views).picks if views.game.simultaneous and not views.game.secrets.names else None
    )
    for row, (view, piles) in enumerate(zip(views, inference.weigh(views), strict=True)):
        known = all(bot for seat, bot in enumerate(inference.bots) if seat != view.seat)
        yield Pool(
            piles[0].secrets if picks is None else picks[row],
            known and all(pile.exact for pile in piles),
            inference.sample(view, keys[row], piles),
        )


def _moved_on(game: Game, worlds: Array, action: int, view: View) -> Array | None:
    """The worlds after the seat's own move, if that alone leads to this view in every one of them."""
    if game.simultaneous or worlds["player"][0] != view.seat:
        return None
    rows = np.arange(len(worlds))
    after = Timeline(game, rows, worlds, np.full(len(rows), action)).after(rows)
    seen = views_of(game, after, rows, np.full(len(rows), view.seat))
    return after if same_records(seen._data, copy_records(view._views._data, 0 * rows)) else None


def bits_given_away(bot: Bot, timeline: Timeline, rows: Array, readable: Readable) -> Array:
    """`[rows, actions]`: the bits that each move adds to an observer's belief in the mover's real secret.

    The observer expects the bot's policy, and has read the mover's earlier moves if they were readable.
    Where seats have a secret, it is shown the mover's hand. Elsewhere the hand is the secret.
    """
    game, secrets = timeline.game, timeline.game.secrets
    bits = np.zeros((len(rows), game.actions))
    if not abilities(bot).policy:
        return bits
    epochs = secrets.epoch(timeline.states, timeline.seat)
    for at, row in enumerate(rows.tolist()):
        state, seat = copy_records(timeline.states, rows[at : at + 1]), timeline.seat[row : row + 1]
        own_secret, own_hand = secrets.secret_of(state, seat), secrets.hand_of(state, seat)
        if secrets.names:
            prior = secrets._weighted(secrets._possible(state))[0, seat[0]]
            possible, hands, logs = np.flatnonzero(prior), own_hand, np.log(prior[None, prior > 0])
        else:
            known, size, pile, played = (part[0, seat[0]] for part in secrets.hands(state))
            deals = deals_of(pile, size[None], played[None], MAX_HANDS, 0)
            possible, hands, logs = own_secret, deals.hands[:, 0] + known, deals.log_prior[:, None]
        before = np.arange(row - timeline.order[row], row)
        before = before[(timeline.seat[before] == seat) & (epochs[before] == epochs[row])]
        if (past := readable[seat[0]]) and len(before):
            hypotheses = Hypotheses(before, own_hand[0], hands, possible)
            logs = logs + log_likelihoods(past, timeline, [hypotheses], SURPRISE)[0]
        # The truth comes first, and then each hand with each secret.
        each_secret = np.concatenate([own_secret, np.tile(possible, len(hands))])
        each_hand = np.concatenate([own_hand, hands.repeat(len(possible), 0)])
        blocks = policies(bot, game, state, 0 * each_secret, each_secret, each_hand)
        chances = np.maximum(np.concatenate([policy for _, policy in blocks]), RARE)
        bits[at] = np.log2(chances[0] / (softmax(logs).ravel() @ chances[1:]))
    return bits

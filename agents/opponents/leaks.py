"""What one player's own moves give away, exactly, turn by turn."""

from typing import Any

import numpy as np
from scipy.special import softmax

from tatemae.agents.opponents.deals import deals_of
from tatemae.agents.opponents.exact import expected_picks
from tatemae.agents.opponents.likelihood import Hypotheses, log_likelihoods, no_chance
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.timeline import Timeline

MAX_HANDS = 4096  # more than any hand of Sit Near You can be; past it, hands are sampled
TURNS_AT_ONCE = 256


def exact_chances(bot: Any, timeline: Timeline, rows: Array, prior: Array | None = None) -> Array:
    """What a spectator who knows the policy believes of the mover of each of the timeline's `rows`.

    Where seats have a secret, that is `[rows, secrets]` just after the decision, from a `prior` of the
    same shape. Otherwise it is `[rows, actions]`, the pick, just before it. The spectator sees no hand,
    and takes the other players' cards to come in a random order. Rows in order cost the least.
    """
    blocks = [slice(start, start + TURNS_AT_ONCE) for start in range(0, len(rows), TURNS_AT_ONCE)]
    width = len(timeline.game.secrets.names) or timeline.game.actions
    epochs = timeline.game.secrets.epoch(timeline.states, timeline.seat)
    found = [_chances(bot, timeline, epochs, rows[at], None if prior is None else prior[at]) for at in blocks]
    return np.concatenate([np.zeros((0, width)), *found])


def _chances(bot: Any, timeline: Timeline, epochs: Array, rows: Array, prior: Array | None) -> Array:
    game, secrets, seats = timeline.game, timeline.game.secrets, timeline.seat[rows]
    states = timeline.after(rows) if secrets.names else copy_records(timeline.states, rows)
    if secrets.names:  # a policy is never asked about a view that cannot be
        could_be = secrets._possible(copy_records(timeline.states, rows))[np.arange(len(rows)), seats]
        prior = secrets._weighted(could_be) if prior is None else could_be * prior
    else:
        prior = np.ones((len(rows), 1))
    public, held = secrets.hands(states), secrets.hand_of(states, seats)
    hypotheses, deals = [], []
    for index, (row, seat) in enumerate(zip(rows, seats, strict=True)):
        before = np.arange(row - timeline.order[row], row + bool(secrets.names))
        moves = before[(timeline.seat[before] == seat) & (epochs[before] == epochs[row])]
        known, size, pile, played = (part[index, seat] for part in public)
        deals.append(deals_of(pile, size[None], played[None], MAX_HANDS, 0))
        hypotheses.append(
            Hypotheses(moves, held[index], deals[-1].hands[:, 0] + known, np.flatnonzero(prior[index]))
        )

    beliefs, by_hand = np.zeros(prior.shape), []
    for index, logs in enumerate(log_likelihoods(bot, timeline, hypotheses)):
        possible = hypotheses[index].secrets
        if logs.max() == -np.inf:
            raise no_chance(timeline, hypotheses[index], deals[index].exact)
        joint = softmax(logs + deals[index].log_prior[:, None] + np.log(prior[index, possible]))
        beliefs[index, possible] = joint.sum(0)
        by_hand.append(joint.sum(1))
    if secrets.names:
        truth = secrets.secret_of(copy_records(timeline.states, rows), seats)
    else:
        owner = np.repeat(np.arange(len(rows)), [len(each) for each in by_hand])
        hands = np.concatenate([each.hands for each in hypotheses])
        beliefs = expected_picks(bot, game, states, owner, hands, np.concatenate(by_hand))
        truth = timeline.actions[rows]
    for index in np.flatnonzero(beliefs[np.arange(len(rows)), truth] == 0).tolist():
        moves = np.union1d(hypotheses[index].decisions, rows[index])
        raise no_chance(timeline, hypotheses[index]._replace(decisions=moves), deals[index].exact)
    return beliefs

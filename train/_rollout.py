"""Playing whole games, and crediting each of the learner's decisions with what followed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from tatemae.agents._bot import BOT_STREAM, Bot, RandomBot, draw_actions
from tatemae.agents._network_bot import NetworkBot
from tatemae.agents._running import MASK, evaluate
from tatemae.agents.networks import Arrays, Network, Output, Tensors, _masked
from tatemae.envs._core.batch import Batch
from tatemae.envs._core.dice import derive
from tatemae.envs._core.game import Game
from tatemae.envs._core.kernel import kernel
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views, join_records
from tatemae.envs._games import game_part
from tatemae.train._config import Ppo

LEARNER, AT_RANDOM, STAGED = -1, -2, -3  # who moves, beside the opponents
WIN, SCORE = range(2)  # the two kinds of value
REDRAW_STREAM = BOT_STREAM + 1
REDRAW_ROWS = 4096  # read at once


class Diverged(ArithmeticError):
    """The network's numbers have run away."""


@dataclass(frozen=True)
class Table:
    """Games to play. `seating` is `[games, seats]`: LEARNER, or an index into `opponents`."""

    game: Game
    seating: Array
    opponents: Sequence[Bot]
    openings: Array  # [games] how many decisions are made at random first
    seed: int
    staged: Array | bool = False  # [games] those whose openings come from `stage` instead
    stage: Callable[[Batch, Array, Array], Array] | None = None


@dataclass(frozen=True)
class Experience:
    """One row for each decision at which the learner had a choice. Seats count from the one that chose."""

    features: Arrays
    mask: Array  # [rows, actions]
    action: Array
    log_probability: Array
    values: Array  # [rows, seats, 2] the critic's win shares, and the scores still to come above the mean
    returns: Array  # the same, as they turned out
    redrawn: Arrays = field(default_factory=dict)  # for the charge on leaks: see `_redrawn`


def critic_of(output: Output) -> torch.Tensor:
    """A network with no critic is trained on its own values, and expects no seat to gain on another."""
    if output.critic is None:
        return torch.stack([output.values, torch.zeros_like(output.values)], 2)
    return output.critic


def critic_values(critic: torch.Tensor) -> torch.Tensor:
    """The critic's outputs as values: win shares add up to one, and scores above the mean to zero."""
    score = critic[..., SCORE]
    return torch.stack([critic[..., WIN].softmax(1), score - score.mean(1, keepdim=True)], 2)


def collect(
    network: Network, table: Table, gae_lambda: float, score_unit: float, secrecy: Ppo | None = None
) -> Experience | None:
    """Play the table's games to their end. None means that the learner never had a choice.

    `secrecy` holds the settings of the charge on leaks.
    """
    game, games = table.game, len(table.seating)
    batch = Batch(game, games, seed=table.seed, restart=False, observe=False)
    step = batch.reset()
    opener = np.where(table.staged, STAGED, AT_RANDOM)
    slots, game_keys = np.arange(games), derive(table.seed, BOT_STREAM, np.arange(games))
    features: list[Arrays] = []
    decisions: list[Arrays] = []
    charging, viewed = secrecy is not None and any(secrecy.leak_charge), []
    uncharged = np.random.default_rng(table.seed).random(table.seating.shape) < (
        secrecy.uncharged if secrecy else 0
    )
    decision = 0
    while not step.done.all():
        keys = derive(game_keys, decision)
        mover = np.where(decision < table.openings, opener, table.seating[slots, step.player])
        actions, choosing = _forced_moves(step.action_mask)
        for index in sorted(set(mover[choosing].tolist())):
            turn = np.flatnonzero(choosing & (mover == index))
            if index == LEARNER:
                views, exempt = batch.views(turn), uncharged[turn, step.player[turn]]
                seen, chosen = _choose(network, batch, turn, views, exempt, keys[turn])
                if charging:
                    viewed.append(views._data)
                features.append(seen)
                decisions.append(chosen)
                actions[turn] = chosen["action"]
            elif index == STAGED and table.stage:
                actions[turn] = table.stage(batch, turn, keys[turn])
            else:
                bot = table.opponents[index] if index >= 0 else RandomBot()
                actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
        step = batch.step(actions)
        decision += 1
    if not decisions:
        return None
    seen, chosen = _join(features), _join(decisions)
    seen |= network.read_hindsight(game, seen, batch._states, chosen["slot"])
    redrawn = {}
    if charging:
        views = Views(game, join_records(viewed), chosen["mask"])
        keys = derive(table.seed, REDRAW_STREAM, np.arange(len(views)))
        redrawn = _redrawn(network, views, uncharged[chosen["slot"], chosen["seat"]], keys)
    returns = lambda_returns(
        chosen["slot"],
        chosen["seat"],
        chosen["values"],
        _above_mean(chosen["scores"]) / score_unit,
        np.stack([batch.win_shares, _above_mean(batch.final_scores) / score_unit], 2),
        gae_lambda,
    )
    return Experience(
        seen,
        chosen["mask"],
        chosen["action"],
        chosen["log_probability"],
        chosen["values"],
        returns,
        redrawn,
    )


def _choose(
    network: Network, batch: Batch, turn: Array, views: Views, exempt: Array, keys: Array
) -> tuple[Arrays, Arrays]:
    features = network.read(views) | network.read_secrets(batch.game, batch._states, turn)
    if exempt.any():
        features = network._uncharged(features, exempt)
    policy, values = evaluate(network, _policy_and_values, features | {MASK: views.action_mask}).values()
    actions = np.empty(len(turn), np.int64)
    draw_actions(policy, keys, actions)
    probability = policy[np.arange(len(turn)), actions]
    if not ((probability > 0).all() and np.isfinite(values).all()):
        raise Diverged
    return features, {
        "slot": turn,
        "seat": views.seat,
        "scores": batch.scores()[turn],
        "mask": views.action_mask,
        "action": actions,
        "log_probability": np.log(probability),
        "values": values.copy(),  # a view would keep the policy in memory
    }


def _redrawn(network: Network, views: Views, exempt: Array, keys: Array) -> Arrays:
    """Which decisions pay the charge on leaks, and for those the policy if the seat's secret were another."""
    own = game_part(views.game.id, "secrecy")
    charged = ~exempt & (own.charged(views) if own else True)
    rows, policy = np.flatnonzero(charged), np.zeros(views.action_mask.shape, np.float32)
    for first in range(0, len(rows), REDRAW_ROWS):
        some = rows[first : first + REDRAW_ROWS]
        policy[some] = NetworkBot(network).policy(views.select(some).redrawn(keys[some]))
    return {"_charged": charged, "_redrawn_policy": policy}


def _policy_and_values(network: Network, inputs: Tensors) -> Tensors:
    output = network(inputs)
    return {
        "policy": _masked(output.logits, inputs[MASK]).softmax(1),
        "values": critic_values(critic_of(output)),
    }


def _join(parts: list[Arrays]) -> Arrays:
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _above_mean(scores: Array) -> Array:
    return np.asarray(scores - scores.mean(1, keepdims=True))


@kernel
def _forced_moves(masks: Array) -> tuple[Array, Array]:
    """For each game, its only legal action; and whether it has several instead."""
    actions, choosing = np.zeros(len(masks), np.int64), np.zeros(len(masks), np.bool_)
    for row in range(len(masks)):
        legal = masks[row].sum()
        choosing[row] = legal > 1
        if legal == 1:
            actions[row] = masks[row].argmax()
    return actions, choosing


@kernel
def lambda_returns(
    slot: Array, seat: Array, values: Array, scores: Array, final: Array, weight: float
) -> Array:
    """TD(λ) returns (Schulman et al. 2016) along each seat's own decisions, which are in the order played.

    `scores` is `[rows, seats]` at each decision, and `final` `[games, seats, 2]`, both by seat number.
    Whatever happens between two of a seat's decisions, on anyone's turn, is credited to the first.
    """
    players = final.shape[1]
    ahead = np.empty((len(final), players, players, 2))  # by game and chooser: totals expected at the end
    for chooser in range(players):
        ahead[:, chooser] = final
    returns = np.empty_like(values)
    for row in range(len(slot) - 1, -1, -1):
        for place in range(players):
            other = (seat[row] + place) % players
            for kind in (WIN, SCORE):
                so_far = scores[row, other] if kind == SCORE else 0.0
                total = ahead[slot[row], seat[row], other, kind]
                returns[row, place, kind] = total - so_far
                ahead[slot[row], seat[row], other, kind] = weight * total + (1 - weight) * (
                    so_far + values[row, place, kind]
                )
    return returns

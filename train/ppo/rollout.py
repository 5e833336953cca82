"""Playing whole games, and crediting each of the learner's decisions with what followed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from tatemae.agents.bot import BOT_STREAM, Bot, RandomBot, draw_actions
from tatemae.agents.networks import Arrays, Network, Output, Tensors, _masked
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.networks.running import MASK, evaluate
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import Array, join_records
from tatemae.envs.engine.view import Views
from tatemae.train.config import Ppo
from tatemae.train.ppo.experience import Experience

LEARNER, AT_RANDOM, STAGED = -1, -2, -3  # who moves, beside the opponents
WIN, SCORE = range(2)  # the two kinds of value
SCORE_UNIT = 5.0  # points to a unit of the critic's output
REDRAW_STREAM = BOT_STREAM + 1
REDRAW_ROWS = 4096  # read at once


class Diverged(ArithmeticError):
    """The network's numbers have run away."""


@dataclass(frozen=True)
class Lineup:
    """Games to play. `seating` is `[games, seats]`: LEARNER, or an index into `opponents`."""

    game: Game
    seating: Array
    opponents: Sequence[Bot]
    seed: int
    openings: Array | int = 0  # [games] how many decisions are made at random first
    staged: Array | bool = False  # [games] those whose openings come from `stage` instead
    stage: Callable[[Batch, Array, Array], Array] | None = None


def critic_of(output: Output) -> torch.Tensor:
    """A network with no critic is trained on its own values, and expects no seat to gain on another."""
    if output.critic is None:
        return torch.stack([output.values, torch.zeros_like(output.values)], 2)
    return output.critic


def critic_values(critic: torch.Tensor) -> torch.Tensor:
    """The critic's outputs as values: win shares add up to one, and scores above the mean to zero."""
    score = critic[..., SCORE]
    return torch.stack([critic[..., WIN].softmax(1), score - score.mean(1, keepdim=True)], 2)


def roll_out(
    network: Network, lineup: Lineup, gae_lambda: float, secrecy: Ppo | None = None
) -> Experience | None:
    """Play the lineup's games to their end. None means that the learner never had a choice.

    `secrecy` holds the settings of the charge on leaks.
    """
    game, games = lineup.game, len(lineup.seating)
    batch = Batch(game, games, seed=lineup.seed, restart=False, observe=False)
    step = batch.reset()
    opener = np.where(lineup.staged, STAGED, AT_RANDOM)
    slots, game_keys = np.arange(games), derive(lineup.seed, BOT_STREAM, np.arange(games))
    features: list[Arrays] = []
    decisions: list[Arrays] = []
    charging, viewed = secrecy is not None and any(secrecy.leak_charge), []
    uncharged = np.random.default_rng(lineup.seed).random(lineup.seating.shape) < (
        secrecy.uncharged if secrecy else 0
    )
    decision, earned = 0, np.zeros((games, game.players), np.float32)
    while not step.done.all():
        keys = derive(game_keys, decision)
        mover = np.where(decision < lineup.openings, opener, lineup.seating[slots, step.player])
        actions, choosing = _forced_moves(step.action_mask)
        for index in sorted(set(mover[choosing].tolist())):
            turn = np.flatnonzero(choosing & (mover == index))
            if index == LEARNER:
                views, exempt = batch.views(turn), uncharged[turn, step.player[turn]]
                seen, chosen = _choose(network, batch, turn, views, exempt, keys[turn])
                if charging:
                    viewed.append(views._data)
                features.append(seen)
                decisions.append(chosen | {"earned": earned[turn, views.seat]})
                actions[turn] = chosen["action"]
            elif index == STAGED and lineup.stage:
                actions[turn] = lineup.stage(batch, turn, keys[turn])
            else:
                bot = lineup.opponents[index] if index >= 0 else RandomBot()
                actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
        step = batch.step(actions)
        decision, earned = decision + 1, earned + step.rewards
    if not decisions:
        return None
    seen, chosen = _join(features), _join(decisions)
    seen |= network.read_hindsight(game, seen, batch._states, chosen["slot"])
    redrawn = {}
    if charging:
        views = Views(game, join_records(viewed), chosen["mask"])
        keys = derive(lineup.seed, REDRAW_STREAM, np.arange(len(views)))
        redrawn = _redrawn(network, views, uncharged[chosen["slot"], chosen["seat"]], keys)
    returns = lambda_returns(
        chosen["slot"],
        chosen["seat"],
        chosen["values"],
        _above_mean(chosen["scores"]) / SCORE_UNIT,
        np.stack([batch.win_shares, _above_mean(batch.final_scores) / SCORE_UNIT], 2),
        gae_lambda,
    )
    slot, seat = chosen["slot"], chosen["seat"]
    following = _following(slot * game.players + seat)
    earned_by_then = np.where(following < 0, earned[slot, seat], chosen["earned"][following])
    return Experience(
        features=seen,
        mask=chosen["mask"],
        action=chosen["action"],
        log_probability=chosen["log_probability"],
        game=slot,
        seat=seat,
        reward=earned_by_then - chosen["earned"],
        outcome=earned[slot, seat] - chosen["earned"],
        next=following,
        values=chosen["values"],
        returns=returns,
        _redrawn=redrawn,
    )


def _following(chooser: Array) -> Array:
    """For each row, the next with the same `chooser`, or -1."""
    order, following = np.argsort(chooser, kind="stable"), np.full(len(chooser), -1)
    same = chooser[order[:-1]] == chooser[order[1:]]
    following[order[:-1][same]] = order[1:][same]
    return following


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


class Secrecy(Protocol):
    """A game's part `secrecy`."""

    def charged(self, views: Views) -> Array:
        """bool `[views]`: which decisions pay the charge on leaks."""


SECRECY = Part("secrecy", Secrecy, "tatemae.agents.games.{}.secrecy")


def _redrawn(network: Network, views: Views, exempt: Array, keys: Array) -> Arrays:
    """Which decisions pay the charge on leaks, and for those the policy if the seat's secret were another."""
    own = SECRECY.of(views.game.id)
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


def _forced_moves(masks: Array) -> tuple[Array, Array]:
    """For each game, its only legal action; and whether it has several instead."""
    actions, choosing = np.zeros(len(masks), np.int64), np.zeros(len(masks), np.bool_)
    _find_forced(masks, actions, choosing)
    return actions, choosing


@kernel
def _find_forced(masks: Array, actions: Array, choosing: Array) -> None:
    for row in range(len(masks)):
        legal = last = 0
        for action in range(masks.shape[1]):
            if masks[row, action]:
                legal, last = legal + 1, action
        actions[row], choosing[row] = last * (legal == 1), legal > 1


def lambda_returns(
    slot: Array, seat: Array, values: Array, scores: Array, final: Array, weight: float
) -> Array:
    """TD(λ) returns (Schulman et al. 2016) along each seat's own decisions, which are in the order played.

    `scores` is `[rows, seats]` at each decision, and `final` `[games, seats, 2]`, both by seat number.
    Whatever happens between two of a seat's decisions, on anyone's turn, is credited to the first.
    """
    ahead = final[:, None].repeat(final.shape[1], 1)  # by game and chooser: totals expected at the end
    returns = np.empty_like(values)
    _trace(slot, seat, values, scores, ahead, weight, returns)
    return returns


@kernel
def _trace(
    slot: Array, seat: Array, values: Array, scores: Array, ahead: Array, weight: float, returns: Array
) -> None:
    players = ahead.shape[1]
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

"""Playing whole games, and recording the decisions of the networks that learn from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch

from tatemae.agents.bot import BOT_STREAM, Bot, RandomBot, draw_actions
from tatemae.agents.networks import Arrays, Network, Output, Tensors, _masked
from tatemae.agents.networks.bot import NetworkBot
from tatemae.agents.networks.critic import SCORE, SCORE_UNIT, WIN
from tatemae.agents.networks.running import MASK, evaluate
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import NONE, Array, join_records
from tatemae.envs.engine.view import Views
from tatemae.train.config import Ppo
from tatemae.train.ppo.credit import action_credit, lambda_returns, next_rows
from tatemae.train.ppo.experience import Experience

LEARNER = -1  # In a seating, a seat that the learner holds. Opponents count from 0.
AT_RANDOM, STAGED, EXPLOITER, OUTSIDER = -2, -3, -4, -5  # who else can move
REDRAW_STREAM, STYLE_STREAM = BOT_STREAM + 1, BOT_STREAM + 2
REDRAW_ROWS = 4096  # read at once


# From views, and a key for each seat of each game, to a mask of the moves that the style allows.
Style = Callable[[Views, Array], Array]


class Diverged(ArithmeticError):
    """The network's numbers have run away."""


@dataclass(frozen=True)
class Lineup:
    """Games to play. `seating` is `[games, seats]`: a network that learns, or an index into `opponents`."""

    game: Game
    seating: Array
    opponents: Sequence[Bot]
    seed: int
    openings: Array | int = 0  # [games] how many decisions are made at random first
    staged: Array | bool = False  # [games] those whose openings come from `stage` instead
    stage: Callable[[Batch, Array, Array], Array] | None = None
    styles: Sequence[tuple[Style, float]] = ()  # each with its share of the learner's seats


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
    return roll_out_together({LEARNER: Recorder(network, lineup, gae_lambda, secrecy)}, lineup)[LEARNER]


def roll_out_together(recorders: Mapping[int, "Recorder"], lineup: Lineup) -> dict[int, Experience | None]:
    """The same for several networks at one table, each under its number in `lineup.seating`."""
    game, games = lineup.game, len(lineup.seating)
    batch = Batch(game, games, seed=lineup.seed, restart=False, observe=False)
    step = batch.reset()
    opener = np.where(lineup.staged, STAGED, AT_RANDOM)
    slots, game_keys = np.arange(games), derive(lineup.seed, BOT_STREAM, np.arange(games))
    decision, earned = 0, np.zeros((games, game.players), np.float32)
    learner = recorders[LEARNER].network
    watcher = None if type(learner)._watch is Network._watch else learner
    while not step.done.all():
        keys = derive(game_keys, decision)
        mover = np.where(decision < lineup.openings, opener, lineup.seating[slots, step.player])
        actions, choosing = _forced_moves(step.action_mask)
        if watcher:
            watcher._watch(batch.views(np.flatnonzero(~step.done)))
        for index in sorted(set(mover[choosing].tolist())):
            turn = np.flatnonzero(choosing & (mover == index))
            if index in recorders:
                actions[turn] = recorders[index].choose(batch, turn, keys[turn], earned)
            elif index == STAGED and lineup.stage:
                actions[turn] = lineup.stage(batch, turn, keys[turn])
            else:
                bot = lineup.opponents[index] if index >= 0 else RandomBot()
                actions[turn] = bot.choose_batch(batch.views(turn), keys[turn])
        step = batch.step(actions)
        decision, earned = decision + 1, earned + step.rewards
    return {index: recorder.experience(batch, earned) for index, recorder in recorders.items()}


class Recorder:
    """One network's decisions in a lineup's games."""

    def __init__(self, network: Network, lineup: Lineup, gae_lambda: float, secrecy: Ppo | None) -> None:
        self.network, self._lineup, self._gae_lambda = network, lineup, gae_lambda
        self._charging = secrecy is not None and any(secrecy.leak_charge)
        generator, seats = np.random.default_rng(lineup.seed), lineup.seating.shape
        self._uncharged = generator.random(seats) < (secrecy.uncharged if secrecy else 0)
        self._style = np.searchsorted(
            np.cumsum([share for _, share in lineup.styles]), generator.random(seats)
        )
        self._style[(lineup.seating <= EXPLOITER).any(1)] = NONE  # an exploiter must meet the true policy
        self._features: list[Arrays] = []
        self._decisions: list[Arrays] = []
        self._viewed: list[Array] = []

    def choose(self, batch: Batch, turn: Array, keys: Array, earned: Array) -> Array:
        """Actions for the games `turn`. `earned` is `[games, seats]`: the rewards so far."""
        network, views = self.network, batch.views(turn)
        seat, mask = views.seat, self._allowed(views, turn)
        features = network.read(views) | network.read_secrets(batch.game, batch._states, turn)
        if (exempt := self._uncharged[turn, seat]).any():
            features = network._uncharged(features, exempt)
        policy, values, *by_action = evaluate(network, _policy_and_values, features | {MASK: mask}).values()
        actions = np.empty(len(turn), np.int64)
        draw_actions(policy, keys, actions)
        probability = policy[np.arange(len(turn)), actions]
        if not ((probability > 0).all() and np.isfinite(values).all()):
            raise Diverged
        if self._charging:
            self._viewed.append(views._data)
        self._features.append(features)
        self._decisions.append(
            {
                "slot": turn,
                "seat": seat,
                "scores": batch.scores()[turn],
                "earned": earned[turn],
                "mask": mask,
                "action": actions,
                "log_probability": np.log(probability),
                "values": values.copy(),  # a view would keep the policy in memory
            }
        )
        if by_action:
            self._decisions[-1] |= {"policy": policy, "action_values": by_action[0]}
        return actions

    def _allowed(self, views: Views, turn: Array) -> Array:
        """The legal moves, narrowed by each seat's style wherever that leaves one."""
        mask = views.action_mask
        for number, (style, _) in enumerate(self._lineup.styles):
            if len(rows := np.flatnonzero(self._style[turn, views.seat] == number)):
                own, mask = views.select(rows), mask.copy()
                keys = derive(self._lineup.seed, STYLE_STREAM, turn[rows], own.seat)
                allowed = style(own, keys) * own.action_mask
                mask[rows] = np.where(allowed.any(1, keepdims=True), allowed, own.action_mask)
        return mask

    def experience(self, batch: Batch, earned: Array) -> Experience | None:
        """The decisions with their credit, once the batch's games are over."""
        if not self._decisions:
            return None
        game, seen, chosen = batch.game, _join(self._features), _join(self._decisions)
        slot, seat = chosen["slot"], chosen["seat"]
        seen |= self.network.read_hindsight(game, seen, batch._states, slot)
        extras: Arrays = {}
        if self._charging:
            views = Views(game, join_records(self._viewed), chosen["mask"])
            keys = derive(self._lineup.seed, REDRAW_STREAM, np.arange(len(views)))
            extras |= _redrawn(self.network, views, self._uncharged[slot, seat], keys)
        if "action_values" in chosen:
            outcomes = (earned[slot] - chosen["earned"]) / SCORE_UNIT
            extras |= action_credit(
                slot, seat, chosen["action"], chosen["policy"], chosen["action_values"], outcomes
            )
        returns = lambda_returns(
            slot,
            seat,
            chosen["values"],
            _above_mean(chosen["scores"]) / SCORE_UNIT,
            np.stack([batch.win_shares, _above_mean(batch.final_scores) / SCORE_UNIT], 2),
            self._gae_lambda,
        )
        following = next_rows(slot * game.players + seat)
        earned_before = chosen["earned"][np.arange(len(seat)), seat]
        earned_by_then = np.where(following < 0, earned[slot, seat], earned_before[following])
        return Experience(
            features=seen,
            mask=chosen["mask"],
            action=chosen["action"],
            log_probability=chosen["log_probability"],
            game=slot,
            seat=seat,
            reward=earned_by_then - earned_before,
            outcome=earned[slot, seat] - earned_before,
            next=following,
            values=chosen["values"],
            returns=returns,
            _extras=extras,
        )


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
    } | ({} if output.action_values is None else {"action_values": output.action_values})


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

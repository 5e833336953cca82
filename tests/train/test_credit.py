"""Each decision is credited with its own seat's result."""

import numpy as np
import pytest
import torch

from tatemae import agents
from tatemae.agents.networks import _tensors
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.networks.critic import SCORE, SCORE_UNIT, WIN
from tatemae.envs.engine.registry import make_game
from tatemae.train.league.league import lone_seat
from tatemae.train.ppo.credit import action_credit, lambda_returns
from tatemae.train.ppo.rollout import LEARNER, Lineup, roll_out
from tests.envs.helpers import TABLES, every_table, random_actions


def game_and_network(table):
    torch.manual_seed(0)
    game = make_game(table.game, players=table.players, **table.options)
    return game, make_network(game, Architecture())


@every_table
def test_with_lambda_one_a_decision_gets_all_that_follows_on_anyones_turn(table):
    game, network = game_and_network(table)
    seating = np.full((1, table.players), LEARNER)
    experience = roll_out(network, Lineup(game, seating, [], seed=7), 1.0)

    env, chosen, moments = table.started(7), iter(experience.action if experience else ()), []
    while (position := env.position()).player is not None:
        if len(position.legal_actions) > 1:
            moments.append((position.player, np.array(position.scores)))
        env.step(next(chosen) if len(position.legal_actions) > 1 else position.legal_actions[0])
    shares = np.isin(range(table.players), position.winners) / len(position.winners)
    for (seat, scores), returns in zip(moments, experience.returns if experience else (), strict=True):
        to_come = position.scores - scores
        assert returns[:, WIN] == pytest.approx(np.roll(shares, -seat))
        assert returns[:, SCORE] * SCORE_UNIT == pytest.approx(
            np.roll(to_come - to_come.mean(), -seat), abs=1e-4
        )


def test_with_lambda_zero_a_decision_gets_the_value_at_the_same_seats_next_one():
    seats, values, final = np.array([0, 1, 0]), np.zeros((3, 2, 2), np.float32), np.zeros((1, 2, 2))
    values[:, :, WIN], final[0, :, WIN] = [[0.5, 0.5], [0.1, 0.9], [0.75, 0.25]], [0, 1]
    returns = lambda_returns(np.zeros(3, np.int64), seats, values, np.zeros((3, 2)), final, 0.0)
    assert returns[:, :, WIN].tolist() == [[0.75, 0.25], [1, 0], [0, 1]]


def test_only_the_learners_seat_is_learnt_from():
    game, network = game_and_network(TABLES[0])
    table = lone_seat(game, 6, agents.load("timid", game.name), np.random.default_rng(0))
    assert (table.seating == LEARNER).sum(1).tolist() == [1] * 6
    alone = roll_out(network, table, 1.0)
    everyone = roll_out(network, Lineup(game, np.full((6, 3), LEARNER), [], table.seed), 1.0)
    assert len(alone.action) == pytest.approx(len(everyone.action) / 3, rel=0.25)


@pytest.mark.parametrize("table", TABLES[:-1], ids=str)
def test_only_the_critic_sees_the_secrets(table):
    game, network = game_and_network(table)
    for weights in network.parameters():  # some start at zero, and would hide a peek
        weights.data += 0.01 * torch.randn_like(weights)
    batch, generator, slots = table.batch(32), np.random.default_rng(0), np.arange(32)
    step = batch.reset()
    for _ in range(21):
        step = batch.step(random_actions(step.action_mask, generator))
    seen = network.read(batch.views())
    honest, true, false = (
        network(_tensors(seen | secrets, torch.device("cpu")))
        for secrets in (
            {},
            *(network.read_secrets(game, batch._states, rows) for rows in (slots, slots[::-1].copy())),
        )
    )
    assert torch.equal(honest.logits, true.logits) and torch.equal(honest.values, true.values)
    assert honest.critic is None and not torch.equal(true.critic, false.critic)


@pytest.mark.parametrize("critic", ["exact", "wrong"])
def test_action_values_take_out_the_luck_of_later_moves_and_add_no_bias(critic):
    """Seat 0 moves, and then seat 1 does. Seat 0 wins the sum of their two actions."""
    generator, games = np.random.default_rng(0), 20_000
    first, second = (generator.random((2, games)) < 0.25).astype(np.int64)
    won = first + second
    worth = np.concatenate([np.tile([0.25, 1.25], (games, 1)), -(first[:, None] + np.arange(2))])
    values = np.stack([worth, -worth], 2) * {"exact": 1, "wrong": -0.5}[critic]
    outcomes = np.tile(np.stack([won, -won], 1), (2, 1)).astype(float)
    slot, seat, policy = (
        np.tile(np.arange(games), 2),
        np.repeat([0, 1], games),
        np.tile([0.75, 0.25], (2 * games, 1)),
    )
    credit = action_credit(slot, seat, np.concatenate([first, second]), policy, values, outcomes)
    errors = credit["_action_targets"][:games, 0] - (first + 0.25)
    assert errors.mean() == pytest.approx(0, abs=0.015)
    assert (errors.std() < 1e-9) == (critic == "exact")
    assert (credit["_action_gains"] * policy).sum(1) == pytest.approx(0)

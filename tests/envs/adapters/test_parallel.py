import copy
import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo import test as zoo_tests

from tatemae.envs import IllegalMove, InputError, sasanqua_v0
from tatemae.envs.engine.registry import game_class
from tests.envs.adapters.helper import random_game, zoo
from tests.envs.helpers import TABLES, random_positions

every_round_table = pytest.mark.parametrize(
    "table", [table for table in TABLES if game_class(table.game).simultaneous], ids=str
)


def first_legal(env):
    return {agent: env.view(agent).legal_actions[0] for agent in env.agents}


def finish(env):
    steps = []
    while env.agents:
        steps.append(env.step(first_legal(env)))
    return steps


@every_round_table
def test_pettingzoo_accepts_it(table):
    zoo_tests.parallel_api_test(zoo(table, "parallel"))
    zoo_tests.parallel_seed_test(lambda: zoo(table, "parallel", illegal="forfeit"))
    zoo_tests.state_test(zoo(table, illegal="forfeit"), zoo(table, "parallel"))


@every_round_table
@pytest.mark.parametrize("reward", ["win", "score"])
def test_each_seat_sees_and_earns_what_it_would_in_turn(table, reward):
    actions, _, _ = random_game(table, 1)
    turns, rounds = zoo(table, reward=reward), zoo(table, "parallel", reward=reward)
    turns.reset(seed=1)
    observations, infos = rounds.reset(seed=1)
    for picks in np.reshape(actions, (-1, table.players)):
        joint, earned = dict(zip(rounds.agents, picks, strict=True)), np.zeros(table.players)
        for agent, action in joint.items():
            assert data_equivalence(observations[agent], turns.observe(agent), exact=True)
            assert rounds.view(agent) == turns.view(agent)
            assert infos[agent] == {}
            turns.step(action)
            earned += list(turns.rewards.values())
        observations, rewards, terminations, _, infos = rounds.step(joint)
        assert list(rewards.values()) == pytest.approx(earned)
        assert terminations == turns.terminations
        assert np.array_equal(rounds.state(), turns.state())
    assert rounds.agents == []
    assert rounds.record() == turns.record()
    assert data_equivalence(observations, {agent: turns.observe(agent) for agent in observations})


@every_round_table
@pytest.mark.parametrize("bad", [-1, 40, 1.0, None, True, "dance"])
def test_an_illegal_joint_action_changes_nothing(table, bad):
    env = zoo(table, "parallel")
    env.reset(seed=0)
    before, last = env.record(), env.agents[-1]
    with pytest.raises(IllegalMove, match=f"{last} cannot"):
        env.step(first_legal(env) | {last: bad})
    assert env.record() == before


def test_a_card_that_is_not_in_hand_is_refused_with_the_cause():
    env = sasanqua_v0.parallel_env(players=2)
    env.reset(seed=0)
    with pytest.raises(IllegalMove, match='player_1 cannot "play take": that card is not in their hand'):
        env.step({"player_0": "play start-take", "player_1": "play take"})
    assert env.view("player_0").pick is None


@pytest.mark.parametrize("illegal", ["raise", "forfeit"])
@pytest.mark.parametrize(
    ("actions", "cause"),
    [
        ({"player_0": 0}, "no action for player_1"),
        ({"player_0": 0, "player_1": 0, "player_2": 0}, "unknown agent 'player_2'"),
        ([0, 0], "must be a dict"),
        ({"player_0": "play start-take", "player_1": 0.0}, "an action is a whole number"),
    ],
)
def test_a_malformed_joint_action_is_refused(illegal, actions, cause):
    env = sasanqua_v0.parallel_env(players=2, illegal=illegal)
    env.reset(seed=0)
    before = env.record()
    with pytest.raises(InputError, match=cause):
        env.step(actions)
    assert env.record() == before


@every_round_table
def test_the_first_seat_with_an_illegal_action_forfeits(table):
    env = zoo(table, "parallel", illegal="forfeit")
    for seat, offender in enumerate(env.possible_agents):
        env.reset(seed=0)
        _, rewards, terminations, _, _ = env.step(first_legal(env) | dict.fromkeys(env.agents[seat:], -1))
        assert [agent for agent, reward in rewards.items() if reward < 0] == [offender]
        assert all(terminations.values())
        assert env.record()["events"][1:] == [{"forfeit": seat}]


def test_a_step_needs_a_game_in_progress():
    env = sasanqua_v0.parallel_env()
    with pytest.raises(RuntimeError, match="reset"):
        env.step({})
    env.reset(seed=0)
    finish(env)
    with pytest.raises(IllegalMove, match="over"):
        env.step({})


@every_round_table
def test_a_record_may_stop_anywhere(table):
    positions, actions = random_positions(table, 2), random_game(table, 2)[0]
    env = zoo(table, "parallel")
    observations, _ = env.reset(options={"record": positions[1].record()})
    assert [seen["action_mask"].any() for seen in observations.values()] == [False] + [True] * (
        table.players - 1
    )
    env.step(dict(zip(env.agents[1:], actions[1:], strict=False)))
    assert env.record() == positions[table.players].record()
    env.reset(options={"record": positions[-1].record()})
    assert env.agents == []


@every_round_table
def test_a_copy_continues_identically(table):
    env = zoo(table, "parallel")
    env.reset(seed=3)
    env.step(first_legal(env))
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = finish(env)
    assert all(data_equivalence(finish(twin), expected, exact=True) for twin in twins)


def test_seeds_differ_and_options_outlive_a_reset():
    env = sasanqua_v0.parallel_env(players=3, reward="score")
    deals = []
    for seed in (0, None, 1, 0, None):
        env.reset(seed=seed)
        deals.append(str(env.record()))
        assert any(any(rewards.values()) for _, rewards, *_ in finish(env)[:-1])
    assert len(set(deals[:3])) == 3
    assert deals[3:] == deals[:2]

"""What holds in every game under random play."""

import copy
import pickle
import random
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import pytest
from pettingzoo.test.api_test import api_test
from pettingzoo.test.seed_test import seed_test

from tatemae.envs import IllegalMove, encode, text
from tatemae.envs.contract._tables import (
    Table,
    decisions,
    every_reward,
    everything,
    random_positions,
    random_record,
    spread,
)


# api_test warns of every dict observation outside PettingZoo's own list of games.
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_accepts_it(table: Table) -> None:
    api_test(table.env(), num_cycles=60)
    seed_test(table.env, num_cycles=60)


def test_observations_fit_their_spaces(table: Table) -> None:
    env = table.started()

    def check() -> None:
        assert env.state_space.contains(env.state())
        for agent in env.possible_agents:
            assert env.observation_space(agent).contains(env.observe(agent))

    for _ in decisions(env):
        check()
    check()


def test_shapes_do_not_depend_on_the_player_count(table: Table) -> None:
    env = table.env()
    other = table.env(players=env.game.player_counts[0])
    assert env.observation_space("player_0") == other.observation_space("player_0")
    assert env.action_space("player_0") == other.action_space("player_0")
    assert env.state_space == other.state_space


def test_state_takes_under_2_kb(table: Table) -> None:
    assert table.env().game.state_type.itemsize < 2048


def test_only_the_mover_has_a_mask(table: Table) -> None:
    env = table.started()
    for _ in decisions(env):
        masks = {agent: env.observe(agent)["action_mask"] for agent in env.agents}
        assert [agent for agent in env.agents if masks[agent].any()] == [env.agent_selection]
        assert all(np.array_equal(env.view(agent).action_mask, masks[agent]) for agent in env.agents)
    assert not any(env.observe(agent)["action_mask"].any() for agent in env.agents)


def test_mask_is_exactly_the_accepted_moves(table: Table) -> None:
    for position in spread(random_positions(table), 30):
        accepted, trial = [], position.copy()
        for action in range(position.game.actions):
            try:
                trial.play(action)
            except IllegalMove:
                continue
            accepted.append(action)
            trial = position.copy()
        assert accepted == position.legal_actions
        assert trial._states.tobytes() == position._states.tobytes()


def test_move_text_names_its_action(table: Table) -> None:
    for position in spread(random_positions(table)[:-1], 20):
        view = position.view(position.player)
        assert [view.action(f" {move.upper()} ") for move in view.legal_moves] == view.legal_actions
        assert [view.move(action) for action in view.legal_actions] == view.legal_moves


@every_reward
def test_rewards_from_last_add_up_to_each_seats_return(table: Table, reward: str) -> None:
    for seed in range(3):
        env, choices = table.started(seed, reward=reward), random.Random(seed)
        returns = dict.fromkeys(env.agents, 0.0)
        for agent in env.agent_iter():
            observed, paid, terminated, truncated, _ = env.last()
            returns[agent] += paid
            assert not truncated
            assert terminated or sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
            assert terminated or reward == "score" or paid == 0
            env.step(None if terminated else choices.choice(np.flatnonzero(observed["action_mask"])))
        result, seats = env.record()["result"], table.players
        shares = np.isin(np.arange(seats), result["winners"]) / len(result["winners"])
        expected = result["scores"] - np.mean(result["scores"])
        assert list(returns.values()) == pytest.approx(
            (shares * seats - 1) / (seats - 1) if reward == "win" else expected
        )


def test_each_move_that_a_seat_can_see_changes_its_tensor(table: Table) -> None:
    for position in spread(random_positions(table)[:-1], 12):
        outcomes = [position]
        for action in position.legal_actions:
            outcomes.append(position.copy())
            outcomes[-1]._play(action, roll=False)
        for seat in {position.player, (position.player + 1) % table.players}:
            views = {outcome.view(seat) for outcome in outcomes}
            assert len({encode(view).tobytes() for view in views}) == len(views)
            assert seat != position.player or len(views) == len(outcomes)


def test_each_deal_that_a_seat_can_tell_apart_changes_its_tensor(table: Table) -> None:
    batch = table.batch(64)
    batch.reset()
    for seat in range(table.players):
        views = batch.views(seats=[seat] * 64)
        assert len({tensor.tobytes() for tensor in encode(views)}) == len(set(views))


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["deepcopy", "pickle"]
)
def test_a_copy_made_mid_game_continues_identically(table: Table, clone: Callable[[Any], Any]) -> None:
    env = table.started(3, reward="score")
    moves = decisions(env)
    for _ in range(len(random_positions(table)) // 4 + 1):
        action = next(moves)
    twin, before = clone(env), everything(env)
    assert {twin.view("player_0")} == {clone(env.view("player_0"))} == {env.view("player_0")}
    twin.step(action)
    assert everything(env) == before
    for action in moves:
        twin.step(action)
    assert everything(twin) == everything(env)
    env.reset()
    twin.reset()
    assert everything(twin) == everything(env)


def test_a_copy_of_a_position_plays_on_by_itself(table: Table) -> None:
    env = table.started()
    position = env.position()
    untouched = position.copy()
    for action in decisions(env):
        position.play(action)
    assert position.record() == env.record()
    assert untouched.record() == table.started().record()


def test_interleaved_envs_replay_their_own_seeds(table: Table) -> None:
    envs = [table.started(seed) for seed in (0, 1)]
    games = [decisions(env, seed) for seed, env in enumerate(envs)]
    while [next(game, None) for game in games] != [None, None]:
        np.random.seed(0)
        random.seed(0)
    assert [env.record() for env in envs] == [random_record(table, 0), random_record(table, 1)]


def test_seeds_fix_a_series_of_deals(table: Table) -> None:
    def series(seed: Any) -> list[Any]:
        env, deals = table.started(seed), []
        for _ in range(24):
            deals.append(env.record())
            env.reset()
        return deals

    assert series(0) == series(np.int64(0))
    if table.has_chance:
        assert series(0)[1:] != series(0)[:-1]
        assert series(0) != series(1) != series(2**64 - 1)
        assert series(None) != series(None)


def test_its_parts_load_and_it_can_be_put_into_words(table: Table) -> None:
    assert all(map(import_module, table.env().game.parts.values()))
    for position in spread(random_positions(table), 3):
        view = position.view(position.player or 0)
        assert all(part(view) in text.prompt(view) for part in (text.rules, text.history, text.situation))


def test_options_outlive_reset(table: Table) -> None:
    env = table.started(reward="score", illegal="forfeit")
    before = env.game.spec()
    env.reset(seed=1, options={"players": 99, "unknown": 1})
    assert env.game.spec() == before
    env.step(-1)
    assert env.record()["events"][-1].keys() == {"forfeit"}

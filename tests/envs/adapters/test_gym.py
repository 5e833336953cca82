import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

from tatemae.envs import IllegalMove, InputError, encode
from tests.envs.adapters.helper import every_default_table, gym, random_game
from tests.envs.helpers import Table, every_table, random_positions, spread


class Script:
    """Plays the given actions in order, whichever seat asks."""

    keeps_nothing = True  # so that this one object plays every seat

    def __init__(self):
        self.actions, self.seats = [], set()

    def choose(self, view):
        self.seats.add(view.seat)
        return self.actions.pop(0) if self.actions else view.legal_actions[0]


def finish(env):
    steps = []
    while not steps or not steps[-1][2]:
        steps.append(env.step(env.action_masks().argmax()))
    return steps


@every_table
def test_gymnasium_and_sb3_accept_it(table):
    from stable_baselines3.common import env_checker

    check_env(gym(table), skip_render_check=table.players > 3)
    env_checker.check_env(gym(table))


@every_default_table
@pytest.mark.parametrize("reward", ["win", "score"])
def test_a_scripted_game_pays_the_learner_its_own_return_in_every_seat(table, reward):
    script, unpaid = Script(), set(range(table.players))
    for seed in range(100):
        actions, returns, end = random_game(table, seed, reward=reward)
        winners = end.winners
        if len(winners) > 1 or winners[0] not in unpaid:
            continue
        for seat in (winners[0], (winners[0] + 1) % table.players):
            env = gym(table, reward=reward, seat=seat, opponents=script, illegal="raise")
            script.actions = actions.copy()
            env.reset(seed=seed)
            total = 0.0
            while script.actions:
                _, paid, done, _, info = env.step(script.actions.pop(0))
                total += paid
            assert done
            assert env.record() == end.record()
            assert total == pytest.approx(returns[seat])
            assert info["win_share"] == (seat in winners)
            assert (total > 0) if seat in winners else (reward == "score" or total < 0)
        unpaid -= set(winners)
        if not unpaid:
            return
    pytest.fail(f"no scripted win for seats {unpaid}")


def test_what_is_earned_before_the_first_turn_comes_with_the_first_step():
    script = Script()
    env = gym(Table("sit_near_you", 3), reward="score", seat=1, opponents=script)
    hands = [["soccer"] * 3 + ["tennis"] * 3 + ["track"], ["track"] * 2 + ["kendo"] * 3 + ["band"] * 2]
    hands.append(["band"] + ["art"] * 3 + ["photo"] * 3)
    crushes = ["art", "band", "photo"]
    deal = {"first": 0, "centre": "basketball", "removed": ["basketball"] * 2, "hands": hands}
    record = {
        "format": 1,
        "game": "sit_near_you",
        "players": 3,
        "events": [{"deal": deal | {"crushes": crushes}}],
    }
    script.actions = ["place seat a1", "guess 1 soccer", "bet 2"]
    env.reset(options={"record": record})
    assert env.step("place seat e5")[1] == 2
    assert env.step("pass")[1] == 0


@every_table
def test_the_seat_is_drawn_and_the_mask_is_its_own(table):
    env, seats = gym(table), set()
    for seed in range(40):
        observation, info = env.reset(seed=seed)
        view = env.position().view(info["seat"])
        assert view.player == info["seat"] == env.seat
        assert np.array_equal(observation, encode(view))
        assert np.flatnonzero(env.action_masks()).tolist() == view.legal_actions
        assert np.array_equal(info["action_mask"], view.action_mask)
        seats.add(info["seat"])
    assert seats == set(range(table.players))


@every_table
def test_a_list_of_opponents_sits_clockwise_from_the_learner(table):
    rivals = [Script() for _ in range(table.players - 1)]
    env = gym(table, opponents=rivals, seat=1)
    env.reset(seed=0)
    finish(env)
    assert [rival.seats for rival in rivals] == [
        {seat % table.players} for seat in range(2, table.players + 1)
    ]


@every_table
def test_no_secret_reaches_an_observation_or_an_info(table):
    for seed, position in enumerate(spread(random_positions(table, 0)[:-1], 6)):
        env = gym(table, seat=position.player)
        other = position.view(position.player).sample(seed)
        seen = [env.reset(seed=0, options={"record": world.record()}) for world in (position, other)]
        assert data_equivalence(*seen, exact=True)


@every_table
def test_a_seed_gives_the_deal_that_it_gives_elsewhere(table):
    env, batch = gym(table), table.batch(2, seed=9)
    env.reset(seed=9)
    batch.reset()
    assert env.record()["events"][0] == table.started(9).record()["events"][0] == batch.record(0)["events"][0]


@every_table
def test_copies_and_seeds_replay(table):
    env, other = gym(table), gym(table)
    env.reset(seed=5)
    other.reset(seed=5)
    twins = [other, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    games = [[finish(each), each.reset(), finish(each)] for each in (env, *twins)]
    assert all(data_equivalence(game, games[0], exact=True) for game in games[1:])
    assert len({env.reset(seed=seed)[0].tobytes() for seed in range(10)}) > 1


@every_table
def test_an_illegal_action_forfeits_unless_asked_to_raise(table):
    env = gym(table, reward="win")
    env.reset(seed=0)
    _, reward, done, _, info = env.step(-1)
    assert (reward, done, info["win_share"]) == (pytest.approx(-1 / (table.players - 1)), True, 0)
    with pytest.raises(IllegalMove, match="over"):
        env.step(0)
    env = gym(table, illegal="raise")
    env.reset(seed=0)
    before = env.record()
    with pytest.raises(IllegalMove):
        env.step(-1)
    assert env.record() == before


def test_a_game_that_ends_before_the_first_turn_is_reported_by_the_first_step():
    table = Table("kuhn_poker", 2)
    positions, returns = random_positions(table), random_game(table, 0)[1]
    env = gym(table, seat=1 - positions[-2].player, opponents=(script := Script()))
    script.actions = [positions[-1].record()["events"][-1]["move"]]
    env.reset(options={"record": positions[-2].record()})
    assert env.step(0)[1:3] == (returns[env.seat], True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": "nobody"}, 'unknown bot "nobody"'),
        ({"opponents": ["random"]}, "a list of 3, not of 1"),
        ({"seat": 4}, "seat must be"),
        ({"deck": "mine.toml"}, "no option 'deck'"),
        ({"illegal": "ignore"}, "unknown illegal"),
    ],
)
def test_a_wrong_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        gym(Table("sit_near_you", 4), **options)


def test_a_step_before_reset_is_refused():
    with pytest.raises(RuntimeError, match="reset"):
        gym(Table("sasanqua", 2)).step(0)


def test_a_vector_env_plays_through_several_games():
    envs = gymnasium.make_vec("tatemae/Sasanqua-v0", 3, players=2, opponents="heuristic", illegal="raise")
    _, info = envs.reset(seed=0)
    finished = 0
    for _ in range(120):
        _, _, done, _, info = envs.step(info["action_mask"].argmax(1))
        finished += done.sum()
    assert finished >= 3


def test_importing_the_environments_loads_nothing_heavy():
    code = """if True:
        import sys, gymnasium, tatemae.envs
        assert not {"torch", "PIL", "pyspiel", "tatemae.agents"} & set(sys.modules)
        gymnasium.make("tatemae/SitNearYou-v0", opponents="heuristic").reset()
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", code], check=True)


@every_table
def test_an_action_in_a_batch_of_one_is_played_and_a_wrong_type_never_forfeits(table):
    env, twin = gym(table), gym(table)
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    before = env.record()
    for wrong in (None, float(action), np.array([action], float), [action], np.array([action, action]), True):
        with pytest.raises(IllegalMove, match="an action is a whole number"):
            env.step(wrong)
    assert env.record() == before
    twin.reset(seed=0)
    assert data_equivalence(env.step(np.array([action])), twin.step(action), exact=True)


@pytest.mark.parametrize("opponents", ["random", ["heuristic", "random", "heuristic"]])
@pytest.mark.parametrize("seat", [0, 2])
def test_rivals_that_choose_a_round_together_play_as_they_would_in_turn(opponents, seat):
    records = []
    for together in (True, False):
        env = gymnasium.make("tatemae/Sasanqua-v0", opponents=opponents, seat=seat).unwrapped
        assert env._opponents.together
        if not together:
            env._opponents.together.clear()
        env.reset(seed=5)
        finish(env)
        records.append(env.record())
    assert records[0] == records[1]

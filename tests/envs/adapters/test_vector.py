"""The native vector environment, and what PettingZoo's users ask of the others."""

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test, parallel_api_test

from tatemae.envs import IllegalMove, InputError, encode, make_env, replay
from tests.envs.helpers import random_actions

GAMES = pytest.mark.parametrize("name", ["SitNearYou", "Sasanqua", "LeducPoker"])


def vector(name, size, **options):
    return gymnasium.make_vec(f"tatemae/{name}Vector-v0", size, **options)


@GAMES
@pytest.mark.parametrize("size", [1, 5])
def test_episodes_are_whole_games_with_the_learners_own_return(name, size):
    envs = RecordEpisodeStatistics(vector(name, size, reward="score", illegal="raise"))
    (observations, info), generator = envs.reset(seed=0), np.random.default_rng(0)
    ended, games, seats = np.zeros(size, bool), 0, set()
    while games < 12:
        assert observations in envs.observation_space and info["action_mask"].any(1).all()
        observations, rewards, terminated, truncated, info = envs.step(
            random_actions(info["action_mask"], generator)
        )
        assert not (truncated.any() or rewards[ended].any() or terminated[ended].any())
        for slot, seat in enumerate(info["seat"]):
            view = (
                replay(envs.unwrapped._batch.record(slot)).view(seat)
                if terminated[slot] or ended[slot]
                else None
            )
            assert view is None or np.array_equal(encode(view), observations[slot])
            if terminated[slot]:
                assert info["scores"][slot].tolist() == list(view.scores)
                assert info["episode"]["r"][slot] == pytest.approx(
                    view.scores[seat] - np.mean(view.scores), abs=1e-4
                )
                assert info["win_share"][slot] == (seat in view.winners) / len(view.winners)
                games, seats = games + 1, seats | {seat}
        ended = terminated
    assert len(seats) > 1


def test_a_seed_gives_the_single_envs_first_deal_and_repeats():
    envs, single = vector("SitNearYou", 3, seat=0, opponents="heuristic"), make_env("sit_near_you")
    first, again, next_ = (envs.reset(seed=seed)[0] for seed in (7, 7, None))
    assert np.array_equal(first, again) and not np.array_equal(first, next_)
    envs.reset(seed=7)
    single.reset(seed=7)
    assert envs._batch.record(0)["events"][0] == single.record()["events"][0]


def test_a_list_of_opponents_sits_clockwise_from_the_learner():
    class Always:
        def __init__(self, move):
            self.move = move

        def choose(self, view):
            return self.move

    envs = vector("KuhnPoker", 2, players=3, seat=2, opponents=[Always("pass"), Always("bet")])
    envs.reset(seed=0)
    assert envs._batch.position(1).view(2).moves == ("pass", "bet")


def test_mistakes():
    envs = vector("LeducPoker", 2, seat=0, illegal="raise")
    with pytest.raises(RuntimeError, match="call reset"):
        envs.step([1, 1])
    envs.reset(seed=0)
    with pytest.raises(IllegalMove, match=r"game 1: .*no raise to answer"):
        envs.step([1, 0])
    with pytest.raises(InputError, match="takes no options"):
        envs.reset(options={"record": {}})
    forgiving = vector("LeducPoker", 2, seat=0, reward="win")
    forgiving.reset()
    assert forgiving.step([0, 0])[1].tolist() == [-1, -1]


def test_the_usual_id_still_takes_wrappers_and_can_name_its_module():
    wrappers = [gymnasium.wrappers.RecordEpisodeStatistics]
    assert len(gymnasium.make_vec("tatemae.envs:tatemae/LeducPoker-v0", 2, wrappers=wrappers).envs) == 2


def play_out(env):
    """How many moves were made, and each agent's last `truncated`."""
    moves, truncations = 0, {}
    for agent in env.agent_iter():
        observed, _, terminated, truncations[agent], _ = env.last()
        moves += not (dead := terminated or truncations[agent])
        env.step(None if dead else observed["action_mask"].argmax())
    return moves, list(truncations.values())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_max_cycles_truncates_both_forms():
    env = pettingzoo.make("aec", "tatemae/sit_near_you-v0", players=3, max_cycles=2)
    for _ in range(2):
        env.reset(seed=0)
        assert play_out(env) == (6, [True] * 3)
    api_test(env, num_cycles=5)
    rounds = pettingzoo.make("parallel", "tatemae/sasanqua-v0", players=2, max_cycles=2)
    observed, _ = rounds.reset(seed=0)
    for last in (False, True):
        actions = {agent: seen["action_mask"].argmax() for agent, seen in observed.items()}
        observed, _, terminated, truncated, _ = rounds.step(actions)
        assert (any(terminated.values()), all(truncated.values()), not rounds.agents) == (False, last, last)
    with pytest.raises(IllegalMove, match="the game is over"):
        rounds.step(actions)
    parallel_api_test(rounds, num_cycles=5)
    with pytest.raises(InputError, match="max_cycles must be a whole number from 1"):
        make_env("sasanqua", max_cycles=0)


def test_a_truncation_that_a_wrapper_sets_ends_the_game_for_everyone():
    env = make_env("sit_near_you", players=3)
    env.reset(seed=0)
    env.truncations[env.agent_selection] = True
    assert play_out(env) == (0, [True] * 3)


def test_masks_can_be_in_the_infos_too():
    env = make_env("leduc_poker", mask_in_info=True)
    env.reset(seed=0)
    env.step("raise")
    assert [info["action_mask"].tolist() for info in env.infos.values()] == [[0, 0, 0], [1, 1, 1]]
    observed, infos = pettingzoo.make("parallel", "tatemae/sasanqua-v0", mask_in_info=True).reset(seed=0)
    assert all(
        np.array_equal(infos[agent]["action_mask"], seen["action_mask"]) for agent, seen in observed.items()
    )

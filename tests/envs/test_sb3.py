import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecMonitor

from tatemae import agents
from tatemae.envs import IllegalMove, InputError, encode, replay
from tatemae.envs.sb3 import SeatVecEnv
from tests.envs.helpers import Table, cut, every_reward, every_table, random_actions, random_record


class Spy(agents.Bot):
    """Plays at random, and keeps the views that it was given."""

    keeps_nothing = True  # so that this one object plays all its seats

    def __init__(self, game):
        self.bot, self.seen = agents.load("random", game), []

    def choose_batch(self, views, keys):
        self.seen.append(views)
        return self.bot.choose_batch(views, keys)


class Folder(agents.Bot):
    def choose_batch(self, views, keys):
        return np.zeros(len(views), np.int64)


def make(game="sasanqua", size=8, **options):
    return SeatVecEnv(game, size, **{"opponents": agents.load("random", game), "seed": 0, **options})


def play(env, steps, seed=0):
    generator = np.random.default_rng(seed)
    return [env.step(random_actions(env.action_masks(), generator)) for _ in range(steps)]


def keep_finished(env):
    """A list that receives each game of the first slot as it ends."""
    finished, deal = [], env._games.deal

    def noting(slots):
        if 0 in slots:
            finished.append(env._batch.position(0))
        return deal(slots)

    env._games.deal = noting
    return finished


@every_table
@every_reward
def test_a_slot_follows_one_seat_and_is_paid_that_seats_whole_return(table, reward):
    env = make(table.game, 3, players=table.players, reward=reward, shaping=0.25, **table.options)
    observation = env.reset()
    finished, generator = keep_finished(env), np.random.default_rng(0)
    for game in range(2):
        seat, total, length, done = env.seats[0], 0.0, 0, False
        while not done:
            view = env._batch.position(0).view(seat)
            assert env.seats[0] == view.player == seat
            assert (observation[0] == encode(view)).all()
            assert (env.action_masks()[0] == view.action_mask).all()
            observation, rewards, dones, infos = env.step(random_actions(env.action_masks(), generator))
            total, length, done = total + rewards[0], length + 1, dones[0]
        end, info = finished[game], infos[0]
        lead = end.scores[seat] - np.mean(end.scores)
        share = (seat in end.winners) / len(end.winners)
        own = lead if reward == "score" else (share * table.players - 1) / (table.players - 1)
        assert total == pytest.approx(own + 0.25 * lead, abs=1e-3)
        assert info["episode"] == {"r": pytest.approx(own, abs=1e-3), "l": length}
        assert (info["seat"], info["win_share"], info["TimeLimit.truncated"]) == (seat, share, False)
        assert (info["terminal_observation"] == encode(end.view(seat))).all()


@pytest.mark.parametrize("players", [2, 3])
def test_a_scripted_win_pays_the_learner_in_every_seat(players):
    env = make("kuhn_poker", 32, players=players, opponents=Folder())
    env.reset()
    _, rewards, dones, infos = env.step(np.ones(32, np.int64))
    assert dones.all() and (rewards == 1).all()
    assert {info["seat"] for info in infos} == set(range(players))


def test_returned_arrays_are_never_overwritten():
    env = make()
    kept = [env.reset(), env.action_masks(), env.seats, *play(env, 1)[0][:3]]
    copies = [array.copy() for array in kept]
    play(env, 60)
    assert all((array == copy).all() for array, copy in zip(kept, copies, strict=True))


@given(st.integers(0, 2**64 - 2))
def test_a_seed_replays_and_another_differs(seed):
    def history(env):
        return [env.reset().tolist()] + [step[0].tolist() for step in play(env, 3)]

    env = make(seed=seed)
    first = history(env)
    assert history(env) != first
    env.seed(seed)
    assert history(env) == first == history(make(seed=seed)) != history(make(seed=seed + 1))


def test_each_rival_is_one_bot_of_the_pool_for_a_whole_game():
    seats_of_first = set()
    for seed in range(6):
        spies = [Spy("sasanqua"), Spy("sasanqua")]
        env = make(size=1, opponents=spies, seed=seed)
        env.reset()
        assert not any(step[2].any() for step in play(env, 4))
        first, second = ({int(views.seat[0]) for views in spy.seen} for spy in spies)
        assert not first & second and first | second == {0, 1, 2, 3} - {env.seats[0]}
        seats_of_first.add(len(first))
    assert len(seats_of_first) > 1


def test_new_opponents_take_over_at_once():
    old, new = Spy("sasanqua"), Spy("sasanqua")
    env = make(opponents=old)
    env.reset()
    old.seen.clear()
    env.set_attr("opponents", new)
    play(env, 1)
    assert new.seen and not old.seen


def test_each_slot_has_its_own_attributes():
    env = make()
    env.reset()
    assert env.get_attr("seats") == env.seats.tolist()
    assert env.get_attr("seats", 3) == [env.seats[3]]
    assert (env.get_attr("action_masks", 3)[0]() == env.action_masks()[3]).all()


def test_options_continue_a_record_at_the_next_reset_only():
    record = cut(random_record(Table("sit_near_you", 4)), 40)
    assert len(set(replay(record).scores)) > 1

    def continued(env):
        return [env._batch.record(slot)["events"][:40] == record["events"] for slot in range(3)]

    env = make("sit_near_you", 3, shaping=1.0)
    env.set_options([{}, {"record": record}, {}])
    env.reset()
    assert continued(env) == [False, True, False]
    lead = np.subtract(replay(record).scores, np.mean(replay(record).scores))
    assert env._paid[1] == lead[env.seats[1]]
    env.set_options({"record": record})
    env.reset()
    assert continued(env) == [True] * 3
    env.reset()
    assert continued(env) == [False] * 3
    for options, cause in ({"recrod": record}, "unknown option"), ([{}], "a list of 3"):
        with pytest.raises(InputError, match=cause):
            env.set_options(options)


def test_an_illegal_action_is_refused_and_changes_nothing():
    env, twin = make("sit_near_you"), make("sit_near_you")
    env.reset(), twin.reset()
    actions = env.action_masks().argmax(1)
    with pytest.raises(IllegalMove, match=r"game 3: .*MaskablePPO"):
        env.step(np.where(np.arange(8) == 3, -1, actions))
    assert (env.step(actions)[0] == twin.step(actions)[0]).all()


def test_an_illegal_action_can_forfeit():
    env = make(illegal="forfeit")
    env.reset()
    _, rewards, dones, _ = env.step(env.action_masks().argmin(1))
    assert dones.all() and rewards == pytest.approx(-1 / 3)


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
@pytest.mark.filterwarnings("error")
def test_an_untrained_policy_makes_no_illegal_move_in_training_or_evaluation(game):
    env = make(game)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)
    returns, _ = evaluate_policy(model, env, 8, deterministic=False, return_episode_rewards=True)
    assert len(returns) == 8 and all(-0.34 < value <= 1 for value in returns)


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_masks_pass_through_sb3s_wrappers():
    env = VecMonitor(make())
    env.reset()
    assert env.has_attr("action_masks") and not env.has_attr("nothing")
    assert (env.env_method("action_masks", indices=[2])[0] == env.unwrapped.action_masks()[2]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"opponents": "heuristics"}, "unknown bot"),
        ({"opponents": []}, "one or more bots"),
        ({"shaping": float("nan")}, "finite number"),
        ({"size": 0}, "size must be"),
        ({"seed": -1}, "seed must be"),
        ({"players": 9}, "number of players"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        make(**options)


def test_it_must_be_reset_first():
    for use in (lambda env: env.action_masks(), lambda env: env.step(np.zeros(8, np.int64))):
        with pytest.raises(RuntimeError, match="reset"):
            use(make())


def test_the_package_does_not_load_it():
    check = "import sys, tatemae.envs, tatemae.agents.search; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)

import json
import pickle
import random
import sys
import zipfile
from contextlib import suppress

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from tatemae import agents
from tatemae.agents.games.sit_near_you.sb3 import Policy
from tatemae.agents.sb3 import Sb3Bot, load_sb3
from tatemae.envs import InputError, encode, make_batch, replay
from tatemae.envs.builtin.sasanqua.deck import default_deck
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES
from tatemae.envs.sb3 import SeatVecEnv
from tatemae.eval import match
from tests.agents.pickles import Marking, with_marking_pickle
from tests.envs.decks import SMALLEST
from tests.envs.helpers import DATA, Table, cut, random_record


def untrained(game, policy="MlpPolicy", **options):
    env = SeatVecEnv(game, 2, opponents=agents.load("random", game), **options)
    return MaskablePPO(policy, env, n_steps=32, seed=0, policy_kwargs={"net_arch": [16]})


def saved(model, folder):
    model.save(folder / "model.zip")
    return folder / "model.zip"


def first_views(game, size=64, **options):
    batch = make_batch(game, size, seed=0, **options)
    batch.reset()
    return batch.views()


@pytest.mark.parametrize(("game", "policy"), [("sasanqua", "MlpPolicy"), ("sit_near_you", Policy)])
def test_the_bot_has_the_models_own_probabilities(game, policy, tmp_path):
    model, views = untrained(game, policy), first_views(game)
    bot = pickle.loads(pickle.dumps(load_sb3(saved(model, tmp_path), game)))
    own = model.policy.get_distribution(torch.from_numpy(encode(views)), views.action_mask)
    np.testing.assert_allclose(bot.policy(views), own.distribution.probs.detach(), atol=1e-6)
    assert not bot.policy(views)[views.action_mask == 0].any()


@pytest.mark.parametrize("algorithm", [MaskablePPO, PPO, A2C, DQN])
def test_a_model_from_the_gymnasium_env_plays_legally_at_any_table(algorithm, tmp_path):
    small = {"buffer_size": 8} if algorithm is DQN else {}
    path = saved(algorithm("MlpPolicy", gymnasium.make("tatemae/Sasanqua-v0"), seed=0, **small), tmp_path)
    bot, batch = load_sb3(path, "sasanqua"), make_batch("sasanqua", 16, players=3, seed=0)
    batch.reset()
    for turn in range(100):
        batch.step(bot.choose_batch(batch.views(), np.arange(16) + 16 * turn))
    assert batch.win_shares.any()
    with pytest.raises(InputError, match="is a model for sasanqua_v0, not sit_near_you_v0"):
        load_sb3(path, "sit_near_you")


def test_a_zip_is_a_bots_name(tmp_path):
    path = saved(untrained("kuhn_poker"), tmp_path)
    assert match("kuhn_poker", str(path), "random", games=8).games == 8


def test_randomness_comes_from_the_keys_alone(tmp_path):
    path, views, keys = saved(untrained("sasanqua"), tmp_path), first_views("sasanqua"), np.arange(64)

    def generators():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = generators()
    bot = load_sb3(path, "sasanqua")
    actions = bot.choose_batch(views, keys)
    assert (actions == bot.choose_batch(views, keys)).all()
    assert (actions != bot.choose_batch(views, keys + 64)).any()
    assert generators() == before


def test_another_version_is_refused(tmp_path):
    model = untrained("sasanqua")
    model.observation_space.tatemae["version"] = 7
    with pytest.raises(InputError, match="sasanqua_v7, not sasanqua_v0"):
        load_sb3(saved(model, tmp_path), "sasanqua")


def test_a_deck_of_another_shape_is_refused_and_one_of_the_same_shape_warns(tmp_path):
    bot = load_sb3(saved(untrained("sasanqua"), tmp_path), "sasanqua")
    with pytest.raises(InputError, match=r"model\.zip has \d+ inputs and 19 actions.*another game or deck"):
        bot.policy(first_views("sasanqua", deck=SMALLEST))
    deck = default_deck().model_dump(mode="json")
    deck["cards"][0]["points"] = 3
    with pytest.warns(UserWarning, match="trained on another deck"):
        bot.policy(first_views("sasanqua", deck=deck))


def test_a_model_of_some_other_task_is_refused(tmp_path):
    with pytest.raises(InputError, match="4 inputs and 2 actions"):
        load_sb3(saved(PPO("MlpPolicy", "CartPole-v1"), tmp_path), "sasanqua").policy(first_views("sasanqua"))
    with pytest.raises(InputError, match="flat tensor and discrete actions"):
        load_sb3(saved(PPO("MlpPolicy", "Pendulum-v1"), tmp_path), "sasanqua")
    with pytest.raises(InputError, match="RecurrentActorCriticPolicy cannot play"):
        load_sb3(saved(RecurrentPPO("MlpLstmPolicy", "CartPole-v1"), tmp_path), "sasanqua")


@pytest.mark.parametrize("game", ["kuhn_poker", "sasanqua", "sit_near_you"])
@pytest.mark.parametrize(("algorithm", "small"), [(A2C, {}), (DQN, {"buffer_size": 32})])
def test_a_model_from_vecnormalize_plays_with_its_statistics_or_not_at_all(game, algorithm, small, tmp_path):
    def trained(**options):
        env = VecNormalize(
            SeatVecEnv(game, 2, opponents=agents.load("random", game), illegal="forfeit"), **options
        )
        model = algorithm("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [4]}, **small).learn(10)
        return env, model, saved(model, tmp_path)

    load_sb3(trained(norm_obs=False)[2], game)
    env, model, path = trained()
    with pytest.raises(InputError, match=r"under VecNormalize.*model\.vecnormalize\.pkl"):
        load_sb3(path, game)
    env.save(tmp_path / "model.vecnormalize.pkl")
    views = first_views(game)
    expected = Sb3Bot(model.policy, "", env.normalize_obs).policy(views)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(load_sb3(path, game))).policy(views), expected, atol=1e-6
    )


def test_other_wrappers_that_change_the_tensor_are_named(tmp_path):
    stacked = VecFrameStack(untrained("kuhn_poker").get_env(), 4)
    with pytest.raises(InputError, match="4 tensors at once, as under VecFrameStack"):
        load_sb3(saved(PPO("MlpPolicy", stacked), tmp_path), "kuhn_poker").policy(first_views("kuhn_poker"))
    scaled = gymnasium.wrappers.NormalizeObservation(gymnasium.make("tatemae/Sasanqua-v0"))
    rescaled = gymnasium.wrappers.RescaleObservation(gymnasium.make("tatemae/Sasanqua-v0"), 2.0, 5.0)
    for env in (scaled, rescaled):
        with pytest.raises(InputError, match="changes the tensor, such as NormalizeObservation"):
            load_sb3(saved(PPO("MlpPolicy", env), tmp_path), "sasanqua")


def test_a_model_from_normalizeobservation_plays_with_the_statistics_that_the_error_asks_for(tmp_path):
    env = gymnasium.wrappers.NormalizeObservation(gymnasium.make("tatemae/KuhnPoker-v0"), epsilon=0.1)
    model = A2C("MlpPolicy", env, seed=0, policy_kwargs={"net_arch": [4]}).learn(20)
    with pytest.raises(InputError, match="save them with") as refusal:
        load_sb3(path := saved(model, tmp_path), "kuhn_poker")
    exec(str(refusal.value).partition("save them with ")[2], {"env": env, "pickle": pickle})
    env.update_running_mean, views = False, first_views("kuhn_poker")
    expected = Sb3Bot(model.policy, "", env.observation).policy(views)
    np.testing.assert_allclose(load_sb3(path, "kuhn_poker").policy(views), expected, atol=1e-6)
    assert not np.allclose(Sb3Bot(model.policy, "").policy(views), expected, atol=1e-4)


def test_no_pickle_in_a_model_or_its_statistics_is_run(tmp_path):
    env = VecNormalize(SeatVecEnv("kuhn_poker", 2, opponents=agents.load("random", "kuhn_poker")))
    whole = saved(A2C("MlpPolicy", env, policy_kwargs={"activation_fn": torch.nn.ReLU}).learn(5), tmp_path)
    marker, path = tmp_path / "ran", tmp_path / "marked.zip"
    path.with_suffix(".vecnormalize.pkl").write_bytes(pickle.dumps(Marking(marker)))
    with zipfile.ZipFile(whole) as archive:
        pickled = [key for key, value in json.loads(archive.read("data")).items() if isinstance(value, dict)]
    for part in (*pickled, "policy.pth"):
        with_marking_pickle(whole, path, part, marker)
        with suppress(InputError):
            load_sb3(path, "kuhn_poker")
        assert not marker.exists(), part


class Doubling(FlattenExtractor):
    def forward(self, observations):
        return 2 * observations


@pytest.mark.parametrize("module", [__name__, "__main__"])
def test_a_users_class_is_taken_from_the_code_that_they_have_imported(tmp_path, monkeypatch, module):
    env, views = untrained("kuhn_poker").get_env(), first_views("kuhn_poker")
    model = PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": Doubling})
    with monkeypatch.context() as patch:
        patch.setattr(Doubling, "__module__", module)
        path = saved(model, tmp_path)
    assert (load_sb3(path, "kuhn_poker").policy(views) == Sb3Bot(model.policy, "").policy(views)).all()
    monkeypatch.setattr("tatemae.agents.sb3_files._subclasses", lambda base: [type(model.policy)])
    monkeypatch.delitem(sys.modules, __name__)
    with pytest.raises(InputError, match=r"needs the class Doubling.*model\.zip@"):
        load_sb3(path, "kuhn_poker")


def test_a_function_among_the_settings_is_refused_with_the_way_out(tmp_path):
    model = PPO(
        "MlpPolicy",
        untrained("kuhn_poker").get_env(),
        policy_kwargs={"activation_fn": lambda: torch.nn.ELU(2)},
    )
    with pytest.raises(InputError, match=r"hold a function.*save_policy"):
        load_sb3(saved(model, tmp_path), "kuhn_poker")


@pytest.mark.parametrize("sample", ["sb3_run", "sb3_run-2"])
def test_sb3_itself_loads_a_stored_run(sample):
    model, views = MaskablePPO.load(DATA / sample / "model.zip"), first_views("sit_near_you")
    assert type(model.policy) is Policy
    assert (
        load_sb3(DATA / sample, "sit_near_you").policy(views) == Sb3Bot(model.policy, "").policy(views)
    ).all()


def test_a_model_goes_to_the_device_that_is_asked_for(tmp_path, monkeypatch):
    path = saved(untrained("kuhn_poker"), tmp_path)
    with pytest.raises(InputError, match="unknown device 'banana'"):
        agents.load(path, "kuhn_poker", device="banana")
    monkeypatch.setattr("tatemae.agents.sb3.pick_device", lambda name: torch.device("meta"))
    assert agents.load(path, "kuhn_poker", device="auto")._network.device.type == "meta"


def test_damaged_files_are_refused_by_name(tmp_path):
    model = untrained("kuhn_poker")
    whole = saved(model, tmp_path).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[: len(whole) // 2])
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        archive.writestr("cat.txt", "")
    next(model.policy.parameters()).data[0] = torch.nan
    saved(model, tmp_path)
    causes = {"cut": "not a zip", "photos": "no policy", "model": "not finite", "absent": "No such file"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=rf"{name}\.zip.*{cause}"):
            load_sb3(tmp_path / f"{name}.zip", "kuhn_poker")


@pytest.mark.parametrize(("text", "cause"), [('{"format": 2}', "format 1, not 2"), ("{", "Expecting")])
def test_a_run_file_that_cannot_be_read_is_refused(tmp_path, text, cause):
    (tmp_path / "sb3.json").write_text(text)
    with pytest.raises(InputError, match=rf"sb3\.json: .*{cause}"):
        load_sb3(tmp_path, "sasanqua")


def test_the_sit_near_you_policy_treats_all_clubs_alike():
    bot = Sb3Bot(untrained("sit_near_you", Policy).policy, "")
    renamed = dict(zip(CLUB_NAMES, np.roll(CLUB_NAMES, 3).tolist(), strict=True))

    def rename(value):
        if isinstance(value, dict):
            return {key: rename(part) for key, part in value.items()}
        if isinstance(value, str):
            return " ".join(renamed.get(word, word) for word in value.split())
        return [rename(part) for part in value] if isinstance(value, list) else value

    def policy(record):
        position = replay(record)
        view = position.view(position.player)
        return dict(zip(view.legal_moves, bot.policy(view._views)[0, view.legal_actions], strict=True))

    for events in range(1, 30):
        record = cut(random_record(Table("sit_near_you", 4)), events)
        assert policy(rename(record)) == pytest.approx(
            {rename(k): p for k, p in policy(record).items()}, 1e-4
        )

import json
import shutil

import pytest
import torch
from sb3_contrib import MaskablePPO

from tatemae import train as training
from tatemae.agents.sb3 import load_sb3
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.eval import match
from tatemae.train import sb3
from tatemae.train.sb3 import load_preset
from tests.agents.pickles import with_marking_pickle
from tests.envs.decks import SMALLEST
from tests.envs.helpers import DATA

TINY = "games = 8\nrollout = 4\nminibatch = 32\nlayers = [4]\npool = 2\nsnapshot_every = 1\n"


def train(folder, game="kuhn_poker", *, preset=TINY, steps=64, minutes=None, seed=0, watch=None, **options):
    """Train in `folder / "run"`, and return the reports."""
    out, config, reports = folder / "run", folder / "mine.toml", []
    out.mkdir(parents=True, exist_ok=True)
    config.write_bytes(preset.encode())
    budget = {"steps": steps, "minutes": minutes}
    training.train(
        game, out, algo="sb3", seed=seed, config=config, report=watch or reports.append, **budget, **options
    )
    return reports


def weights(folder, game="kuhn_poker"):
    return torch.nn.utils.parameters_to_vector(load_sb3(folder / "run", game)._network.parameters()).tolist()


def contents(folder):
    files = (path for path in (folder / "run").rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder / "run").as_posix(): path.read_bytes() for path in files}


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua", "kuhn_poker"])
def test_a_run_reports_its_progress_and_plays_as_a_bot(game, tmp_path):
    reports = train(tmp_path, game, players=3)
    assert [(report["steps"], report["fraction"]) for report in reports] == [(32, 0.5), (64, 1.0)]
    assert 0 < reports[0]["seconds"] < reports[1]["seconds"]
    *kept, model, description = sorted(contents(tmp_path))
    assert (model, description) == ("model.zip", "sb3.json")
    assert kept and all(name.startswith("checkpoints/") for name in kept)
    assert match(game, str(tmp_path / "run"), "random", games=3, players=3).games == 3


def test_self_play_learns_that_folding_never_wins_a_pot(tmp_path):
    train(
        tmp_path,
        preset="games = 128\nrollout = 2\nminibatch = 128\nlearning_rate = 0.01",
        steps=5120,
        players=3,
    )
    result = match("kuhn_poker", load_sb3(tmp_path / "run", "kuhn_poker"), "random", games=900, players=3)
    assert min(seat.win_share for seat in result.seats) > 0.42


def test_rivals_are_the_learner_and_its_frozen_past_selves(tmp_path, monkeypatch):
    update, pools, rivals = sb3._update, [], []

    def watched(run, env, *rest):
        update(run, env, *rest)
        present, past = (bot._network for bot in env.opponents)
        assert present is run.model.policy
        pools.append([next(policy.parameters()).sum().item() for policy in run.pool])
        rivals.append(next(past.parameters()).sum().item())

    monkeypatch.setattr(sb3, "_update", watched)
    train(tmp_path, steps=96)
    train(tmp_path, steps=192)
    assert [len(set(pool)) for pool in pools] == [1, 2, 2, 2, 2, 2]
    assert all(pools[n][0] in pools[n - 1] and rivals[n] in pools[n] for n in range(1, 6))


def test_the_seed_decides_the_weights(tmp_path):
    for name, seed in (("a", 2**64 - 1), ("b", 2**64 - 1), ("c", 1)):
        train(tmp_path / name, seed=seed)
    assert weights(tmp_path / "a") == weights(tmp_path / "b") != weights(tmp_path / "c")


def test_the_device_is_checked_and_used_by_new_and_resumed_runs(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="unknown device 'banana'"):
        train(tmp_path, device="banana")
    assert contents(tmp_path) == {}
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(
        "stable_baselines3.common.base_class.get_device",
        lambda device: asked.append(str(device)) or torch.device("cpu"),
    )
    monkeypatch.setattr("stable_baselines3.common.save_util.get_device", lambda device: torch.device("cpu"))
    monkeypatch.setattr(
        sb3,
        "_train",
        lambda run, env, preset, path, *_: run.pool.add(None, run.model.policy) or run.save(path),
    )
    for _ in "new", "resumed":
        train(tmp_path, device="cuda")
    assert asked == ["cuda", "cuda"]


def test_an_interrupted_run_resumes_toward_the_same_total(tmp_path):
    def interrupt(report):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, "sasanqua", steps=96, watch=interrupt, deck=SMALLEST)
    assert [report["steps"] for report in train(tmp_path, "sasanqua", steps=96, deck=SMALLEST)] == [64, 96]
    before = contents(tmp_path)
    with pytest.warns(match="stored run"):
        assert train(tmp_path, "sasanqua", steps=96, deck=SMALLEST) == []
    assert contents(tmp_path) == before


def test_minutes_count_the_time_already_spent(tmp_path):
    spent = train(tmp_path)[-1]["seconds"]
    with pytest.warns(match="stored run"):
        assert train(tmp_path, steps=None, minutes=spent / 61) == []
    last = train(tmp_path, steps=None, minutes=spent / 59)[-1]
    assert last["fraction"] == 1 and last["steps"] > 64 and last["seconds"] > spent


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"game": "sasanqua"}, 'name = "kuhn_poker" and not "sasanqua"'),
        ({"players": 3}, "players = 2 and not 3"),
        ({"seed": 5}, "seed = 0 and not 5"),
        ({"preset": TINY + "entropy = 0.5"}, r"entropy = [\d.]+ and not 0.5"),
    ],
)
def test_another_runs_folder_is_refused_and_left_alone(tmp_path, change, cause):
    train(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=cause):
        train(tmp_path, steps=128, **change)
    assert contents(tmp_path) == before


def test_a_model_that_cannot_be_resumed_is_not_overwritten(tmp_path):
    train(tmp_path)
    (tmp_path / "run" / "model.zip").write_text("mine")
    with pytest.raises(InputError, match="not a model that can be resumed"):
        train(tmp_path)
    (tmp_path / "run" / "sb3.json").unlink()
    shutil.rmtree(tmp_path / "run" / "checkpoints")
    with pytest.raises(InputError, match=r"model\.zip from something else"):
        train(tmp_path)
    assert contents(tmp_path) == {"model.zip": b"mine"}


def test_a_diverged_run_stops_and_keeps_its_last_save(tmp_path, monkeypatch):
    train(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("tatemae.envs.sb3.SeatVecEnv._owed", lambda env: env.seats * float("nan"))
    with pytest.raises(InputError, match="diverged"):
        train(tmp_path, steps=128)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("preset", "cause"),
    [
        ("epoch = 2", "epoch: unknown key"),
        ("format = 2", "format: should be 1"),
        ("learning_rate = nan", "learning_rate"),
        ("minibatch = 1000", "divide games times rollout"),
        ("games = 1000000", "the limit is"),
        ("games = ", "Invalid value"),
    ],
)
def test_a_bad_preset_is_refused_before_anything_is_written(tmp_path, preset, cause):
    with pytest.raises(InputError, match=rf"mine\.toml: .*{cause}"):
        train(tmp_path, preset=preset)
    assert contents(tmp_path) == {}


def test_a_preset_reads_as_people_save_it_and_overrides_the_games_own(tmp_path):
    (tmp_path / "mine.toml").write_bytes("\ufeff\r\n  Epochs = 7 \r\nENTROPY = 1\r\n".encode())
    game = make_game("sit_near_you")
    expected = load_preset(game, None).model_dump() | {"epochs": 7, "entropy": 1.0}
    assert load_preset(game, tmp_path / "mine.toml").model_dump() == expected


def test_resuming_keeps_the_weights_and_the_optimiser_and_runs_no_pickle(tmp_path, monkeypatch):
    train(tmp_path)
    path, runs = tmp_path / "run" / "model.zip", []
    before = MaskablePPO.load(path).get_parameters()
    with_marking_pickle(path, path, "lr_schedule", tmp_path / "ran")
    monkeypatch.setattr(sb3, "_train", lambda run, *_: runs.append(run))
    train(tmp_path, steps=96)
    assert not (tmp_path / "ran").exists()
    after = runs[0].model.get_parameters()
    torch.testing.assert_close(after["policy"], before["policy"])
    torch.testing.assert_close(after["policy.optimizer"]["state"], before["policy.optimizer"]["state"])


@pytest.mark.parametrize("sample", ["sb3_run", "sb3_run-2"])
def test_the_stored_run_plays_and_resumes(tmp_path, sample):
    shutil.copytree(DATA / sample, tmp_path / "run")
    assert match("sit_near_you", load_sb3(tmp_path / "run", "sit_near_you"), "random", games=4).games == 4
    stored = json.loads((tmp_path / "run" / "sb3.json").read_text())["preset"]
    preset = "\n".join(f"{key} = {value}" for key, value in stored.items())
    assert [report["steps"] for report in train(tmp_path, "sit_near_you", preset=preset, steps=96)] == [96]


def test_with_no_preset_a_run_goes_on_under_the_settings_that_it_began_with(tmp_path):
    train(tmp_path)
    reports = []
    training.train("kuhn_poker", tmp_path / "run", algo="sb3", steps=128, report=reports.append)
    assert [report["steps"] for report in reports] == [96, 128]

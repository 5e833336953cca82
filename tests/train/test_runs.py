"""Runs survive stops, kills, rivals for their folder and divergence."""

import json
import shutil
import subprocess
import sys

import pytest
from filelock import FileLock
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tatemae import agents
from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.envs import InputError
from tatemae.eval import match
from tatemae.train import loop, train
from tatemae.train import run as run_module
from tests.envs.helpers import DATA
from tests.train.helper import LEAGUE, preset, weights

KILLED = """
import os, sys
from tatemae.train import loop, train
loop.SAVE_SECONDS = 0
def report(state):
    if state["fraction"] > 0.5:
        os._exit(9)  # with no tidying up
train("sasanqua", sys.argv[1], config=sys.argv[2], steps=3000, seed=3, report=report)
"""


def progress(folder):
    return json.loads((folder / "run.json").read_text())["progress"]


@pytest.fixture
def league(tmp_path):
    (tmp_path / "league.toml").write_text(LEAGUE)
    return tmp_path / "league.toml"


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, league):
    done = subprocess.run([sys.executable, "-c", KILLED, tmp_path / "killed", league])
    assert done.returncode == 9 and 1500 < progress(tmp_path / "killed")["steps"] < 3000
    killed, whole = (
        weights(train("sasanqua", tmp_path / name, config=league, steps=3000, seed=3) / "trainer.safetensors")
        for name in ("killed", "whole")
    )
    assert killed == whole
    assert {"snapshots1", "exploiters0", "adam0"} <= {name.partition("/")[0] for name in whole}


def test_a_run_resumes_though_it_stores_a_setting_that_the_trainer_lacks(tmp_path):
    state = train("kuhn_poker", tmp_path, config=preset(), steps=1) / "trainer.safetensors"
    tensors, header = read_tensors(state)
    header["settings"]["config"]["league"]["unknown"] = 4
    write_tensors(state, tensors, header)
    assert progress(train("kuhn_poker", tmp_path, config=preset(), steps=200))["steps"] >= 200


def test_ctrl_c_says_how_to_resume_and_loses_nothing(cli, tmp_path, monkeypatch):
    command = ["train", "kuhn_poker", "--config", DATA / "sweep/tiny.toml", "--out"]
    update = run_module.Run.update

    def interrupted(run, fraction):
        statistics = update(run, fraction)
        if run.progress.updates == 3:
            raise KeyboardInterrupt
        return statistics

    with monkeypatch.context() as patch:
        patch.setattr(run_module.Run, "update", interrupted)
        patch.setattr(loop, "SAVE_SECONDS", 0)
        done = cli(*command, tmp_path / "stopped")
    assert done.returncode == 130 and "same command resumes" in done.stderr
    assert progress(tmp_path / "stopped")["updates"] == 2
    assert [cli(*command, tmp_path / name).returncode for name in ("stopped", "whole")] == [0, 0]
    assert weights(tmp_path / "stopped/bot.safetensors") == weights(tmp_path / "whole/bot.safetensors")


def test_seeds_differ_and_a_finished_run_is_left_as_it_is(tmp_path):
    first, second, again = (
        weights(
            train("kuhn_poker", tmp_path / str(seed), config=preset(), steps=99, seed=seed)
            / "bot.safetensors"
        )
        for seed in (0, 1, 0)
    )
    assert first == again != second


def test_a_run_shows_its_matches_and_keeps_its_curves(cli, tmp_path):
    done = cli("train", "kuhn_poker", "--config", DATA / "sweep/tiny.toml", "--out", tmp_path)
    assert done.stderr.count("of 100 games, against 1 × random") == 3 and str(tmp_path) in done.stdout
    curves = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert len(curves.Scalars("train/entropy")) == progress(tmp_path)["updates"]
    assert [point.value for point in curves.Scalars("win_share/random_2")] == pytest.approx(
        [result["win_share"] for result in progress(tmp_path)["matches"]]
    )


def test_a_budget_in_minutes_ends_the_run(tmp_path):
    train("kuhn_poker", tmp_path, config=preset(), minutes=1e-9)
    assert progress(tmp_path)["updates"] == 1


def test_a_second_process_on_the_folder_is_refused(tmp_path):
    with FileLock(tmp_path / ".lock"):
        command = [sys.executable, "-m", "tatemae", "train", "kuhn_poker", "--out", tmp_path]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "being written by another process" in done.stderr
    assert not (tmp_path / "run.json").exists()


def test_a_diverged_run_keeps_its_last_good_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    settings = preset(ppo={"games": 16, "learning_rate": [1e-3, 1e-3, 1e30]})
    with pytest.raises(InputError, match="diverged"):
        train("kuhn_poker", tmp_path, config=settings, steps=1000)
    assert 400 < progress(tmp_path)["steps"] < 1000
    assert 0.2 < match("kuhn_poker", tmp_path, "random", games=200).win_share < 0.8
    assert all(value.abs().max() < 10 for value in agents.load(tmp_path, "kuhn_poker").network.parameters())


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 1}, "seed = 0 and not 1"),
        ({"players": 3}, r"game.players = \[2\] and not \[3\]"),
        ({"reward": "score"}, 'game.reward = "win" and not "score"'),
        ({"config": preset(ppo={"games": 8})}, "config.ppo.games = 16 and not 8"),
        ({"algo": "sb3", "config": None}, "from something else"),
    ],
)
def test_a_folder_refuses_other_settings(tmp_path, changes, cause):
    before = weights(train("kuhn_poker", tmp_path, config=preset(), steps=1) / "trainer.safetensors")
    with pytest.raises(InputError, match=cause):
        train("kuhn_poker", tmp_path, **{"config": preset(), "steps": 500} | changes)
    assert weights(tmp_path / "trainer.safetensors") == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["chess"], "unknown game"),
        (["sasanqua", "--players", 5], "2 to 4"),
        (["sasanqua", "--steps", 5, "--minutes", 1], "not both"),
        (["sasanqua", "--steps", 0], "steps must be"),
        (["sasanqua", "--minutes", "nan"], "minutes must be"),
        (["sasanqua", "--seed", -1], "seed must be"),
        (["sasanqua", "--algo", "dqn"], "unknown algo"),
        (["sasanqua", "--device", "tpu"], "unknown device"),
        (["sasanqua", "--config", "absent.toml"], "absent.toml: No such file"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_folder(cli, tmp_path, arguments, cause):
    done = cli("train", *arguments, "--out", tmp_path / "run")
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("game", "players"), [("sasanqua", 3), ("sit_near_you", 4)])
def test_the_stored_run_folders_resume(game, players, tmp_path):
    folder = shutil.copytree(DATA / "runs-1" / game, tmp_path / "run")
    before = progress(folder)
    train(game, folder, config=DATA / "runs-1/preset.toml", players=players, steps=before["steps"] + 1)
    assert progress(folder)["updates"] == before["updates"] + 1
    assert progress(folder)["matches"][:1] == before["matches"]

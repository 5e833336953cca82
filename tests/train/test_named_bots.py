"""A run or a sweep goes on only with the bots and the settings that it began with."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from tatemae.envs import InputError
from tatemae.train import self_play, sweep, train
from tatemae.train.sweeps import driver
from tests.train.helper import preset, weights

SMALL = "format = 1\nmatches = 1\nmatch_games = 8\nppo.games = 16\n"
RIVAL = "import habit\n\nclass Rival:\n    def choose(self, view):\n        return habit.MOVE\n"
JOBS = {
    "train": lambda steps: train("kuhn_poker", "out", config="preset.toml", steps=steps),
    "sweep": lambda _: sweep("kuhn_poker", "out", config="preset.toml", steps=100, seeds=1),
}


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    forget_modules()


def forget_modules():
    for name in ("rival", "habit"):
        sys.modules.pop(name, None)


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_an_opponent_whose_helper_has_changed_is_refused(job):
    Path("rival.py").write_text(RIVAL)
    Path("habit.py").write_text('MOVE = "pass"')
    Path("preset.toml").write_text(SMALL + 'league.opponents = { "rival:Rival" = 0.5 }')
    job(100)
    with pytest.warns(match="stored"):
        job(100)
    Path("habit.py").write_text('MOVE = "bet"')
    forget_modules()
    before = contents("out")
    with pytest.raises(InputError, match="the opponent rival:Rival is not the bot that out began with"):
        job(200)
    assert contents("out") == before


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_start_whose_weights_have_changed_is_refused_and_one_that_is_gone_is_not_needed(job):
    train("kuhn_poker", "base", config=preset(), steps=100)
    Path("preset.toml").write_text(SMALL + 'start = "base"')
    job(100)
    train("kuhn_poker", "base", config=preset(), steps=200)
    with pytest.raises(InputError, match=r"the start base is not .*: its weights have changed"):
        job(100)
    shutil.rmtree("base")
    with pytest.warns(match="stored"):
        job(100)


def test_a_run_resumes_under_its_own_settings_when_the_default_preset_has_changed(monkeypatch):
    def interrupt(state):
        if state["fraction"] > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr("tatemae.train.loop.SAVE_SECONDS", 0)
    monkeypatch.setattr(self_play, "load_config", lambda *_: preset(steps=300))
    whole = train("kuhn_poker", "whole")
    with pytest.raises(KeyboardInterrupt):
        train("kuhn_poker", "cut", report=interrupt)
    monkeypatch.setattr(
        self_play, "load_config", lambda *_: preset(steps=900, ppo={"games": 32, "clip": 0.1})
    )
    assert weights(train("kuhn_poker", "cut") / "bot.safetensors") == weights(whole / "bot.safetensors")


def test_so_does_a_sweep(monkeypatch):
    monkeypatch.setattr(driver, "load_config", lambda *_: preset(steps=100, matches=1, match_games=8))
    first = sweep("kuhn_poker", "out", seeds=1)
    shutil.rmtree("out/setting-0")
    monkeypatch.setattr(driver, "load_config", lambda *_: preset(steps=300, matches=2, ppo={"games": 32}))
    assert (
        sweep("kuhn_poker", "out", seeds=1).curves[0].points[0].by_seed == first.curves[0].points[0].by_seed
    )
    assert json.loads(Path("out/setting-0/seed-0/run.json").read_text())["steps"] == 100


def test_the_stored_run_with_a_live_exploiter_resumes_and_knows_its_start():
    shutil.copytree(Path(__file__).parents[1] / "data" / "run-1-league", ".", dirs_exist_ok=True)
    before = weights(Path("out/trainer.safetensors"))
    after = weights(train("kuhn_poker", "out", steps=300) / "trainer.safetensors")
    assert after["exploiter/policy.weight"] != before["exploiter/policy.weight"]
    assert json.loads(Path("out/run.json").read_text())["progress"]["steps"] >= 300
    train("kuhn_poker", "base", config=preset(), steps=50)
    with pytest.raises(InputError, match="the start base is not the bot that out began with"):
        train("kuhn_poker", "out", steps=400)

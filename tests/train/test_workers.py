"""One run on several workers."""

import json
import multiprocessing
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import torch

from tatemae.envs import InputError
from tatemae.train import loop, self_play, train
from tests.train.helper import LEAGUE, preset, weights

BOTS = """
import os, time
from multiprocessing import parent_process
from pathlib import Path

class Crashing:
    def choose(self, view):
        return os._exit(1) if parent_process() else "pass"  # the driver only checks who it is

class Stuck:
    def choose(self, view):
        if parent_process():
            Path(f"worker-{os.getpid()}").touch()
            time.sleep(600)
        return "pass"
"""


@pytest.fixture
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad_bots.py").write_text(BOTS)
    yield
    sys.modules.pop("bad_bots", None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 17}, "17 workers cannot share ppo.games = 16"),
        ({"workers": 2, "device": "tpu"}, "unknown device"),
        ({"workers": 2, "algo": "sb3", "config": None}, "one process"),
    ],
)
def test_a_mistake_is_refused_before_any_worker_starts(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        train("kuhn_poker", tmp_path / "run", **{"config": preset()} | options)
    assert not (tmp_path / "run").exists()


def test_windows_refuses_more_workers_than_it_can_wait_for(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(InputError, match="from 1 to 61, not 62"):
        train("kuhn_poker", tmp_path, workers=62)


@pytest.mark.slow
def test_a_run_that_loses_a_worker_ends_as_one_that_did_not(tmp_path, monkeypatch):
    """A league's pools and Adam's moments go home and out again, and lost updates are done again."""

    def report(state):
        if state["fraction"] > 0.3:
            monkeypatch.setattr(loop, "SAVE_SECONDS", 1e9)
        if state["fraction"] > 0.6 and not killed:
            killed.append(multiprocessing.active_children()[0].kill())

    (tmp_path / "league.toml").write_text(LEAGUE)
    options, killed = {"config": tmp_path / "league.toml", "steps": 4000, "workers": 2}, []
    whole = train("sasanqua", tmp_path / "whole", **options)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    with pytest.warns(match="goes on from its checkpoint at 1,"):
        hurt = train("sasanqua", tmp_path / "hurt", report=report, **options)
    state = weights(whole / "trainer.safetensors")
    assert weights(hurt / "trainer.safetensors") == state
    assert weights(hurt / "bot.safetensors") == weights(whole / "bot.safetensors")
    assert {"snapshots1", "exploiters0", "adam0"} <= {name.partition("/")[0] for name in state}
    matches = json.loads((hurt / "run.json").read_text())["progress"]["matches"]
    assert [match["players"] for match in matches] == [2, 3]
    assert not multiprocessing.active_children()


@pytest.mark.slow
def test_a_run_whose_workers_keep_dying_gives_up(bots, monkeypatch):
    monkeypatch.setattr(self_play, "ATTEMPTS", 1)
    with pytest.raises(ChildProcessError, match="checkpoint at 0 steps is kept"):
        train("kuhn_poker", "run", config=preset(league={"opponents": {"bad_bots:Crashing": 1}}), workers=2)
    assert not multiprocessing.active_children()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_busy_workers_end_when_their_driver_is_killed(bots):
    def running():
        count = 0
        for file in Path().glob("worker-*"):
            with suppress(OSError):
                count += ") Z " not in Path("/proc", file.name.partition("-")[2], "stat").read_text()
        return count

    Path("stuck.toml").write_text('format = 1\nleague.opponents = { "bad_bots:Stuck" = 1.0 }')
    command = [sys.executable, "-m", "tatemae", "train", "kuhn_poker", "--config=stuck.toml", "--workers=2"]
    with subprocess.Popen(command) as driver:
        while running() < 2:
            assert driver.poll() is None
            time.sleep(0.2)
        driver.kill()
    deadline = time.monotonic() + 60
    while running():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.slow
@pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")
def test_workers_share_a_gpu_and_the_run_goes_on_without_one(tmp_path):
    (tmp_path / "league.toml").write_text(LEAGUE)
    ends = []
    for steps, options in (2000, {"workers": 2, "device": "cuda"}), (3000, {}):
        folder = train("sasanqua", tmp_path / "run", config=tmp_path / "league.toml", steps=steps, **options)
        ends.append(json.loads((folder / "run.json").read_text())["progress"]["steps"])
    assert 2000 <= ends[0] < 3000 <= ends[1]

"""A language model as an opponent in training."""

import json
import re

import pytest

from tests.agents.llm.server import completion, serving
from tests.train.helper import weights

PRESET = """
format = 1
steps = 100
matches = 1
match_games = 10
ppo.games = 8
league.opponents = { "llm:m" = 0.5 }
"""


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "preset.toml").write_text(PRESET)
    return lambda command, *more: cli(command, "kuhn_poker", "--config", "preset.toml", *more)


def test_training_says_what_it_may_cost_and_warns_if_the_fallback_played(run):
    with serving(lambda request: "I refuse.") as server, pytest.warns(match="llm:m: its fallback, random,"):
        done = run("train", "--out", "run")
    assert done.returncode == 0, done.stderr
    foreseen, asked = (
        int(re.search(r"about (\d+) calls", done.stderr)[1]),
        len(server.requests) / 3,
    )  # retries
    assert foreseen / 1.5 < asked < foreseen * 1.5


@pytest.mark.parametrize(("command", "folder"), [("train", "."), ("sweep", "setting-0/seed-1")])
def test_a_spent_budget_stops_it_and_the_same_command_goes_on(run, tmp_path, command, folder):
    seeds = ["--seeds", 2] * (command == "sweep")
    with serving() as server:
        assert run(command, *seeds, "--out", "whole").returncode == 0
    calls = len(server.requests)
    with serving() as server:
        arguments = command, *seeds, "--out", "parts", "--budget-calls", calls - 3
        stopped = run(*arguments)
        assert stopped.returncode == 2 and "calls is spent" in stopped.stderr
        assert run(*arguments).returncode == 0 and len(server.requests) == calls
    whole, parts = (weights(tmp_path / out / folder / "bot.safetensors") for out in ("whole", "parts"))
    assert whole == parts
    assert not seeds or not json.loads((tmp_path / "parts/results.json").read_text())["failures"]


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_workers_are_refused_as_each_would_have_its_own_budget(run, tmp_path, command):
    with serving():
        done = run(command, "--out", "run", "--workers", 2)
    assert done.returncode == 2 and "llm:m is a language model" in done.stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("command", ["train", "sweep"])
def test_replies_stay_with_their_run_and_its_model(run, command):
    with serving(lambda request: completion("bet", model="small")) as server:
        assert run(command, "--out", "first", "--budget-calls", 3).returncode == 2
        assert "used 0 stored replies" in run(command, "--out", "second", "--budget-calls", 3).stderr
        server.reply = lambda request: completion("pass", model="large")
        assert "began this run with the model small" in run(command, "--out", "first").stderr

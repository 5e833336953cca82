"""What presets, runs and sweeps mean by `champion`, once a newer one with another network is shipped."""

import json
import shutil

import pytest
import torch

from tatemae.agents import registry
from tatemae.agents.networks.checkpoint import (
    Architecture,
    make_network,
    read_tensors,
    save_bot,
    write_tensors,
)
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.train import exploit, sweep, train
from tests.train.helper import preset, weights

KUHN = make_game("kuhn_poker")
NETWORKS = {1: Architecture(), 2: Architecture(kind="mlp", settings={"width": 8})}
STILL = {"games": 4, "learning_rate": 0}
RIVALRY = """
format = 1
start = "Champion"
steps = 200
matches = 1
match_games = 4
ppo.games = 16
league.opponents.champion = 1.0
"""


@pytest.fixture
def ship(tmp_path, monkeypatch):
    """`ship(n)` adds Kuhn poker's champion-n. The first always takes one action, and the second the other."""

    def add(number):
        torch.manual_seed(number)
        network = make_network(KUHN, NETWORKS[number])
        network.policy.bias.data[number - 1] = 9
        save_bot(shipped / f"kuhn_poker-{number}.safetensors", network, KUHN, NETWORKS[number], 0)
        return weights(shipped / f"kuhn_poker-{number}.safetensors")

    (shipped := tmp_path / "shipped").mkdir()
    monkeypatch.setattr(registry, "CHAMPIONS", shipped)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rivalry.toml").write_text(RIVALRY)
    return add


def bot(folder):
    return weights(folder / "bot.safetensors")


def forget_champion(file):
    """Make a file as it was written before there was a second champion."""
    if file.suffix == ".json":
        stored = json.loads(file.read_text())
        del (stored if "presets" in stored else stored["settings"])["champion"]
        file.write_text(json.dumps(stored))
    else:
        tensors, header = read_tensors(file)
        del header["settings"]["champion"]
        write_tensors(file, tensors, header)


@pytest.mark.parametrize(
    ("settings", "number"),
    [
        ({"start": "champion"}, 2),
        ({"start": "champion-1"}, 1),
        ({"start": "champion", "network": {"kind": "default"}}, 1),
        ({"start": "champion", "network": {"settings": {"width": 64}}}, 1),
        ({"start": "champion", "network": {"kind": "mlp", "settings": {"width": 8}}}, 2),
    ],
)
def test_a_start_is_the_newest_champion_that_fits_the_preset(ship, settings, number):
    shipped = {1: ship(1), 2: ship(2)}
    assert bot(train("kuhn_poker", "run", config=preset(ppo=STILL, **settings), steps=1)) == shipped[number]
    assert registry.load("run", "kuhn_poker").network.policy.in_features == {1: 64, 2: 8}[number]


def test_a_fixed_champion_that_does_not_fit_is_refused(ship):
    ship(1), ship(2)
    with pytest.raises(InputError, match="champion-2 has another network"):
        train("kuhn_poker", "run", config=preset(start="champion-2", network={"kind": "default"}), steps=1)


def test_a_run_keeps_the_network_of_a_start_that_is_gone(ship):
    first = train("kuhn_poker", "first", config=preset(network=NETWORKS[2]), steps=1)
    before = bot(train("kuhn_poker", "second", config=preset(start="first"), steps=1))
    shutil.rmtree(first)
    assert bot(train("kuhn_poker", "second", config=preset(start="first"), steps=99)) != before


@pytest.mark.parametrize("is_old", [False, True])
def test_a_run_goes_on_with_the_champion_that_it_began_with(ship, tmp_path, is_old):
    def interrupt(_):
        raise KeyboardInterrupt

    ship(1)
    whole = bot(train("kuhn_poker", "whole", config="rivalry.toml"))
    with pytest.raises(KeyboardInterrupt):
        train("kuhn_poker", "cut", config="rivalry.toml", report=interrupt)
    for name in ("run.json", "trainer.safetensors") if is_old else ():
        forget_champion(tmp_path / "cut" / name)
    ship(2)
    assert bot(train("kuhn_poker", "cut", config="rivalry.toml")) == whole
    assert bot(train("kuhn_poker", "new", config="rivalry.toml")) != whole


@pytest.mark.parametrize("is_old", [False, True])
def test_a_sweeps_later_runs_meet_the_champion_that_its_first_did(ship, tmp_path, is_old):
    def interrupt(done, total):
        raise KeyboardInterrupt

    ship(1)
    whole = bot(train("kuhn_poker", "whole", config="rivalry.toml", seed=1))
    with pytest.raises(KeyboardInterrupt):
        sweep("kuhn_poker", "cut", config="rivalry.toml", seeds=2, progress=interrupt)
    if is_old:
        forget_champion(tmp_path / "cut/sweep.json")
    ship(2)
    sweep("kuhn_poker", "cut", config="rivalry.toml", seeds=2)
    assert bot(tmp_path / "cut/setting-0/seed-1") == whole


def test_a_sweep_starts_from_the_champion_that_fits_each_setting(ship, tmp_path):
    shipped, still = {1: ship(1), 2: ship(2)}, {"ppo.learning_rate": [0]}
    for number, vary in (2, still), (1, still | {"network.kind": ["default"]}):
        sweep("kuhn_poker", str(number), config="rivalry.toml", seeds=1, steps=1, vary=vary)
        assert bot(tmp_path / f"{number}/setting-0/seed-0") == shipped[number]


def test_an_attack_goes_on_against_the_champion_that_it_began_with(ship):
    def attack(out):
        return exploit("kuhn_poker", "champion", attack="read", games=200, reward="score", out=out).seats

    ship(1)
    first = attack("begun")
    ship(2)
    assert attack("begun") == first != attack("new")

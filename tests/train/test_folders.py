"""Training never replaces a file that it cannot account for."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.envs import InputError
from tatemae.train import run as run_module
from tatemae.train import train
from tests.envs.helpers import DATA
from tests.train.helper import preset, weights


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def refused(folder, cause, game="kuhn_poker", **options):
    before = contents(folder)
    with pytest.raises(InputError, match=cause):
        train(game, folder, **{"config": preset(), "steps": 200} | options)
    assert contents(folder) == before


@pytest.fixture
def folder(tmp_path):
    return train("kuhn_poker", tmp_path / "run", config=preset(), steps=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"seed": 1}, "seed = 0"), ({"game": "sasanqua"}, "kuhn_poker"), ({}, "has lost its trainer")],
)
def test_a_bot_outlives_its_runs_checkpoint(folder, options, cause):
    (folder / "trainer.safetensors").unlink()
    refused(folder, cause, **options)


@pytest.mark.parametrize("name", ["run.json", "sb3.json", "trainer.safetensors", "bot.safetensors"])
@pytest.mark.parametrize("options", [{}, {"algo": "sb3", "config": None}], ids=["ppo", "sb3"])
def test_a_users_own_file_is_not_taken_for_a_run(tmp_path, name, options):
    (tmp_path / name).write_text('{"format": 1, "mine": true}')
    refused(tmp_path, name, **options)


def test_a_bot_or_another_runs_checkpoint_in_place_of_the_checkpoint_is_named(folder, tmp_path):
    shutil.copy(folder / "bot.safetensors", folder / "trainer.safetensors")
    refused(folder, "trainer.safetensors holds a bot")
    other = train("kuhn_poker", tmp_path / "other", config=preset(), steps=1, seed=1)
    shutil.copy(other / "trainer.safetensors", folder)
    refused(folder, "trainer.safetensors is from another run, with seed = 1")


def test_the_checkpoint_alone_resumes_a_run(folder):
    before = weights(folder / "bot.safetensors")
    for name in "run.json", "bot.safetensors":
        (folder / name).unlink()
    assert weights(train("kuhn_poker", folder, config=preset(), steps=1) / "bot.safetensors") == before


def test_a_setting_that_is_newer_than_a_run_cannot_be_turned_on_half_way(folder):
    tensors, header = read_tensors(folder / "trainer.safetensors")
    del header["settings"]["config"]["ppo"]["anchor"]
    write_tensors(folder / "trainer.safetensors", tensors, header)
    (folder / "run.json").unlink()
    refused(folder, "ppo.anchor", config=preset(ppo={"games": 16, "anchor": 0.1}))
    train("kuhn_poker", folder, config=preset(), steps=1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_resumed_run_keeps_no_file_mapped(folder):
    """Windows cannot replace a file that is."""
    maps = []
    train(
        "kuhn_poker",
        folder,
        config=preset(),
        steps=99,
        report=lambda _: maps.append(Path("/proc/self/maps").read_text()),
    )
    assert maps and str(folder) not in maps[0]


def test_the_hint_names_the_folder_and_not_the_shipped_bot(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("train", "kuhn_poker", "--config", DATA / "sweep/tiny.toml", "--steps", 1, "--out", "champion")
    assert f"tatemae match kuhn_poker .{os.sep}champion random" in done.stdout


def test_running_out_of_memory_is_one_line_and_keeps_the_checkpoint(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(
        run_module.Run, "update", lambda run, _: run.learner.network.policy.bias.new_empty(2**58)
    )
    done = cli("train", "kuhn_poker", "--out", tmp_path)
    assert done.returncode == 2 and "memory" in done.stderr and done.stderr.count("\n") == 1
    assert weights(tmp_path / "trainer.safetensors")

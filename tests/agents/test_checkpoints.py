"""Checkpoints as bots, and the files that are refused."""

import pickle
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import torch

from tatemae import agents
from tatemae.agents.networks.checkpoint import read_tensors, write_tensors
from tatemae.envs import InputError, make_batch
from tatemae.eval import match
from tests.envs.helpers import DATA

RUNS = DATA / "runs-1"
STORED = RUNS / "sasanqua/bot.safetensors"


def first_views(game, **options):
    batch = make_batch(game, 8, seed=0, **options)
    batch.reset()
    return batch.views()


@pytest.mark.parametrize(("game", "players"), [("sit_near_you", 6), ("sasanqua", 2)])
def test_a_stored_folder_and_its_file_are_the_same_bot_at_any_table(game, players):
    views = first_views(game, players=players)
    folder, file = (agents.load(path, game) for path in (RUNS / game, RUNS / game / "bot.safetensors"))
    policy = folder.policy(views)
    assert np.array_equal(policy, file.policy(views))
    assert policy.sum(1) == pytest.approx(1) and not policy[views.action_mask == 0].any()
    assert folder.values(views).sum(1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "it has format 2"),
        ({"version": 1}, "is for sasanqua_v1, not sasanqua_v0"),
        ({"game": {"name": "sit_near_you", "players": 4}}, "is for sit_near_you_v0, not sasanqua_v0"),
        ({"network": {"kind": "this:Zen"}}, "a checkpoint never imports code"),
        ({"network": {"kind": "mlp"}}, "state_dict"),
        ({"steps": "many"}, "steps"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path, changes, cause):
    tensors, header = read_tensors(STORED)
    write_tensors(tmp_path / "other.safetensors", tensors, header | changes)
    with pytest.raises(InputError, match=f"other.safetensors: .*{cause}"):
        agents.load(tmp_path / "other.safetensors", "sasanqua")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize("contents", [b"", STORED.read_bytes()[:-9], pickle.dumps(Trap())], ids=len)
def test_a_damaged_file_or_a_pickle_is_refused_and_runs_nothing(tmp_path, monkeypatch, contents):
    monkeypatch.chdir(tmp_path)
    Path("bot.pt").write_bytes(contents)
    with pytest.raises(InputError, match="not a Tatemae checkpoint, or a damaged one"):
        agents.load("bot.pt", "sasanqua")
    assert not Path("sprung").exists()


def test_a_folder_without_a_bot_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a run folder"):
        agents.load(tmp_path, "sasanqua")


def test_a_network_plays_another_deck_with_a_warning(tmp_path):
    deck = tmp_path / "deck.toml"
    deck.write_text(
        (files("tatemae.configs") / "decks/sasanqua.toml").read_text().replace("points = 5", "points = 7")
    )
    with pytest.warns(UserWarning, match="trained on another deck"):
        assert match("sasanqua", "champion", "random", deck=deck, games=40).interval[0] > 0.25


def test_without_a_gpu_auto_means_the_cpu_and_cuda_is_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert next(agents.load(STORED, "sasanqua", device="auto").network.parameters()).device.type == "cpu"
    with pytest.raises(InputError, match="finds no GPU"):
        agents.load(STORED, "sasanqua", device="cuda")

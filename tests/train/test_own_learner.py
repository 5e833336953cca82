"""Training Sasanqua's solving network on solved rounds."""

import pytest
import torch

from tatemae.agents.networks.checkpoint import read_tensors
from tatemae.envs import InputError, make_game
from tatemae.train import train
from tatemae.train.config import load_config
from tatemae.train.games.sasanqua.soap import Soap
from tatemae.train.start import first_network

TINY = """format = 1
extends = "champion-3"
players = [2, 3]
steps = 500
network.settings = { width = 16 }
learner = { games = 2, endings = 2, minibatch = 128, epochs = 1, varied = 0.5 }
"""


class Stop(Exception):
    pass


def preset(folder, text=TINY):
    (folder / "preset.toml").write_text(text)
    return folder / "preset.toml"


def weights(folder):
    return torch.cat([each.ravel() for each in read_tensors(folder / "bot.safetensors")[0].values()])


def test_a_stopped_run_resumes_exactly_without_naming_its_preset_again(tmp_path, monkeypatch):
    def stop(figures):
        if figures["fraction"] > 0.4:
            raise Stop

    monkeypatch.setattr("tatemae.train.loop.SAVE_SECONDS", -1)
    reports, file = [], preset(tmp_path)
    whole = train("sasanqua", tmp_path / "whole", config=file, report=reports.append)
    with pytest.raises(Stop):
        train("sasanqua", tmp_path / "parts", config=file, report=stop)
    assert not torch.equal(weights(whole), weights(tmp_path / "parts"))
    assert torch.equal(weights(whole), weights(train("sasanqua", tmp_path / "parts")))
    assert all(0 < figures[name] < 1 for figures in reports for name in ("gap_2", "gap_3"))


def test_a_run_goes_on_from_the_shipped_weights_whose_gap_is_small(tmp_path):
    text = 'format = 1\nextends = "champion-3"\nplayers = [2]\nlearner = { games = 8, epochs = 1 }\n'
    gaps = []
    for name, start in (("new", ""), ("old", "champion-3")):
        file = preset(tmp_path, f'{text}start = "{start}"')
        train(
            "sasanqua",
            tmp_path / name,
            config=file,
            steps=1,
            report=lambda figures: gaps.append(figures["gap_2"]),
        )
    assert gaps[1] < 0.8 * gaps[0]
    train("sasanqua", tmp_path / "old", config=file, steps=1, report=gaps.append)
    assert len(gaps) == 2


@pytest.mark.parametrize(
    ("game", "text", "options", "cause"),
    [
        ("sasanqua", TINY, {"workers": 2}, "one process"),
        ("sasanqua", TINY + 'start = "champion-2"', {}, "champion-2 has another network"),
        ("sasanqua", TINY + "ppo.epochs = 2", {}, "cannot set ppo"),
        ("sasanqua", TINY.replace("endings = 2", "endings = 0"), {}, "table learner: endings"),
        ("sasanqua", "format = 1\n[learner]", {}, 'the kind "solving"'),
        ("sasanqua", 'format = 1\nnetwork.kind = "solving"', {}, "not by PPO"),
        ("kuhn_poker", "format = 1\n[learner]", {}, "no learner of its own"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_anything_is_written(tmp_path, game, text, options, cause):
    with pytest.raises(InputError, match=cause):
        train(game, tmp_path / "run", config=preset(tmp_path, text), **options)
    assert not (tmp_path / "run").exists()


def test_soap_fits_inputs_that_are_nearly_copies_of_each_other():
    torch.manual_seed(0)
    inputs = torch.randn(64, 1) + 0.02 * torch.randn(64, 4)
    layer, wanted = torch.nn.Linear(4, 2), inputs @ torch.tensor([[1.0, 0], [-1, 1], [1, 0], [-1, -1]])
    optimiser = Soap(layer.parameters())
    for step in range(300):
        layer.zero_grad()
        (loss := (layer(inputs) - wanted).square().mean()).backward()
        optimiser.descend(0.03 * (1 - step / 300))
    assert loss < 0.05 * wanted.square().mean()


def test_ppo_starts_from_the_newest_champion_that_it_can_train(tmp_path):
    config = load_config(preset(tmp_path, 'format = 1\nstart = "champion"'), "sasanqua")
    assert first_network(make_game("sasanqua"), config, 3)[1].kind == "lookahead"

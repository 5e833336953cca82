import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tatemae import agents
from tatemae.envs import InputError
from tatemae.train import loop, sweep, train
from tatemae.train.config import load_config
from tatemae.train.sweeps import runs

TINY = Path(__file__).parents[1] / "data/sweep/tiny.toml"


def weights(folder):
    return (folder / "bot.safetensors").read_bytes()


def test_a_sweep_gives_each_settings_mean_and_interval_across_seeds(cli, tmp_path):
    done = cli(
        "sweep",
        "kuhn_poker",
        "--config",
        TINY,
        "--vary",
        "ppo.entropy=[0.1,0.1],[0,0]",
        "--vary",
        " Network.Kind = mlp",
        "--out",
        tmp_path,
        "--json",
    )
    first, second = json.loads(done.stdout)["curves"]
    assert second["settings"] == {"ppo.entropy": [0, 0], "network.kind": "mlp"}
    saved = [json.loads((tmp_path / folder / "run.json").read_text()) for folder in second["folders"]]
    assert [(run["settings"]["seed"], run["settings"]["config"]["ppo"]["entropy"]) for run in saved] == [
        (seed, [0, 0]) for seed in range(3)
    ]
    finals, last = [run["progress"]["matches"][-1]["win_share"] for run in saved], second["points"][-1]
    assert (last["by_seed"], last["win_share"]) == (finals, pytest.approx(np.mean(finals)))
    assert last["interval"] == pytest.approx(stats.ttest_1samp(finals, 0).confidence_interval())
    assert len(first["points"]) == 3
    assert "ppo.entropy=[0, 0]" in (tmp_path / "report.html").read_text(encoding="utf-8")
    agents.load(tmp_path / first["folders"][0], "kuhn_poker")


def test_a_sweep_resumes_to_the_same_result_with_any_workers(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    whole = sweep("kuhn_poker", tmp_path / "whole", config=TINY, seeds=2)
    with pytest.raises(KeyboardInterrupt):
        sweep("kuhn_poker", tmp_path / "cut", config=TINY, seeds=2, progress=interrupt)
    with pytest.raises(InputError, match="holds another sweep, with steps"):
        sweep("kuhn_poker", tmp_path / "cut", config=TINY, seeds=2, steps=5)
    assert sweep("kuhn_poker", tmp_path / "cut", config=TINY, seeds=2, workers=2) == whole


def test_a_run_sent_away_in_legs_equals_one_trained_at_home(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    run, legs = runs.Trial(tmp_path / "away", load_config(TINY, "kuhn_poker"), 1), []
    common = runs.Common({"name": "kuhn_poker", "players": None}, "cpu", 1)
    while not (legs and legs[-1].ended):
        legs.append(runs.train_away((common, 0), (run, runs.checkpoint(run.folder))))
        runs.write_files(run.folder, legs[-1].files)
    assert len(legs) > 2
    assert weights(run.folder) == weights(train("kuhn_poker", tmp_path / "home", config=TINY, seed=1))


@pytest.mark.parametrize(("has_gpu", "device"), [(False, "cpu"), (True, "cuda")])
def test_ray_is_sent_the_device_that_was_reserved(tmp_path, monkeypatch, has_gpu, device):
    def ordered_map(function, shared, tasks, workers, *, ray, gpu):
        assert (shared[0].device, gpu) == (device, has_gpu)
        raise KeyboardInterrupt

    monkeypatch.setattr("torch.cuda.is_available", lambda: has_gpu)
    monkeypatch.setattr("tatemae.eval.runner.job.ordered_map", ordered_map)
    with pytest.raises(KeyboardInterrupt):
        sweep("kuhn_poker", tmp_path, config=TINY, device="auto", ray="auto")


def test_a_failed_run_is_named_and_the_rest_go_on(cli, tmp_path):
    done = cli(
        "sweep",
        "kuhn_poker",
        "--config",
        TINY,
        "--seeds",
        1,
        "--vary",
        "network.kind=mlp,<b>",
        "--out",
        tmp_path,
    )
    assert "setting-1/seed-0 failed" in done.stdout
    assert 'network.kind="mlp"' in done.stdout
    assert "<b>" not in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "ppo.clip"], "KEY=A,B"),
        (["--vary", "ppo.clap=1"], "ppo.clap: unknown key"),
        (["--vary", "poo.clip=1"], "poo.clip: unknown key"),
        (["--vary", "ppo.clip=-1"], "ppo.clip"),
        (["--vary", "ppo.clip=1", "--vary", "ppo.clip=2"], "twice"),
        (["--vary", "matches=0"], "cannot be 0"),
        (["--vary", "ppo.clip=1,2", "--seeds", 6000], "at most 10,000"),
        (["--players", 2, "--vary", " Players=[2],[3]"], "both fixed and varied"),
        (["--seeds", 0], "seeds must be"),
        (["--steps", 0], "steps"),
    ],
)
def test_a_mistake_is_refused_before_any_training(cli, tmp_path, arguments, message):
    done = cli("sweep", "kuhn_poker", *arguments, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_the_stored_sample_resumes(tmp_path):
    folder = shutil.copytree(TINY.parent, tmp_path / "sample")
    stored = json.loads((folder / "results.json").read_text())
    sweep("kuhn_poker", folder, config=TINY, seeds=1)
    assert json.loads((folder / "results.json").read_text()) == stored | {"warnings": []}

"""A run's checkpoints, measured against its steps."""

import csv
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tatemae import envs
from tatemae.agents.networks import Mlp
from tatemae.agents.networks.checkpoint import kept_checkpoints
from tatemae.envs import InputError
from tatemae.eval import match
from tatemae.eval.analysis import Estimate, Measured, RunAnalysis, analyze, analyze_run, training
from tatemae.train import train
from tests.train.helper import preset

DATA = Path(__file__).parents[2] / "data"
GRU = """
import numpy as np
from torch import cat, nn

from tatemae.agents.networks import Network, Output
from tatemae.envs import encode, move_arrays


class Gru(Network):
    def __init__(self, game):
        super().__init__()
        self.embed, self.gru = nn.Embedding(game.actions + 1, 4), nn.GRU(4, 4, batch_first=True)
        self.heads, self.actions = nn.Linear(game.layout.size + 4, game.actions + game.players), game.actions

    def read(self, views):
        return {"observation": encode(views), "moves": move_arrays(views, 3).actions.astype(np.int64) + 1}

    def forward(self, features):
        past = self.gru(self.embed(features["moves"]))[1][0]
        both = self.heads(cat([features["observation"], past], 1))
        return Output(both[:, : self.actions], both[:, self.actions :])
"""
PRESET = 'format = 1\nextends = "default"\nnetwork.kind = "own_gru:Gru"\nppo.games = 64\nmatches = 1'


@pytest.fixture
def run(tmp_path):
    return train("kuhn_poker", tmp_path / "run", config=preset(), steps=60, seed=2, reward="score")


@pytest.fixture
def no_figure(monkeypatch):
    monkeypatch.setattr(RunAnalysis, "_figure_files", lambda _: {})


def test_two_commands_give_the_curves_of_a_users_gru_by_setting_and_seed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("own_gru.py").write_text(GRU)
    Path("gru.toml").write_text(PRESET)
    sweep = "sweep kuhn_poker --config gru.toml --vary players=[2],[3] --seeds 2 --steps 250 --out runs"
    assert cli(*sweep.split()).returncode == 0
    monkeypatch.delitem(sys.modules, "own_gru")
    assert "name the run runs@own_gru" in cli("analyze", "--run", "runs", "--out", "curves").stderr
    assert not Path("curves").exists()

    done = cli("analyze", "--run", "runs@own_gru", "--games", 24, "--out", "curves")
    assert "players=[3], with 95% intervals over 2 seeds" in done.stdout
    rows = list(csv.DictReader(Path("curves/curves.csv").read_text("utf-8").splitlines()))
    assert list(rows[0]) == ["setting", "seed", "step", "measure", "value", "low", "high"]
    assert [(row["setting"], row["seed"], row["step"]) for row in rows if row["measure"] == "leak_bits"] == [
        (f"players=[{setting + 2}]", str(seed), str(step))
        for setting in range(2)
        for seed in range(2)
        for step in kept_checkpoints(Path(f"runs/setting-{setting}/seed-{seed}"))
    ]
    assert Path("curves/curves.pdf").read_bytes().startswith(b"%PDF")
    assert Path("curves/curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_checkpoint_has_the_figures_of_its_own_analysis_and_match(run):
    found = analyze_run(run, games=30, seed=5)
    last, options = found.checkpoints[-1], {"seed": 7, "reward": "score"}
    (alone,) = analyze("kuhn_poker", [run], games=30, **options).bots
    played = match("kuhn_poker", run, "random", games=300, **options)
    assert last.measures["bluff_rate"] == alone["bluff_rate"]
    assert last.measures["mean_return"] == Estimate(played.mean_return, played.return_interval, 300)
    assert found.means[-1].measures == last.measures and "mean_return is against random" in str(found)
    assert found.checkpoints[0].missing["leak_bits"] == "nothing found"


@pytest.mark.filterwarnings("ignore:.*had been measured")
def test_only_new_or_changed_checkpoints_are_measured_again(run, tmp_path, monkeypatch, no_figure):
    out, calls = tmp_path / "out", []
    monkeypatch.setattr(
        training, "analyze", lambda *given, **named: calls.append(1) or analyze(*given, **named)
    )

    def stop(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze_run(run, out=out, games=24, progress=stop)
    train("kuhn_poker", run, config=preset(), steps=150, seed=2, reward="score")
    resumed, kept = analyze_run(run, out=out, games=24), list(kept_checkpoints(run).values())
    assert len(calls) == len(kept) and resumed.warnings[-1].startswith(f"2 of the {len(kept)} checkpoints")
    assert resumed == analyze_run(run, games=24)

    shutil.copy(kept[-1], kept[0])
    swapped = analyze_run(run, out=out, games=24).checkpoints
    assert swapped[0].measures == swapped[-1].measures != resumed.checkpoints[0].measures

    table = (out / "curves.csv").read_bytes()
    other = train("kuhn_poker", tmp_path / "other", config=preset(), steps=1, reward="score")
    with pytest.raises(InputError, match=r"another analysis of a run, with run\.seed = 2 and not 0"):
        analyze_run(other, out=out, games=24)
    assert (out / "curves.csv").read_bytes() == table


def test_means_pair_up_the_seeds_nearest_steps_and_leave_out_a_seed_that_stopped_short():
    def measured(seed, step):
        share = 0.5 + 0.02 * seed + step / 1e4
        return Measured(
            "s", seed, step, 2, {"win_share": Estimate(share, (share - 1e-4, share + 1e-4), 9)}, {}
        )

    steps = [[0, 100, 300, 1000], [0, 104, 210, 1010], [0, 96, 290, 1020], [0, 100]]
    checkpoints = tuple(measured(seed, step) for seed, own in enumerate(steps) for step in own)
    result = RunAnalysis(1, "kuhn_poker", "win", 9, "random", checkpoints, "")
    assert [each.step for each in result.means] == [0, 100, 1010]
    shares = [0.6, 0.621, 0.642]
    expected = stats.t.interval(0.95, 2, np.mean(shares), stats.sem(shares))
    assert result.means[-1].measures["win_share"].interval == pytest.approx(expected)
    assert "stopped short (1)" in str(result)


@pytest.mark.filterwarnings("ignore:A run that kept no checkpoints")
def test_the_stored_analysis_of_an_old_sweep_resumes(tmp_path, no_figure):
    out = shutil.copytree(DATA / "curves-1", tmp_path / "out")
    found = analyze_run(DATA / "sweep", out=out, games=24)
    assert "measured only at its last step" in found.warnings[0]
    (old,), (new,) = (
        json.loads((at / "results.json").read_text())["checkpoints"] for at in (DATA / "curves-1", out)
    )
    assert (old.keys(), old["step"]) == (new.keys(), new["step"])
    assert new["measures"]["win_share"]["value"] == old["measures"]["win_share"]["value"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--run", "nowhere"], "nowhere: no such folder"),
        (["--run", DATA / "match-1"], "holds no run of `tatemae train`, and no sweep"),
        (["--run", DATA / "sb3_run"], "has kept no checkpoints"),
        (["sasanqua", "--run", DATA / "sweep"], "is of kuhn_poker, not sasanqua"),
        (["--run", DATA / "sweep", "--option", "years=1"], "takes no --option"),
        (["--run", DATA / "sweep", "--games", "0"], "games must be"),
        (["kuhn_poker", "random", "--against", "random"], "--against is for --run"),
    ],
)
@pytest.mark.filterwarnings("ignore:A run that kept no checkpoints")
def test_a_mistake_is_refused_before_anything_is_written(cli, tmp_path, arguments, cause):
    done = cli("analyze", *arguments, "--out", tmp_path / "out")
    assert done.returncode and cause in " ".join(done.stderr.split()) and not (tmp_path / "out").exists()


def test_an_observer_that_found_nothing_says_so_in_place_of_a_leak(tmp_path):
    uniform = Mlp(envs.make_game("kuhn_poker"))
    found = analyze("kuhn_poker", {"new": uniform}, games=60, out=tmp_path)
    leaks = "leak_bits", "exact_leak_bits"
    assert [(found["new"][name].value, found["new"].missing[name]) for name in leaks] == [
        (0, "nothing found")
    ] * 2
    assert all("nothing found" in line for line in str(found).splitlines() if "leak_bits  " in line)
    assert (
        str(found).count("nothing found")
        == 2
        <= (tmp_path / "report.html").read_text("utf-8").count("nothing found")
    )
    table = found.to_frame().set_index("measure").loc[list(leaks)]
    assert (table["value"] == 0).all() and table["high"].isna().all()

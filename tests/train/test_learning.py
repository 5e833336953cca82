"""The trainer against exact answers."""

import json

import pytest

from tatemae import agents
from tatemae.train import exploit, train
from tests.envs.helpers import DATA
from tests.train.helper import preset
from tests.train.kuhn import BEST_RESPONSES, exploitability_of


def test_self_play_nears_the_equilibrium_of_kuhn_poker(tmp_path):
    still = preset(ppo={"learning_rate": 0})
    uniform = agents.load(train("kuhn_poker", tmp_path / "untrained", steps=1, config=still), "kuhn_poker")
    uniform.network.policy.bias.data.zero_()  # its weights start at zero
    assert exploitability_of(uniform) == pytest.approx(sum(BEST_RESPONSES) / 2)
    assert exploitability_of(train("kuhn_poker", tmp_path / "trained", reward="score")) <= 0.02


def test_the_exploiter_finds_the_best_response_to_uniform_play():
    result = exploit("kuhn_poker", "random", steps=500_000, games=100_000, reward="score")
    assert [seat.mean_return for seat in result.seats] == pytest.approx(BEST_RESPONSES, abs=0.03)


def test_the_command_exploits_from_the_bots_own_weights_and_calls_it_a_lower_bound(cli, tmp_path):
    (tmp_path / "still.toml").write_text("format = 1\n[ppo]\ngames = 8\nlearning_rate = 0")
    options = ["--players", 2, "--games", 400, "--json"]
    done = cli(
        "exploit",
        "sasanqua",
        "champion",
        "--start",
        "bot",
        "--steps",
        1,
        "--config",
        tmp_path / "still.toml",
        *options,
    )
    itself = cli("match", "sasanqua", "champion", "champion", *options)
    assert json.loads(done.stdout) == json.loads(itself.stdout) and "lower bound" in done.stderr
    reports = []
    exploit(
        "sasanqua",
        "champion",
        start="bot",
        steps=1,
        config=tmp_path / "still.toml",
        players=2,
        games=2,
        report=reports.append,
    )
    assert f"trained for {reports[-1]['steps']:,} steps" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["random", "--start", "bot"], "random has no network"),
        (["random", "--start", "middle"], "unknown start"),
        (["random", "--games", 0], "games must be"),
        ([DATA / "runs-1/sasanqua"], "is for sasanqua_v0, not kuhn_poker_v0"),
    ],
)
def test_a_mistake_stops_the_exploiter_before_it_trains(cli, arguments, cause):
    done = cli("exploit", "kuhn_poker", *arguments)
    assert done.returncode == 2 and cause in done.stderr

import json
import shutil
import sys

import pytest

from tatemae.agents.registry import CHAMPIONS
from tatemae.envs import InputError
from tatemae.eval import benchmark, match
from tatemae.eval.benchmarks.definition import definition


def test_version_one_stays_fixed():
    """If this fails, published figures no longer compare: undo the change, or raise the version."""
    first = definition(1)
    (seed,) = {rival.seed for tables in first.tables.values() for rival in tables.rivals}
    fixed = {"games": first.games, "seed": seed, "players": 3}
    returns = [match(game, "random", "heuristic", **fixed).mean_return for game in first.tables]
    assert returns == pytest.approx([-0.467083, -0.3025], abs=1e-6)


def test_it_is_a_match_for_each_field_and_player_count(cli):
    done = cli("benchmark", "heuristic", "--version", 1, "--game", "sasanqua", "--games", 24, "--json")
    result = json.loads(done.stdout)
    cells = {(each["field"], each["result"]["players"]): each["result"] for each in result["matches"]}
    assert list(cells) == [(field, n) for field in ("random", "heuristic", "champion") for n in (2, 3, 4)]
    alone = match("sasanqua", "heuristic", "champion-1", games=24, players=3, seed=20_001)
    assert cells["champion", 3]["win_share"] == alone.win_share
    assert not result["standard"]


@pytest.mark.skipif(sys.platform == "win32", reason="no file there can have such a name")
def test_a_checkpoint_is_scored_at_its_own_game_and_its_name_stays_text(cli, user_folder):
    shutil.copy(CHAMPIONS / "sasanqua-1.safetensors", "<b>=1+1|`")
    done = cli("benchmark", "<b>=1+1|`", "--version", 1, "--games", 12, "--markdown")
    assert "is not scored at sit_near_you" in done.stderr
    assert "| `` <b>=1+1\\|` `` against `random` | " in done.stdout
    assert "NOT STANDARD" in done.stdout and "reconstruction" in done.stdout


def test_forfeits_show_in_the_table(cli, user_folder):
    shown = cli("benchmark", "user_bots:Illegal", "--version", 1, "--game", "sasanqua", "--games", 12).stdout
    assert shown.count("forfeits)") == 9
    assert shown.count("Warning:") == shown.count("forfeited 108 of its games") == 1


def test_an_unknown_bot_is_refused_before_any_game(cli, monkeypatch):
    monkeypatch.delattr("tatemae.eval.benchmarks.benchmark.BenchmarkRun.play")
    done = cli("benchmark", "random", "nobody")
    assert done.returncode == 2
    assert 'unknown bot "nobody"' in done.stderr


def test_version_one_takes_more_games_than_a_scorecard_can_list():
    def stop(done, total):
        raise KeyboardInterrupt(total)

    with pytest.raises(KeyboardInterrupt, match="600000"):
        benchmark("random", version=1, game="sasanqua", players=2, games=200_000, progress=stop)
    with pytest.raises(InputError, match="games"):
        benchmark("random", games=200_000)


def test_it_resumes_and_says_what_was_stored(tmp_path):
    settings, heard = {"version": 1, "game": "sasanqua", "games": 12}, []

    def stop(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        benchmark("heuristic", out=tmp_path, progress=stop, **settings)
    with pytest.warns(UserWarning, match="60 of the games were stored"):
        resumed = benchmark(
            "heuristic", out=tmp_path, progress=lambda done, _: heard.append(done), **settings
        )
    assert min(heard) > 60 and resumed == benchmark("heuristic", **settings)
    assert "60 of the games were stored" in resumed.warnings[0]

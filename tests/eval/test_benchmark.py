import json
import shutil

import pytest

from tatemae.agents.registry import CHAMPIONS
from tatemae.eval import match
from tatemae.eval.benchmarks import benchmark


def test_version_one_stays_fixed():
    """If this fails, published figures no longer compare: undo the change, or raise the version."""
    fixed = {"games": benchmark.GAMES_EACH, "seed": benchmark.SEED, "players": 3}
    returns = [match(game, "random", "heuristic", **fixed).mean_return for game in benchmark.BENCHMARK_GAMES]
    assert (benchmark.VERSION, returns) == (1, pytest.approx([-0.467083, -0.3025], abs=1e-6))


def test_it_is_a_match_for_each_field_and_player_count(cli):
    done = cli("benchmark", "heuristic", "--game", "sasanqua", "--games", 24, "--json")
    result = json.loads(done.stdout)
    cells = {(each["field"], each["result"]["players"]): each["result"] for each in result["matches"]}
    assert list(cells) == [(field, n) for field in ("random", "heuristic", "champion") for n in (2, 3, 4)]
    alone = match("sasanqua", "heuristic", "champion-1", games=24, players=3, seed=benchmark.SEED)
    assert cells["champion", 3]["win_share"] == alone.win_share
    assert not result["standard"]


def test_a_checkpoint_is_scored_at_its_own_game_and_its_name_stays_text(cli, user_folder):
    shutil.copy(CHAMPIONS / "sasanqua-1.safetensors", "<b>=1+1|`")
    done = cli("benchmark", "<b>=1+1|`", "--games", 12, "--markdown")
    assert "is not scored at sit_near_you" in done.stderr
    assert "| `` <b>=1+1\\|` `` against `random` | " in done.stdout
    assert "NOT STANDARD" in done.stdout and "reconstruction" in done.stdout


def test_forfeits_show_in_the_table(cli, user_folder):
    shown = cli("benchmark", "user_bots:Illegal", "--game", "sasanqua", "--games", 12).stdout
    assert shown.count("(12 forfeits)") == 9


def test_an_unknown_bot_is_refused_before_any_game(cli, monkeypatch):
    monkeypatch.setattr(benchmark, "_play", None)
    done = cli("benchmark", "random", "nobody")
    assert done.returncode == 2
    assert 'unknown bot "nobody"' in done.stderr

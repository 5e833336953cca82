import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.agents import load
from tatemae.agents.networks.checkpoint import Architecture, make_network, save_bot
from tatemae.agents.rivals import rivals
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.eval import benchmark, match, read_scorecards
from tatemae.eval.benchmarks import attacks, folder, gauntlet
from tatemae.eval.benchmarks import benchmark as benchmark_module
from tatemae.eval.benchmarks.scores import mean_over_rivals

SAMPLE = Path(__file__).parents[1] / "data" / "benchmark-2"
QUICK = ("--version", 2, "--game", "sasanqua", "--games", 24)


@pytest.fixture
def two_rivals(monkeypatch):
    """A benchmark with two cheap rivals, for tests that are not about the rivals."""

    def few(game):
        return {
            name: rivals(game)[name] for name in ("heuristic", "hasty" if game == "sasanqua" else "timid")
        }

    for module in (gauntlet, folder):
        monkeypatch.setattr(module, "rivals", few)


def test_its_sizes_and_seeds_stay_fixed():
    """If this fails, published figures no longer compare: undo the change, or add a version."""
    assert (gauntlet.SERIES, gauntlet.GAMES_EACH, attacks.WATCHED_GAMES, attacks.SIMULATIONS) == (
        12,
        480,
        300,
        400,
    )
    run = gauntlet.Gauntlet(
        benchmark_module.Entrant("champion-1", "sasanqua"), make_game("sasanqua", players=2), 480, None
    )
    assert [contest.schedule.games for contest in run.contests[:4]] == [400, 100, 200, 480]
    seeds = [contest.seed for contest in (run.watched, *run.contests)]
    assert seeds == [20_299, 20_200, 20_201, 20_202, *range(20_100, 20_114)]


def test_a_scorecard_is_made_of_series_that_a_match_repeats(cli, tmp_path):
    result = json.loads(cli("benchmark", "heuristic", *QUICK, "--json", "--out", tmp_path).stdout)
    (card,) = read_scorecards(tmp_path)
    assert (result["version"], result["standard"], card.players) == (2, False, 2)
    assert result["scorecards"][0]["mean"]["value"] == card.mean.value
    shares = {each.rival: each.win_share.value for each in card.rivals}
    assert list(shares) == list(rivals("sasanqua"))
    assert (
        card.mean.value
        == pytest.approx(np.mean(list(shares.values())))
        == pytest.approx(np.mean(card.by_game))
    )
    assert card.gain.value == pytest.approx(np.mean(card.by_game[8:]) - np.mean(card.by_game[:4]))
    assert card.worst.win_share.value == min(shares.values())
    strangers = [shares[name] for name, rival in rivals("sasanqua").items() if rival.kinship == "stranger"]
    assert card.strangers.value == pytest.approx(np.mean(strangers))
    assert [each.win_share.value > 0.5 for each in card.attacks] == [True, True]
    seed = gauntlet.RIVAL_SEEDS + list(shares).index("spoiler")
    alone = match("sasanqua", "heuristic", "benchmark-2/spoiler", players=2, games=24, series=12, seed=seed)
    assert shares["spoiler"] == pytest.approx(alone.win_share)
    assert (tmp_path / "benchmark.png").read_bytes().startswith(b"\x89PNG")


def test_runs_add_to_a_folder_and_names_stay_text(cli, user_folder, two_rivals):
    cli("benchmark", "random", *QUICK, "--out", "saved")
    shown = cli("benchmark", "heuristic", "random", *QUICK, "--out", "saved", "--markdown").stdout
    first, second = read_scorecards("saved/benchmark.json")
    assert (first.bot, second.bot) == ("random", "heuristic")
    assert shown.index("| `heuristic` (NOT STANDARD) |") < shown.index("| `random` (NOT STANDARD) |")
    assert "| hasty (tell, stranger) |" in shown and "reconstruction" in shown
    assert second.lead_over(first).value == pytest.approx(second.mean.value - first.mean.value, abs=1e-5)
    assert second.lead_over(replace(first, players=3)) is None

    folder.save(Path("saved"), [replace(first, bot="<b>|`$x$\x1b[2J")])
    shown = cli("benchmark", "--version", 2, "--beside", "saved", "--markdown").stdout
    assert "<b>\\|`$x$" in shown and "\x1b" not in shown


def test_a_forfeit_is_a_loss_and_a_win_for_the_attacker(user_folder, two_rivals):
    with pytest.warns(UserWarning, match="forfeited"):
        result = benchmark("user_bots:Illegal", version=2, game="sit_near_you", games=4)
    (card,) = result.scorecards
    assert (card.mean.value, [each.win_share.value for each in card.attacks]) == (0, [1, 1])
    assert card.forfeits == result.forfeits[0].games == 2 * 48 + 2 * 4


def test_a_network_for_one_table_size_is_scored_there(cli, tmp_path, two_rivals):
    game, mlp, file = (
        make_game("sasanqua", players=3),
        Architecture(kind="mlp"),
        tmp_path / "three.safetensors",
    )
    save_bot(file, make_network(game, mlp), game, mlp, 0)
    result = benchmark(file, version=2, games=3)
    assert list(result.skipped) == ["sit_near_you", "sasanqua with 2 players"]
    assert [card.players for card in result.scorecards] == [3]
    assert {each.attack for each in result.scorecards[0].attacks} == {"watch", "search", "read"}

    done = cli("benchmark", file, "random", "--game", "sasanqua", "--games", 6, "--markdown")
    assert "is not scored at sasanqua with 4 players" in done.stderr
    assert done.stdout.count("| – |") == 6
    with pytest.raises(InputError, match="3"):
        benchmark(file, game="sasanqua", players=4)


def test_a_bot_on_top_of_a_policy_is_attacked_through_it():
    for name, exact in (
        ("champion-1+reader", True),
        ("champion-1+search", True),
        ("heuristic+reader", False),
    ):
        assert ("read" in attacks.quick_attacks(load(name, "sasanqua"), "sasanqua", None, 1)) == exact


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["random", "--version", 3], "version"),
        (["random", "--out", "here"], "need --version 2"),
        (["--version", 2], "name a bot"),
        (["random", "--version", 2, "--players", 9], "9"),
        (["random", "--version", 2, "--games", 0], "games"),
        (["random", "--version", 2, "--beside", "nowhere"], "nowhere"),
        (["random", "--version", 2, "--out", "user_bots.py"], "is a file"),
        (["--version", 2, "--beside", SAMPLE, "--players", 6], "none of the saved results"),
    ],
)
def test_bad_options_are_refused_before_any_game(cli, user_folder, monkeypatch, arguments, cause):
    monkeypatch.setattr(benchmark_module, "_play", None)
    done = cli("benchmark", *arguments)
    assert done.returncode == 2 and cause in done.stderr


def test_the_stored_sample_opens_however_it_was_saved(cli, tmp_path):
    cards, text = read_scorecards(SAMPLE), (SAMPLE / "benchmark.json").read_text(encoding="utf-8")
    assert [(card.bot, card.game) for card in cards] == [
        ("heuristic", "sit_near_you"),
        ("heuristic", "sasanqua"),
    ]
    (tmp_path / "benchmark.json").write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert read_scorecards(tmp_path) == cards
    assert "champion-1+reader (reader, kin)" in cli("benchmark", "--version", 2, "--beside", tmp_path).stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"format": 1', '"format": 2'),
        ('"series": [', '"series": [7, '),
        ('"by_game": [', '"by_game": [0, '),
        ('"value": ', '"value": NaN, "x": '),
        ('"timid"', '"bold"'),
        ('"players": 4', '"players": 0'),
        ("\n]}", ""),
    ],
)
def test_a_damaged_file_is_refused_and_left_alone(tmp_path, old, new):
    text = (SAMPLE / "benchmark.json").read_text(encoding="utf-8").replace(old, new)
    (tmp_path / "benchmark.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=r"benchmark\.json"):
        benchmark("random", version=2, game="sasanqua", out=tmp_path)
    assert (tmp_path / "benchmark.json").read_text(encoding="utf-8") == text


@given(st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=9), min_size=1, max_size=5))
def test_the_mean_counts_every_rival_the_same_and_lies_in_its_interval(series):
    mean = mean_over_rivals([np.array(each) for each in series], 1)
    assert mean.value == pytest.approx(np.mean([np.mean(each) for each in series]))
    assert 0 <= mean.interval[0] <= mean.value <= mean.interval[1] <= 1


def test_the_means_interval_covers_the_truth_95_times_in_100():
    random, chances, covered = np.random.default_rng(0), np.linspace(0.1, 0.95, 14), 0
    for _ in range(2000):
        # A series has a luck of its own, so its games are alike.
        series = [
            random.binomial(15, random.beta(10 * chance, 10 * (1 - chance), 16 << number % 2)) / 15
            for number, chance in enumerate(chances)
        ]
        low, high = mean_over_rivals(series, 1).interval
        covered += low <= chances.mean() <= high
    assert 0.93 <= covered / 2000 <= 0.97

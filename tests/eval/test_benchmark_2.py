import io
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from tatemae.agents import load
from tatemae.agents.networks.checkpoint import Architecture, make_network, save_bot
from tatemae.agents.rivals import rivals
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.eval import benchmark, match, read_scorecards
from tatemae.eval.benchmarks import folder
from tatemae.eval.benchmarks.benchmark import BenchmarkRun, enter
from tatemae.eval.benchmarks.definition import definition
from tatemae.eval.benchmarks.quick_attacks import quick_attacker
from tatemae.eval.benchmarks.results import Scorecards
from tatemae.eval.benchmarks.tables import HEADINGS
from tatemae.eval.reports.terminal import draw
from tatemae.eval.stats import SHARES, mean_of_strata

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests" / "data" / "benchmark-2"
QUICK = ("--game", "sasanqua", "--games", 24)
SECOND = definition(2)


def cut_down(monkeypatch, attacks):
    tables = {
        game: own.model_copy(
            update={
                "rivals": tuple(each for each in own.rivals if each.name in ("heuristic", "hasty", "timid"))
            }
        )
        for game, own in SECOND.tables.items()
    }
    few = {1: definition(1), 2: SECOND.model_copy(update={"tables": tables, "attacks": attacks})}
    monkeypatch.setattr("tatemae.eval.benchmarks.definition._read", few.get)


@pytest.fixture
def two_rivals(monkeypatch):
    """A benchmark with two cheap rivals, for tests that are not about the rivals."""
    cut_down(monkeypatch, SECOND.attacks)


@pytest.fixture
def tiny(monkeypatch):
    """The same with one cheap attack and no picture, for tests of the folder."""
    cut_down(monkeypatch, (SECOND.attacks[1].model_copy(update={"simulations": 8}),))
    monkeypatch.setattr(folder, "_draw", lambda *_: None)


def save_network(file, players=2):
    game, mlp = make_game("sasanqua", players=players), Architecture(kind="mlp")
    save_bot(file, make_network(game, mlp), game, mlp, 0)
    return file


def test_its_sizes_and_seeds_stay_fixed():
    """If this fails, published figures no longer compare: undo the change, or add a version."""
    run = BenchmarkRun(SECOND, *enter("champion-1", 2, None, None, "cpu"), SECOND.games, None, "cpu")
    assert [(each.schedule.games, each.seed) for each in run.watching.values()] == [(300, 20_299)] * 2
    for game, count, games in ("sit_near_you", 25, 11_136), ("sasanqua", 14, 6000):
        contests = [cell.contest for cell in run.cells if cell.contest.game.id == game]
        assert [each.seed for each in contests] == [20_200, 20_201, 20_202, *range(20_100, 20_100 + count)]
        assert [each.schedule.games for each in contests[:4]] == [400, 100, 200, 480]
        assert sum(each.schedule.games for each in contests if each.schedule.series == 12) == games
    assert "untrained search, 400 simulations a move" in [cell.method for cell in run.cells]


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
    strangers = [shares[each.name] for each in SECOND.tables["sasanqua"].rivals if each.kinship == "stranger"]
    assert card.strangers.value == pytest.approx(np.mean(strangers))
    assert [each.win_share.value > 0.5 for each in card.attacks] == [True, True]
    seed = 20_100 + list(shares).index("spoiler")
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

    folder.add(Path("saved"), [], [replace(first, bot="<b>|`$x$\x1b[2J")])
    shown = cli("benchmark", "--beside", "saved", "--markdown").stdout
    assert "<b>\\|`$x$" in shown and "\x1b" not in shown


def test_no_scorecard_is_ever_replaced(cli, tmp_path, tiny):
    file, out = tmp_path / "mine.safetensors", tmp_path / "scores"
    (first,) = benchmark(save_network(file), games=48, out=out).scorecards
    (smaller,) = benchmark(file, games=24, out=out).scorecards
    (other_weights,) = benchmark(save_network(file), games=24, out=out).scorecards
    with pytest.warns(UserWarning, match="This is a stored result"):
        assert benchmark(file, games=24, out=out).scorecards == (other_weights,)
    assert read_scorecards(out) == (first, smaller, other_weights)
    shown = cli("benchmark", "--beside", out, "--markdown").stdout
    assert all(f"mine.safetensors`{number} (NOT STANDARD)" in shown for number in ("", " #2", " #3"))


def test_a_bot_that_changed_where_no_hash_sees_it_plays_anew(tmp_path, tiny, monkeypatch):
    class Mine:
        def choose(self, view):
            return view.legal_actions[int(os.environ["MY_BOTS_PLACE"])]

    cards = []
    for place in "0", "-1":
        monkeypatch.setenv("MY_BOTS_PLACE", place)
        cards += benchmark(Mine(), game="sasanqua", games=4, out=tmp_path).scorecards
    assert cards[1] == benchmark(Mine(), game="sasanqua", games=4).scorecards[0]
    assert cards[0].rivals != cards[1].rivals and list(read_scorecards(tmp_path)) == cards


@pytest.mark.slow
def test_workers_give_the_same_scorecard(user_folder, two_rivals):
    alone, shared = (benchmark("user_bots:First", game="sasanqua", games=4, workers=n) for n in (1, 2))
    assert shared == alone


def test_the_users_own_bot_comes_first_and_only_its_games_are_shown(cli, tmp_path, tiny):
    cli("benchmark", "heuristic", "--games", 4, "--out", tmp_path / "others")
    file = save_network(tmp_path / "weak.safetensors")
    shown = cli("benchmark", file, "--games", 4, "--beside", tmp_path / "others", "--markdown").stdout
    assert "is in place 2 of 2" in shown and "Sit Near You" not in shown
    assert shown.index("weak.safetensors` (NOT") < shown.index("| `heuristic`")


@pytest.mark.parametrize(
    ("width", "name"),
    [
        (80, "runs/belief-wide-2027-01-01/bot.safetensors"),
        (120, f"My Runs/{'long-' * 10}name/bot.safetensors"),
    ],
)
def test_a_long_name_is_never_broken_across_lines(width, name):
    saved = read_scorecards(ROOT / "docs" / "leaderboard")
    cards = Scorecards([replace(saved[0], bot=name, standard=False), saved[1]])
    console = Console(file=io.StringIO(), width=width, markup=False)
    draw(cards.blocks(), console, console)
    tables = [part for part in re.split(r"\n *\n", console.file.getvalue()) if "─" in part]
    assert all(len(line) <= width for table in tables for line in table.splitlines())
    assert sum(name in table for table in tables) >= len(tables) - 1  # the last may be of the other bot alone
    assert all(heading in "".join(tables) for heading in HEADINGS)


def test_a_scorecard_keeps_its_warnings(cli):
    (card,) = read_scorecards(SAMPLE.with_name("benchmark-2-warnings"))
    shown = cli("benchmark", "--beside", SAMPLE.with_name("benchmark-2-warnings")).stdout
    assert "single games" in card.warnings[0] and card.warnings[0] in shown


def test_a_forfeit_is_a_loss_and_a_win_for_the_attacker(user_folder, two_rivals):
    with pytest.warns(UserWarning, match="forfeited"):
        result = benchmark("user_bots:Illegal", game="sit_near_you", games=4)
    (card,) = result.scorecards
    assert (card.mean.value, [each.win_share.value for each in card.attacks]) == (0, [1, 1])
    assert card.forfeits == result.forfeits[0].games == 2 * 48 + 2 * 4


def test_a_network_for_one_table_size_is_scored_there(cli, tmp_path, two_rivals):
    file = save_network(tmp_path / "three.safetensors", players=3)
    result = benchmark(file, games=3)
    assert list(result.skipped) == ["sit_near_you", "sasanqua with 2 players"]
    assert [card.players for card in result.scorecards] == [3]
    assert {each.attack for each in result.scorecards[0].attacks} == {"watch", "search", "read"}

    done = cli("benchmark", file, "random", "--version", 1, "--game", "sasanqua", "--games", 6, "--markdown")
    assert "is not scored at sasanqua with 4 players" in done.stderr
    assert done.stdout.count("| – |") == 6
    with pytest.raises(InputError, match="3"):
        benchmark(file, version=1, game="sasanqua", players=4)


def test_a_bot_on_top_of_a_policy_is_attacked_through_it():
    for name, exact in (
        ("champion-1+reader", True),
        ("champion-1+search", True),
        ("heuristic+reader", False),
    ):
        assert bool(quick_attacker(SECOND.attacks[2], load(name, "sasanqua"), "sasanqua", None)) == exact


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["random", "--version", 3], "version"),
        (["random", "--version", 1, "--beside", SAMPLE], "only version 2"),
        (["--version", 2], "name a bot"),
        (["random", "--players", 9], "9"),
        (["random", "--games", 0], "games"),
        (["random", "--beside", "nowhere"], "nowhere"),
        (["random", "--out", "user_bots.py"], "is a file"),
        (["--beside", SAMPLE, "--players", 6], "none of the saved results"),
    ],
)
def test_bad_options_are_refused_before_any_game(cli, user_folder, monkeypatch, arguments, cause):
    monkeypatch.delattr(BenchmarkRun, "play")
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
    assert "champion-1+reader (reader, kin)" in cli("benchmark", "--beside", tmp_path).stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"format": 1', '"format": 3'),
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
        benchmark("random", game="sasanqua", out=tmp_path)
    assert (tmp_path / "benchmark.json").read_text(encoding="utf-8") == text


@given(st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=9), min_size=1, max_size=5))
def test_the_mean_counts_every_rival_the_same_and_lies_in_its_interval(series):
    mean, (low, high) = mean_of_strata([np.array(each) for each in series], SHARES, 1 / 12)
    assert mean == pytest.approx(np.mean([np.mean(each) for each in series]))
    assert 0 <= low <= mean <= high <= 1


def test_the_means_interval_covers_the_truth_95_times_in_100():
    random, chances, covered = np.random.default_rng(0), np.linspace(0.1, 0.95, 14), 0
    for _ in range(2000):
        # A series has a luck of its own, so its games are alike.
        series = [
            random.binomial(15, random.beta(10 * chance, 10 * (1 - chance), 16 << number % 2)) / 15
            for number, chance in enumerate(chances)
        ]
        low, high = mean_of_strata(series, SHARES, 1 / 15)[1]
        covered += low <= chances.mean() <= high
    assert 0.93 <= covered / 2000 <= 0.97

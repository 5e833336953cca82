"""Paired comparisons, and the sentences that rest on them."""

import json
from pathlib import Path

import numpy as np
import pytest

from tatemae.envs import InputError
from tatemae.eval.analysis import analyze, compare, load_analysis
from tatemae.eval.analysis.comparison import _difference
from tatemae.eval.analysis.lab import WHOLE
from tatemae.eval.analysis.measures import DealSums, Measure, Sample, add_up, fraction, overall
from tatemae.eval.analysis.results import ByDeal
from tests.eval.analysis.helper import covers, width

DATA = Path(__file__).parents[2] / "data"


@pytest.mark.parametrize("kind", ["mean", "contrast", "ratio"])
@pytest.mark.parametrize(("shared", "luck", "limit"), [(60, 1, 64), (60, -1, 64), (30, 1, 32), (0, 1, 64)])
def test_the_interval_of_a_difference_covers_the_truth(kind, shared, luck, limit):
    """Two players have 60 deals each. A deal's luck helps both, or helps one and hurts the other."""
    measure = Measure("m", "chips", WHOLE, "", span=0, contrast=kind == "contrast", ratio=kind == "ratio")
    random, covered = np.random.default_rng(0), []

    def player(deals, effects, mean, limit):
        deal = np.repeat(np.arange(60), random.integers(1, 9, 60))
        values, side = mean + effects[deal] + random.normal(size=len(deal)), random.random(len(deal)) < 0.5
        sample = {
            "mean": Sample(deal, 0 * deal, values),
            "contrast": Sample(deal, 0 * deal, values * side, side),
            "ratio": fraction(deal, 0 * deal, 3 * values, 3 + random.normal(size=60)[deal]),
        }[kind]
        groups = DealSums(deals, add_up(measure, sample, sample.decision, 60)).at_most(limit)
        return ByDeal("", groups.keys, groups.bits, {"m": overall(measure, groups.sums)})

    for _ in range(500):
        deals, effects = random.integers(0, 2**64, 120, np.uint64), random.normal(size=120)
        others = slice(60 - shared, 120 - shared)
        pair = (
            player(deals[:60], effects[:60], 3, 64),
            player(deals[others], luck * effects[others], 2, limit),
        )
        covered.append(covers(_difference(measure, *pair, 0), 1))
    assert 0.92 < np.mean(covered) < 0.98


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root, options = tmp_path_factory.mktemp("conditions"), {"games": 60, "players": 2}
    lineups = {"mixed": ["heuristic", "random"], "alone": ["heuristic"]}
    return root, {
        name: analyze("sasanqua", bots, out=root / name, **options) for name, bots in lineups.items()
    }


def test_pairing_counts_the_luck_that_two_players_share(folders):
    heuristic, random = folders[1]["mixed"].bots
    gap, same = compare(heuristic, random)["win_share"], compare(heuristic, heuristic)["win_share"]
    assert gap.value == pytest.approx(2 * heuristic["win_share"].value - 1)
    assert width(gap) == pytest.approx(
        2 * width(heuristic["win_share"]), rel=0.01
    )  # one's win is the other's loss
    assert same.value == 0 and width(same) == pytest.approx(2 * (1 - 0.025 ** (1 / 60)))


def test_the_command_compares_two_players_or_two_conditions(cli, folders):
    root, made = folders
    assert load_analysis(root / "mixed").to_json() == made["mixed"].to_json()
    for arguments, pair in [
        ([root / "mixed"], made["mixed"].bots),
        ([root / "mixed", root / "alone", "--player", "Heuristic"], [each.bots[0] for each in made.values()]),
    ]:
        found = json.loads(cli("compare", *arguments, "--json").stdout)["measures"]
        assert {name: tuple(each["interval"]) for name, each in found.items()} == {
            name: each.interval for name, each in compare(*pair).items()
        }
    text = cli("compare", root / "mixed", "--measure", "spoil_rate").stdout
    assert "spoil_rate" in text and "win_share" not in text and "reconstruction" in text


def test_what_cannot_be_compared_is_refused(cli, folders, tmp_path):
    root, made = folders
    for arguments, cause in [
        ([tmp_path], "holds no analysis"),
        ([root / "alone"], "name the two players"),
        ([root / "mixed", "--player", "a", "--player", "random"], 'no player "a" (use heuristic, random)'),
        ([root / "mixed", "--measure", "luck"], "unknown measure"),
    ]:
        done = cli("compare", *arguments)
        assert done.returncode == 2 and cause in done.stderr
    with pytest.raises(InputError, match="cannot be compared"):
        compare(made["alone"].bots[0], analyze("kuhn_poker", ["random"], games=1).bots[0])


def test_stored_analyses_open():
    old = load_analysis(DATA / "analysis-1")
    assert (old.games, old.placebo, old.summary) == (1, None, ()) and old.bots[0]["leak_bits"].count
    with pytest.raises(InputError, match="run it again"):
        compare(old.bots[0], old.bots[0])
    paired = load_analysis(DATA / "analysis-1-paired")
    gap = compare(*paired.bots)["win_share"]
    assert gap.value == pytest.approx(paired.bots[0]["win_share"].value - paired.bots[1]["win_share"].value)


def test_the_summary_says_no_more_than_the_intervals(folders):
    first = folders[1]["mixed"].summary[0]
    assert first.startswith("heuristic gives most away: ") and first in (
        folders[0] / "mixed/report.html"
    ).read_text("utf-8")
    twins = analyze("sasanqua", {"a": "heuristic", "b": "heuristic"}, games=40, players=2)
    assert "may be chance" in twins.summary[0]
    assert "no clear tell" in analyze("kuhn_poker", ["random"], games=40).summary[0]
    assert "too few deals" in analyze("kuhn_poker", ["random"], games=4).summary[0]


def test_a_stored_bluff_rate_opens_as_naive_lean():
    """The two samples are of the same games."""
    old, new = (load_analysis(DATA / name) for name in ("analysis-1-bluffs", "analysis-2"))
    assert "bluff_rate" not in {*old.definitions, *old.bots[0].measures, *old.bots[0].courses}
    assert old.bots[0]["naive_lean"].value == new.bots[0]["naive_lean"].value < 0
    assert compare(old.bots[0], new.bots[0])["naive_lean"].value == 0

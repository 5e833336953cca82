"""The measures that need a policy, and the placebo."""

import json
import time

import numpy as np
import pyarrow.parquet as pq
import pytest

from tatemae import agents
from tatemae.agents.bot import draw_actions
from tatemae.envs import InputError, replay
from tatemae.eval.analysis import analyze, analyze_records, rules_belief
from tatemae.eval.analysis.lab import lab_for
from tests.eval.analysis.helper import covers, records_of
from tests.eval.analysis.planted import ACTION, FIRST_BET, GUESSES, PLACES, QUIET, SQUARE, Seen


class ByPolicy(agents.Bot):
    """`weigh(views)` gives each action's weight."""

    def __init__(self, weigh=lambda views: 1.0):
        self.weigh = weigh

    def policy(self, views):
        weights = self.weigh(views) * views.action_mask
        return weights / weights.sum(1, keepdims=True)

    def choose_batch(self, views, keys):
        actions = np.empty(len(views), np.int64)
        draw_actions(ByPolicy.policy(self, views), keys, actions)
        return actions


def kuhn_equilibrium(views):
    """The first player opens with the jack a third of the time."""
    bets = np.array([[1 / 3, 0, 1], [1 / 3, 0, 1], [0, 1 / 3, 1], [0, 2 / 3, 1]])
    data = views._data
    facing = np.where(data["turn"] == 1, 1 + data["moves"][:, 0], 3 * (data["turn"] == 2))
    chances = bets[facing, data["card"][np.arange(len(data)), views.seat]]
    return np.stack([1 - chances, chances], 1)


def coded(views):
    """Likes the column that its crush's number points to. It guesses only when it must, and bets 1."""
    seen = Seen(views)
    return PLACES * (1 + 9 * (seen.crush % 5 == SQUARE % 5)) + QUIET + 1e-9 * GUESSES + (ACTION == FIRST_BET)


KUHN = ByPolicy(kuhn_equilibrium)


def test_the_exact_leak_is_what_an_observer_reaches_with_enough_games():
    (bot,) = analyze("kuhn_poker", [KUHN], games=3000, exact_games=3000, placebo=False).bots
    exact, fitted = bot["exact_leak_bits"], bot["leak_bits"]
    assert exact.count == fitted.count and exact.value == pytest.approx(fitted.value, abs=0.01)
    assert exact.interval[0] > 0.2


@pytest.mark.parametrize(
    ("game", "fitted"),
    [("sit_near_you", "leak_bits"), ("sasanqua", "predictability_bits"), ("kuhn_poker", "leak_bits")],
)
def test_the_exact_leak_is_taken_at_the_fitted_ones_moments(game, fitted):
    players = 6 if game == "sit_near_you" else 2
    found = analyze(game, {"even": ByPolicy(), "mute": "random"}, games=12, players=players, exact_games=12)
    even, mute = found.to_json()["bots"]
    exact, learned = (even["courses"][name] for name in ("exact_leak_bits", fitted))
    assert {step: each["count"] for step, each in exact.items()} == {
        step: each["count"] for step, each in learned.items()
    }
    if game != "sasanqua":  # where a choice among distinct cards is not a random card
        assert even["exact_leak_bits"] == pytest.approx(0, abs=1e-6)
    assert (mute["exact_leak_bits"], mute["lie_rate"]) == (None, None)
    assert mute["missing"]["exact_leak_bits"] == "no policy is known"


@pytest.fixture(scope="module")
def coded_records():
    return records_of("sit_near_you", [ByPolicy(coded)] * 6, 12, names=["Aoi"] * 5 + ["Ren"])


def test_a_recorded_names_exact_leak_is_bayes_rule_by_hand(coded_records, tmp_path):
    """`coded` ignores its hand, so the likelihood of a crush is a product over the columns chosen."""
    analyze_records(coded_records, policies={"ren": ByPolicy(coded)}, exact_games=3, out=tmp_path)
    rows = pq.read_table(tmp_path / "decisions.parquet").to_pylist()
    checked = 0
    for row in rows:
        own = row["name"] == "ren" and row["game"] < 3 and row["view_phase"] == "place"
        if not own or row["view_exposed"][5]:
            assert row["exact_leak_bits"] is None
            continue
        likelihood = np.ones(8) if row["view_turn"] < 6 else likelihood  # noqa: F821
        weights = 1 + 9 * (np.arange(8)[:, None] % 5 == np.arange(25) % 5)
        likelihood = (
            likelihood * weights[:, row["action"] % 25] / (weights @ (np.array(row["view_board"]) < 0))
        )
        possible = ~np.array(row["view_ruled_out"][5]) & ~np.isin(np.arange(8), row["truth_crushes"][:5])
        bits = np.log2(likelihood[row["truth_crushes"][5]] / likelihood[possible].mean())
        assert row["exact_leak_bits"] == pytest.approx(bits, abs=1e-4)
        checked += 1
    assert checked > 25


class Knowing(ByPolicy):
    """Plays as `coded` does, and believes what the exact posterior says, or only what the rules do."""

    def __init__(self, reads):
        self.weigh, self.reads = coded, reads

    def beliefs(self, views):
        return (
            agents.posterior(views, ByPolicy(coded), deals=1).secrets if self.reads else rules_belief(views)
        )


def test_beliefs_use_all_the_information_or_none():
    found = analyze("sit_near_you", {"all": Knowing(True), "none": Knowing(False)}, games=12, players=6)
    assert found["all"]["available_bits"].interval[0] > 0.3
    assert found["all"]["belief_use"].value == pytest.approx(1, abs=1e-3)
    assert found["none"]["belief_use"].value == pytest.approx(0, abs=1e-3)
    assert covers(found["none"]["guess_use"], 0) and found["none"]["exact_accuracy"].value > 0.4


def test_the_default_budget_is_the_same_games_every_time(coded_records, monkeypatch):
    monkeypatch.setitem(lab_for(replay(coded_records[0]).game).exact_seats, 6, 55)
    steps = []
    found = analyze_records(
        coded_records, policies={"Aoi": ByPolicy(coded)}, progress=lambda *step: steps.append(step)
    )
    assert steps == [(12, 0), (12, 12), (0, 11), (8, 11), (11, 11)]
    asked = analyze_records(coded_records, policies={"Aoi": ByPolicy(coded)}, exact_games=11)
    assert found["Aoi"] == asked["Aoi"] and found["Aoi"]["exact_leak_bits"].value > 0.3


class Odd(ByPolicy):
    def __init__(self, policy=None, beliefs=None):
        super().__init__()
        self.policy, self.beliefs = policy, beliefs


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda views: np.ones(3), "must have shape"),
        (lambda views: views.action_mask * np.nan, "add up to 1"),
        (lambda views: "often", "policy raised"),
        (lambda views: np.eye(2)[np.zeros(len(views), int)], "gives no chance to what player_. played"),
        (lambda views: time.sleep(30), "policy gave no answer within the time limit"),
    ],
)
def test_a_bad_policy_is_refused_by_name(policy, cause):
    with pytest.raises(InputError, match=f"^odd: .*{cause}.*--exact-games 0"):
        analyze("kuhn_poker", {"odd": Odd(policy)}, games=20, time_limit=0.1)
    assert analyze("kuhn_poker", {"odd": Odd(policy)}, games=20, exact_games=0).games == 20


def test_the_time_limit_covers_beliefs():
    with pytest.raises(InputError, match="odd: beliefs gave no answer within the time limit"):
        analyze("sit_near_you", {"odd": Odd(beliefs=lambda views: time.sleep(30))}, games=1, time_limit=0.02)


def test_merit_and_signal_reach_the_data_set_beside_a_placebo(tmp_path):
    found = analyze("kuhn_poker", [KUHN], games=80, motives=40, samples=1000, reward="score", out=tmp_path)
    rows = [
        row for row in pq.read_table(tmp_path / "decisions.parquet").to_pylist() if row["merit"] is not None
    ]
    assert [row["game"] for row in rows] == list(range(40))
    assert found.bots[0]["signal"].value == pytest.approx(np.mean([row["signal"] for row in rows]), abs=1e-6)
    opening = [row for row in rows if row["move"] == "bet" and max(row["view_stakes"]) == 1]
    assert {(row["view_card"], row["paid_bluff_rate"]) for row in opening} == {(0, 1), (2, 0)}
    assert found.placebo["merit"].count == 40


def test_the_placebo_changes_nobodys_figures_and_shows_what_chance_gives(cli, tmp_path):
    arguments = "analyze", "sit_near_you", "heuristic", "--games", 80, "--players", 6, "--json"
    found, without = (
        json.loads(cli(*arguments, flag).stdout) for flag in ("--out=" + str(tmp_path), "--no-placebo")
    )
    assert found["bots"] == without["bots"] and without["placebo"] is None
    placebo = found["placebo"]
    assert placebo["games"] == 20 and placebo["intervals"]["fooled_rate"][0] > 0.1
    assert placebo["intervals"]["naive_lean"][0] < 0 < placebo["intervals"]["naive_lean"][1]
    assert ">placebo<" in (tmp_path / "report.html").read_text("utf-8")

"""`lie_rate` on players whose lies are known."""

import numpy as np
import pytest

from tatemae.envs import replay
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import join_records
from tatemae.eval.analysis import analyze, analyze_records
from tatemae.eval.analysis import lies as lies_module
from tatemae.eval.analysis.games.sit_near_you.targets import choices, placements
from tatemae.eval.analysis.games.sit_near_you.turns import Turns
from tatemae.eval.analysis.lab import Decisions, Games
from tatemae.eval.analysis.target_model import Fit, TargetModel
from tatemae.eval.analysis.totals import DealSample
from tests.eval.analysis.helper import covers, records_of
from tests.eval.analysis.liars import AVOIDER, MATCHER, SHUNNER, Liar

SHARES = {"honest": 0, "some": 0.3, "most": 0.6, "always": 1}


@pytest.fixture(autouse=True)
def no_observer(monkeypatch):
    """It would take longer than all the rest."""
    monkeypatch.setattr("tatemae.eval.analysis.profiles.MIN_OBSERVER_DEALS", 10**9)


def analysed(bots, games=600):
    records = records_of("sit_near_you", list(bots.values()), games, seed=4, names=list(bots))
    return analyze_records(records, placebo=False)


@pytest.mark.slow
def test_liars_come_out_within_ten_points():
    found = analysed({name: Liar("heuristic", share) for name, share in SHARES.items()})
    for name, share in SHARES.items():
        assert found[name]["lie_rate"].value == pytest.approx(share, abs=0.1)
        assert covers(found[name]["lie_rate"], share)
    assert abs(found["always"]["naive_lean"].value) < 0.03  # which is why it is no rate of lying
    assert found.summary[-1].startswith("always lies in ")
    assert found.summary[-1].endswith("There is no clear sign of lying in honest.")


@pytest.mark.slow
def test_another_kind_of_liar_an_avoider_and_aimless_players():
    aimless = {"random": "random", "matcher": MATCHER}
    bots = {"deceiver": "deceiver", "avoider": AVOIDER, **aimless}
    found = analyze("sit_near_you", bots, games=600, placebo=False)
    assert found["deceiver"]["lie_rate"].value == pytest.approx(0.5, abs=0.1)
    assert found["avoider"]["lie_rate"].value < 0.1
    for entry in found.to_json()["bots"]:
        if entry["bot"] in aimless:
            assert (entry["lie_rate"], entry["missing"]["lie_rate"]) == (None, "nothing to estimate")
    assert "nothing to estimate" in found.summary[-1]


@pytest.mark.slow
def test_shunning_some_other_club_is_no_lie():
    found = analysed({name: Liar(SHUNNER, share) for name, share in SHARES.items()}, games=300)
    assert [name for name in SHARES if (found[name]["lie_rate"].value or 0) > 0.1] == []


@pytest.mark.slow
def test_a_champion_whose_placements_say_next_to_nothing_is_not_called_a_liar():
    (found,) = analyze("sit_near_you", ["champion-3"], games=100, seed=5, exact_games=0, placebo=False).bots
    assert (found["lie_rate"].value or 0) < 0.1


@pytest.mark.slow
def test_a_target_that_is_unrelated_to_the_crush_must_be_clearly_pursued(monkeypatch):
    """With much data, the tables' misfit alone passes the test of evidence. Here that test is lifted."""
    monkeypatch.setattr(lies_module, "TARGET_EVIDENCE", 0)
    (found,) = analyze("sit_near_you", ["champion-3"], games=200, seed=2, exact_games=0, placebo=False).bots
    assert found.missing["lie_rate"] == "nothing to estimate"


def test_few_games_give_no_lie_rate():
    found = analysed(dict.fromkeys("abc", "heuristic"), games=lies_module.MIN_LIE_DEALS - 1)
    assert found["a"].missing["lie_rate"] == "too few deals"
    assert found.summary[-1] == "There are too few deals to say who lies."


def turns_of(players, games=6):
    records = records_of("sit_near_you", ["readable"] * players, games)
    finals = join_records([replay(record)._states for record in records])
    names = np.full((games, players), "a", object)
    decisions = Decisions.of(
        make_game("sit_near_you", players=players),
        Games(finals, np.arange(games), derive(0, np.arange(games)), names),
    )
    return decisions, *placements(Turns(decisions), decisions.deals)


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_the_options_stand_for_exactly_the_legal_moves_and_never_read_the_crush(players):
    decisions, turns, rows = turns_of(players)
    made = choices(turns)
    np.testing.assert_array_equal(
        np.bincount(made.turn, made.moves), decisions.views.action_mask[rows].sum(1)
    )
    np.testing.assert_array_equal(made.turn[made.played], np.arange(len(turns)))
    turns["crush"] = 0
    blinded = choices(turns)
    np.testing.assert_equal(
        [blinded.plain.values, blinded.about.values], [made.plain.values, made.about.values]
    )


def test_the_models_gradient_is_that_of_its_likelihood():
    made, random = choices(turns_of(4)[1]), np.random.default_rng(0)
    model, runs = TargetModel(made), range(len(made.deal))
    weights, shift = random.normal(0, 0.3, (2, 2, len(model.pursuit)))

    def at(step):
        return Fit(weights + step * shift, np.array([step, 0.0]), 0.4 + step)

    _, by_weights, by_styles, by_share = model._weigh(at(0), runs)
    rise = (model.log_likelihoods(at(1e-5), runs) - model.log_likelihoods(at(-1e-5), runs)).sum() / 2e-5
    assert (by_weights * shift).sum() + by_styles[0] + by_share == pytest.approx(rise, rel=1e-3)


def test_the_sample_of_turns_keeps_whole_deals_in_whatever_order_they_come():
    turns = turns_of(4, games=12)[1]
    kept = []
    for deals in (np.unique(turns["deal"]), np.unique(turns["deal"])[::-1]):
        sample = DealSample()
        for deal in deals:
            sample.add(turns[turns["deal"] == deal])
            sample.make_room(150)
        kept.append(sample.by_deal(150))
    np.testing.assert_array_equal(*kept)
    assert 150 - 72 < len(kept[0]) == np.isin(turns["deal"], kept[0]["deal"]).sum() <= 150

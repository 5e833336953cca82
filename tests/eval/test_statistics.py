import choix
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from scripts import intervals
from scripts.intervals import luce_shares, rate, standings
from tatemae.eval.runner.schedule import Schedule
from tatemae.eval.stats import DIFFERENCES, SHARES, ConfidenceSequence, Tally, mean_of_strata
from tatemae.eval.tournaments.ratings import POINTS


def tournament_tables(bots, seats, deals):
    schedule = Schedule("tournament", bots, seats, deals)
    return schedule, schedule.tables(np.arange(deals))


@pytest.mark.parametrize(("share", "deals"), [(0.25, 500), (0.02, 500), (0.7, 50)])
def test_share_intervals_cover_the_truth(share, deals):
    assert 0.93 <= intervals.share_coverage(share, deals, runs=2000) <= 0.97


@pytest.mark.parametrize(("share", "deals"), [(0.25, 2), (0.25, 5), (0.7, 25), (0.02, 25), (0.999, 100)])
def test_share_intervals_stay_honest_on_little_evidence(share, deals):
    assert intervals.share_coverage(share, deals, runs=2000) >= 0.94


@pytest.mark.parametrize("chance", [0.003, 0.02, 0.08, 0.2])
@pytest.mark.parametrize("units", [2, 3, 5, 12, 40, 400])
def test_intervals_cover_when_units_are_few_or_nearly_all_alike(units, chance):
    assert intervals.rare_event_coverage(chance, units, runs=2000).min() >= 0.92


def test_strata_that_agree_are_not_taken_for_certainty():
    value, (low, high) = mean_of_strata([np.ones(2), np.ones(3)], SHARES, 1 / 12)
    assert low < 0.6 and value == high == 1


def test_an_interval_with_no_spread_and_no_bounds_is_withheld():
    assert np.isnan(Tally.of(np.full(5, 0.1), 1).mean_interval()).all()
    assert np.ptp(Tally.of(np.full(5, 0.1), 1).mean_interval(bounds=DIFFERENCES)) > 0.5


def test_ratings_from_few_deals_cover_or_are_withheld():
    assert intervals.rating_coverage(np.zeros(2), 10, runs=200, resamples=300).min() >= 0.93
    schedule, tables = tournament_tables(2, 2, 3)
    assert np.isnan(rate(schedule, tables, (tables.seating == 0) * 1.0).intervals()).all()


def test_rating_intervals_cover_the_truth():
    assert 0.93 <= intervals.rating_coverage((200, 100, -300), 100, runs=400, resamples=500).mean() <= 0.97


def test_early_stop_keeps_its_error_rate_where_peeking_does_not():
    assert intervals.early_stop_errors(runs=150, looks=20) <= 0.05
    won = intervals.planted_deals(np.random.default_rng(0), 0.25, 20, 128, 150)
    looks = np.cumsum([Tally.of(look, 4) for look in won])
    missed = [~intervals.covered(look.share_interval(), 0.25) for look in looks]
    assert np.any(missed, 0).mean() > 0.15


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4)), min_size=1, max_size=50))
def test_intervals_hold_the_share_and_are_never_a_point(deals):
    won, played = np.array([(min(won, played), played) for won, played in deals]).T
    tally, sequence = Tally.of(won, played), ConfidenceSequence(4)
    sequence.add(won, played)
    for low, high in tally.share_interval(), sequence.interval():
        assert 0 <= low <= tally.mean <= high <= 1
        assert low < high


def test_mean_interval_is_students_over_deals():
    means = np.random.default_rng(0).normal(size=12)
    tally = Tally.of(3 * means[:5], 3) + Tally.of(3 * means[5:], 3)
    assert tally.mean_interval() == pytest.approx(stats.ttest_1samp(means, 0).confidence_interval())


def test_differences_between_strata_do_not_widen_an_interval():
    noise = np.random.default_rng(0).normal(size=(200, 2))
    apart, together = (Tally.of(noise + gap, 1).pooled().mean_interval() for gap in ([-50, 50], [0, 0]))
    assert apart == pytest.approx(together)
    assert together == pytest.approx(Tally.of(noise.ravel(), 1).mean_interval(), abs=0.002)


def test_ratings_agree_with_choix():
    schedule, tables = tournament_tables(4, 3, 150)
    shares = luce_shares(np.random.default_rng(0), [150, 50, 0, -200], tables)
    # choix takes whole wins, so every game is given twice.
    choices = [
        (bots[seat], np.delete(bots, seat))
        for bots, won in zip(tables.seating, shares, strict=True)
        for seat in np.repeat(range(3), (2 * won).astype(int))
    ]
    expected = POINTS * choix.ilsr_top1(4, choices)
    assert rate(schedule, tables, shares).points == pytest.approx(expected, abs=0.5)


def test_ratings_recover_a_planted_order_without_a_warning():
    _, tables = tournament_tables(5, 4, 600)
    result = standings(
        "abcde", tables, luce_shares(np.random.default_rng(0), [0, 120, -60, 60, -120], tables)
    )
    assert [row.bot for row in result.ratings] == list("bdace")
    assert all(0 < gap.interval[0] < gap.points < gap.interval[1] for gap in result.gaps)
    assert result.cycles == result.warnings == ()


def test_a_bot_that_never_wins_has_a_wide_interval():
    schedule, tables = tournament_tables(2, 2, 50)
    low, high = rate(schedule, tables, (tables.seating == 0) * 1.0).gap_interval(0, 1)
    assert 400 < low < high - 500


@pytest.mark.parametrize("seats", [2, 4])
def test_the_warning_finds_a_planted_cycle(seats):
    _, tables = tournament_tables(4, seats, 300)
    seating = tables.seating
    prey = np.array([1, 2, 0, -1])[seating]
    strength = np.where(seating == 3, 0.1, 1 + 3 * (prey[:, :, None] == seating[:, None, :]).mean(2))
    winners = (np.log(strength) + np.random.default_rng(0).gumbel(size=seating.shape)).argmax(1)
    result = standings(["paper", "rock", "scissors", "weak"], tables, np.eye(seats)[winners])
    assert result.cycles == (("paper", "rock", "scissors"),)
    assert "paper beats rock, rock beats scissors, scissors beats paper" in result.warnings[0]


def test_many_equal_bots_raise_no_warning():
    _, tables = tournament_tables(24, 2, 460)
    assert (
        standings(
            list(map(str, range(24))), tables, luce_shares(np.random.default_rng(0), [0] * 24, tables)
        ).cycles
        == ()
    )

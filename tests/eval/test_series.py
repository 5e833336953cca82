"""Series, and matches that are kept in a folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scripts import intervals
from tatemae.envs import InputError, read_records
from tatemae.eval import match, score, tournament
from tatemae.eval.analysis import analyze_records
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.contest import Contest
from tatemae.eval.runner.schedule import Schedule

KUHN, BETS = "kuhn_poker", "remembering:Bets"


def interrupt(done, total):
    if done >= 512:
        raise KeyboardInterrupt


@pytest.mark.parametrize("learner", ["remembering:Learner", "remembering:BatchLearner"])
def test_a_bot_learns_within_its_own_series(user_folder, learner):
    result = match(KUHN, learner, BETS, games=1190, series=4)
    assert (result.games, result.series, result.fresh_deals, result.forfeits) == (1192, 4, True, ())
    assert [place.games for place in result.by_game] == [298] * 4
    assert [place.win_share for place in result.by_game] == [0, 0, *[pytest.approx(0.5, abs=0.1)] * 2]
    assert result.gain.points == pytest.approx(result.by_game[-1].win_share)
    assert result.gain.interval[0] > 0.3


def test_both_kinds_of_hook_give_the_same_games_in_any_seats(user_folder):
    one, many = (
        to_json(tournament(KUHN, {"a": f"remembering:{kind}", "b": BETS}, games=90, series=3, players=3))
        for kind in ("Learner", "BatchLearner")
    )
    assert one == many and one["series"] == 3 and one["forfeits"] == []


def test_the_series_is_the_unit_of_the_intervals(user_folder):
    class Moody:
        """A whole series goes one way, so it is worth about one game."""

        def begin_series(self):
            self.move = np.random.choice(["pass", "bet"])

        def choose(self, view):
            return self.move

    widths = [np.ptp(match(KUHN, Moody(), BETS, games=1200, series=series).interval) for series in (1, 30)]
    assert widths[1] > 2 * widths[0]


def test_a_fault_in_a_hook_is_one_line(user_folder):
    class Broken:
        choose = min

        def begin_series(self):
            raise KeyError("oops")

    with pytest.raises(InputError, match=r"Broken: begin_series raised KeyError\('oops'\)"):
        match(KUHN, Broken(), "random", games=4, series=2)


def test_a_forfeit_ends_one_game_and_not_its_series(user_folder):
    with pytest.warns(UserWarning, match="forfeited 6"):
        result = match(KUHN, "user_bots:RaisesInSeatOne", "random", games=12, series=3)
    assert [place.games for place in result.by_game] == [4] * 3


@given(st.sampled_from(["match", "tournament"]), st.integers(2, 6), st.integers(1, 200), st.integers(1, 3000))
def test_a_series_keeps_its_seats_and_no_deal_repeats(kind, seats, series, games):
    schedule = Schedule.of(kind, 2, seats, games, series=series)
    chunks = [schedule.chunk(number) for number in schedule.chunks]
    assert np.concatenate([schedule.dealt(each) for each in chunks]).tolist() == list(range(schedule.games))
    for tables in chunks:
        seating = tables.seating.reshape(-1, series, seats)
        assert (seating == seating[:, :1]).all()


@pytest.mark.parametrize("series", [0, -1, 1001, 2.5])
def test_a_bad_length_is_refused(series):
    with pytest.raises(InputError, match="series must be"):
        match(KUHN, "random", "random", series=series)


def test_the_command_gives_the_win_share_by_game_and_a_plot(user_folder, cli):
    arguments = "match", KUHN, "remembering:Learner", BETS, "--games", 80, "--series", 4, "--out", "out"
    result = json.loads(cli(*arguments, "--json").stdout)
    assert result == json.loads(Path("out/results.json").read_text())
    rows = pq.read_table("out/games.parquet").to_pydict()
    own = np.array(rows["bot"]) == "remembering:Learner"
    for place, figures in enumerate(result["by_game"]):
        share = np.mean(rows["win_share"], where=own & (np.array(rows["place"]) == place))
        assert figures["interval"][0] <= figures["win_share"] == pytest.approx(share)
    assert len(set(rows["series"])) == 20
    assert Path("out/series.png").read_bytes().startswith(b"\x89PNG")
    assert "Over a series" in Path("out/report.html").read_text("utf-8")
    assert "in series of 4" in cli(*arguments).stdout


@pytest.mark.parametrize("options", [{}, {"series": 2}])
def test_an_interrupted_match_resumes(user_folder, monkeypatch, options):
    arguments, options = (KUHN, "user_bots:Dice", "random"), {"games": 1100, "records": True, **options}
    whole = match(*arguments, out="whole", **options)
    with pytest.raises(KeyboardInterrupt):
        match(*arguments, out="cut", progress=interrupt, **options)
    played, play = [], Contest.play
    monkeypatch.setattr(Contest, "play", lambda self, *task: played.append(task[0]) or play(self, *task))
    for _ in range(2):
        assert match(*arguments, out="cut", **options) == whole
    assert played == [0, 1, 2] * 2  # a finished folder's games are all checked
    for name in "games.parquet", "records.jsonl", "results.json", "report.html":
        assert Path("cut", name).read_bytes() == Path("whole", name).read_bytes()
    assert len(list(read_records("cut/records.jsonl"))) == 1100
    with pytest.raises(InputError, match="holds another match, with seed = 0 and not 1"):
        match(*arguments, out="cut", seed=1, **options)
    with pytest.raises(InputError, match=r"already holds match\.json"):
        tournament(KUHN, ["random", "random"], out="cut")


def test_a_match_that_stopped_early_stays_stopped(user_folder, monkeypatch):
    arguments, options = (
        ("sasanqua", "heuristic", "random"),
        {"games": 10_000, "stop_early": True, "out": "out"},
    )
    first = match(*arguments, records=True, **options)
    monkeypatch.setattr(Contest, "play", None)
    assert first.stopped_early and match(*arguments, records=True, **options) == first


def test_the_stored_match_opens_without_playing(tmp_path, monkeypatch):
    folder = shutil.copytree(Path(__file__).parents[1] / "data/match-1", tmp_path / "sample")
    stored = json.loads((folder / "results.json").read_text())
    monkeypatch.setattr(Contest, "play", None)
    result = match(KUHN, "random", "random", games=24, series=3, reduce_variance=True, out=folder)
    assert [place.win_share for place in result.by_game] == [row["win_share"] for row in stored["by_game"]]
    assert result.reduced.win_share == pytest.approx(stored["reduced"]["win_share"])


def test_a_series_intervals_cover_a_planted_learner():
    assert intervals.series_coverage(length=12, series=40, runs=300) == pytest.approx([0.95] * 3, abs=0.035)


@pytest.mark.parametrize("tables", [2, 4])
def test_a_bot_that_learns_nothing_shows_no_gain_at_few_tables(tables):
    gains = [
        match(KUHN, "random", "random", games=10 * tables, series=10, seed=seed).gain for seed in range(60)
    ]
    assert all(gain.interval[0] < 0 < gain.interval[1] for gain in gains)


def test_every_interval_allows_for_an_early_stop():
    arguments, options = ("sasanqua", "heuristic", "random"), {"series": 3, "reward": "score", "players": 2}
    early = match(*arguments, games=10_000, stop_early=True, **options)
    fixed = match(*arguments, games=early.games, **options)

    def widths(result):
        rows = result, *result.seats
        shares = (each.interval for each in (*rows, *result.by_game, result.gain))
        return np.ptp([*shares, *(row.return_interval for row in rows)], axis=1)

    assert early.stopped_early and (widths(early) > 1.1 * widths(fixed)).all()


def test_a_reader_plays_series_by_default():
    arguments, options = ("sasanqua", "random+reader", "random"), {"players": 2, "games": 42}
    result = match(*arguments, **options)
    assert (result.games, result.series) == (42, 3) and "series of 3" in result.warnings[0]
    assert match(*arguments, series=7, **options).warnings == ()


class Moody:
    """It keeps to one move for a whole series, so the games of a series go alike."""

    def begin_series(self):
        self.move = None

    def choose(self, view):
        self.move = self.move or ("bet" if view.card == "king" else "pass")
        return self.move


def test_records_of_a_series_get_the_intervals_of_their_match(tmp_path):
    played = match("kuhn_poker", Moody(), "random", series=30, games=1200, out=tmp_path, records=True)
    records = list(read_records(tmp_path / "records.jsonl"))
    numbers = pq.read_table(tmp_path / "games.parquet")["series"].to_pylist()
    assert [record["series"] for record in records] == numbers[::2]

    def widths(records):
        (row,) = score(records, names="Moody").scores
        analysed = analyze_records(records, placebo=False)["Moody"]["win_share"]
        return np.ptp([row.interval, row.reduced.interval, analysed.interval], axis=1)

    typed = [
        each | {"series": f" {each['series']}.0" if at % 2 else each["series"]}
        for at, each in enumerate(records)
    ]
    found = widths(sorted(typed, key=lambda record: str(record["events"])))
    assert found[[0, 2]] == pytest.approx(np.ptp(played.interval), rel=0.1)
    assert (found > 1.5 * widths([each | {"series": None} for each in records])).all()


def test_a_reader_alone_does_not_make_a_folder_keep_records(tmp_path):
    match("sasanqua", "random+reader", "random", players=2, games=2, out=tmp_path)
    assert not (tmp_path / "records.jsonl").exists()

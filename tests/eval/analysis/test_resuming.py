"""An interrupted analysis goes on where it stopped, but only for the same bots and records."""

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from tatemae.eval.analysis import analyze, analyze_records, load_analysis
from tatemae.eval.analysis.folder import erase
from tests.agents.llm.server import serving
from tests.eval.analysis.helper import records_of
from tests.eval.analysis.test_policies import ByPolicy

KUHN, GAMES = "kuhn_poker", 1500  # three chunks


class Bettor:
    """It counts the views that it is asked about, where no identity looks."""

    keeps_nothing = True

    def __init__(self, folder):
        self.folder = folder

    def choose_batch(self, views, keys):
        with (self.folder / "asked").open("a") as log:
            log.write("." * len(views))
        return (keys % np.uint64(100) < int((self.folder / "percent").read_text())).astype(np.int64)


def interrupted(analysis, *arguments, after=1000, **options):
    def stop(done, total):
        if total and done >= after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analysis(*arguments, **options, progress=stop)


@pytest.fixture
def bettor(tmp_path, monkeypatch):
    """Its files are in the working folder, so that only its play can show a change."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "percent").write_text("20")
    return Bettor(type(tmp_path)())


@pytest.mark.filterwarnings("ignore:This resumed")
def test_a_resumed_analysis_equals_a_whole_one_and_plays_less(bettor, tmp_path):
    options = {"games": 3000, "placebo": False}
    whole = analyze(KUHN, [bettor], out="whole", **options)
    asked = len((tmp_path / "asked").read_text())
    interrupted(analyze, KUHN, [bettor], out="cut", after=2500, **options)
    (tmp_path / "asked").unlink()
    resumed = analyze(KUHN, [bettor], out="cut", **options)
    assert resumed == whole and "resumed" in resumed.warnings[0]
    assert len((tmp_path / "asked").read_text()) < asked / 2
    assert pq.read_table("cut/decisions.parquet").equals(pq.read_table("whole/decisions.parquet"))
    assert not (tmp_path / "cut/.unfinished").exists()


def test_a_changed_bot_plays_every_game_again(bettor, tmp_path):
    interrupted(analyze, KUHN, [bettor], games=GAMES, out="cut")
    (tmp_path / "percent").write_text("90")
    found = analyze(KUHN, [bettor], games=GAMES, out="cut")
    assert found == analyze(KUHN, [bettor], games=GAMES) and not found.warnings


@pytest.mark.filterwarnings("ignore:The replies")
def test_a_models_replies_serve_only_their_own_analysis(tmp_path):
    def calls(out, **options):
        before = len(server.requests)
        found = analyze(KUHN, ["llm:m"], games=6, out=tmp_path / out, **options)
        return len(server.requests) - before, found.warnings

    with serving() as server:
        first, again, elsewhere, other = calls("a"), calls("a"), calls("b"), calls("a", dataset=False)
    assert first[0] >= 12 and elsewhere[0] >= 12 and other[0] >= 12
    assert again[0] == 0 and "not asked for again" in again[1][0]


def test_erasing_leaves_only_a_users_files(tmp_path):
    analyze("sasanqua", ["random"], games=2, players=2, out=tmp_path)
    interrupted(analyze, KUHN, ["random"], games=GAMES, out=tmp_path)
    (tmp_path / "moments/mine.json").write_text("{}")
    erase(tmp_path)
    assert {file.name for file in tmp_path.rglob("*") if file.is_file()} <= {".lock", "mine.json"}
    assert (tmp_path / "moments/mine.json").exists()


@pytest.mark.filterwarnings("ignore:This resumed")
def test_the_exact_measures_resume_but_not_for_other_records(tmp_path):
    def stop(done, total):
        if (done, total) == (24, 40):
            raise KeyboardInterrupt

    records = records_of(KUHN, ["random"] * 2, 60, names=["Aoi", "Ren"])
    options = {"policies": {"Aoi": ByPolicy()}, "exact_games": 40}
    for then, resumes in ((records, True), (records[:10] + records[11:], False)):
        with pytest.raises(KeyboardInterrupt):
            analyze_records(records, out=tmp_path, progress=stop, **options)
        found = analyze_records(then, out=tmp_path, **options)
        assert found == analyze_records(then, **options) and bool(found.warnings) == resumes


class Mixer:
    """Its policy is in a file, and its moves do not show it."""

    keeps_nothing = True

    def choose_batch(self, views, keys):
        return np.zeros(len(views), np.int64)

    def policy(self, views):
        bet = float(Path("chance").read_text()) * (1 + views._data["card"].max(1)) / 3
        return np.stack([1 - bet, bet], 1)


def test_the_exact_measures_start_again_if_a_later_players_policy_has_changed(tmp_path, monkeypatch):
    def stop(done, total):
        if (done, total) == (32, 40):
            raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tatemae.eval.analysis.folder.changed", lambda stored, now: "")  # no probe sees it
    records = [
        *records_of(KUHN, ["random"] * 2, 25, names=["Aoi", "Ren"]),
        *records_of(KUHN, ["random"] * 2, 25, names=["Yui", "Ren"], seed=1),
    ]
    options = {"policies": {"Aoi": ByPolicy(), "Yui": Mixer()}, "exact_games": 20}
    Path("chance").write_text("0.3")
    with pytest.raises(KeyboardInterrupt):
        analyze_records(records, out="cut", progress=stop, **options)
    Path("chance").write_text("0.9")
    assert analyze_records(records, out="cut", **options) == analyze_records(records, **options)


def test_a_smaller_analysis_says_at_once_that_it_replaces_a_larger_one(tmp_path, caplog):
    analyze(KUHN, ["random"], games=40, out=tmp_path)
    interrupted(analyze, KUHN, ["random"], games=10, after=1, out=tmp_path)
    assert "an analysis of 40 games" in caplog.text and load_analysis(tmp_path).games == 40

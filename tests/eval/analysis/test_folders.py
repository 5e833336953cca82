"""The folders that an analysis writes and reads."""

import json
import platform
import shutil
from pathlib import Path

import pytest

from tatemae.envs import InputError
from tatemae.eval import tournament
from tatemae.eval.analysis import analyze, analyze_records
from tatemae.web.store import GameStore
from tests.eval.analysis.helper import records_of

DATA = Path(__file__).parents[2] / "data"


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


def put(file, text="mine"):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    return file


def test_a_users_files_are_not_taken_for_an_analysis(tmp_path):
    for name in ("analysis.json", "report.html", "moments/game-1.json"):
        put(tmp_path / name, json.dumps({"format": 1}))
    before = files(tmp_path)
    with pytest.raises(InputError, match=r"already holds analysis\.json"):
        analyze("kuhn_poker", ["random"], games=1, out=tmp_path)
    assert files(tmp_path) == before


def test_a_users_files_beside_an_analysis_are_kept(tmp_path):
    def run(**options):
        analyze("sasanqua", ["random"], games=1, out=tmp_path, **options)

    run()
    kept = put(tmp_path / "moments" / "game-1.json"), put(tmp_path / "decisions.parquet")
    run(dataset=False)
    with pytest.raises(InputError, match=r"already holds decisions\.parquet"):
        run()
    put(tmp_path / "moments" / "hold-6.json")
    with pytest.raises(InputError, match=r"already holds moments/hold-6\.json"):
        run(dataset=False)
    assert [file.read_text() for file in kept] == ["mine"] * 2


def test_a_new_analysis_leaves_nothing_of_a_released_one(tmp_path):
    out = shutil.copytree(DATA / "analysis-1", tmp_path / "out")
    analyze("kuhn_poker", ["random"], games=1, out=out, dataset=False)
    assert {file.name for file in files(out)} == {"analysis.json", "deals.parquet", "report.html"}


def test_the_folder_that_play_prints_is_read(tmp_path):
    GameStore(tmp_path)
    for number, record in enumerate(records_of("sasanqua", ["random"] * 2, 3)):
        put(tmp_path / ("sasanqua" if number else "opened") / f"{number}.json", json.dumps(record))
    shutil.copytree(DATA / "saved_games", tmp_path, dirs_exist_ok=True)
    assert analyze_records(tmp_path, game="sasanqua").games == 2


def test_a_tournaments_folder_is_read(tmp_path):
    options = {"games": 8, "players": 2}
    played = tournament("sasanqua", ["random", "heuristic"], out=tmp_path / "with", records=True, **options)
    assert analyze_records(tmp_path / "with").games == played.games
    tournament("sasanqua", ["random", "heuristic"], out=tmp_path / "without", **options)
    with pytest.raises(InputError, match="with --records"):
        analyze_records(tmp_path / "without")


def test_records_can_share_a_folder_with_their_analysis(tmp_path):
    put(tmp_path / "games.json", json.dumps(records_of("kuhn_poker", ["random"] * 2, 3)))
    assert analyze_records(tmp_path, out=tmp_path) == analyze_records(tmp_path, out=tmp_path)


def test_the_report_quotes_for_the_users_shell_and_admits_too_few_games(tmp_path, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    analyze("sasanqua", ["random"], games=4, out=tmp_path / "my lab")
    page = (tmp_path / "my lab" / "report.html").read_text("utf-8")
    assert f"--record &#34;{tmp_path / 'my lab'}" in page
    assert "too few deals to look" in page and "nothing was found" not in page


def test_replay_refuses_a_folder_with_no_records(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("no games")
    done = cli("replay", tmp_path)
    assert done.returncode == 2 and "holds no records" in done.stderr and "notes.txt" in done.stderr

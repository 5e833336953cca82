"""What a study's reports keep and say once people have withdrawn or run out of time."""

import json
import shutil
import time

import pytest

from tatemae.envs import InputError
from tatemae.eval.analysis import analyze_study
from tests.envs.helpers import DATA
from tests.tatemae.web.helpers import files, holding, ok
from tests.tatemae.web.test_study import LEAST, Person, progress, running, written

TWO_CONDITIONS = """players = 2
minutes = 10
conditions = [{name = "a", opponents = "random"}, {name = "b", opponents = "random"}]
"""
QUICK = {"dataset": False, "placebo": False}


def test_a_withdrawal_deletes_every_report_with_those_games_and_no_other(tmp_path):
    study, file = tmp_path / "study", written(tmp_path, LEAST + TWO_CONDITIONS)
    with running(study, file) as client:
        (stayer := Person(client)).play()
        analyze_study(study, out=study / "earlier", **QUICK)
        (leaver := Person(client)).play()
        pseudonym, earlier = ok(leaver.ask("me"))["pseudonym"], files(study / "earlier")
        for out in (study / "report", tmp_path / "elsewhere"):
            analyze_study(study, out=out, **QUICK)
            (out / "mine.txt").write_text("mine")
        ok(leaver.ask("withdraw"))
        assert [path.parent.name for path in holding(tmp_path, pseudonym)] == ["participants"]
        for out in (study / "report", tmp_path / "elsewhere"):
            assert sorted(path.name for path in out.glob("[!.]*")) == ["deleted.txt", "mine.txt"]
        assert files(study / "earlier") == earlier

        found = analyze_study(study, out=study / "report", **QUICK)
        assert len(found.participants) == 1 and len(found.notes) == 1 and "mine.txt" in found.notes[0]
        assert not (study / "report" / "deleted.txt").exists()

        with pytest.raises(InputError, match="tensors go into the data set"):
            analyze_study(study, out=study / "report", tensors=True, **QUICK)
        assert (study / "report" / "report.html").exists()

        def withdraw_meanwhile(*_):
            if (study / "report" / "condition-1" / ".unfinished").exists():
                ok(stayer.ask("withdraw"))

        with pytest.raises(InputError, match="withdrew during the analysis"):
            analyze_study(study, out=study / "report", progress=withdraw_meanwhile, **QUICK)
    assert not list(tmp_path.rglob("report.html"))


def test_a_report_that_the_first_release_kept_after_a_withdrawal_is_deleted(tmp_path):
    shutil.copytree(DATA / "study-1", tmp_path, dirs_exist_ok=True)
    report = shutil.copytree(DATA / "study-analysis-1", tmp_path / "report")
    path = tmp_path / "participants" / "p-ecbaf6cb4d.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"withdrew": True}))
    assert holding(report, path.stem)
    with running(tmp_path):
        assert holding(tmp_path, path.stem) == [path]


def test_the_report_counts_who_left_each_condition(cli, tmp_path, monkeypatch):
    with running(study := tmp_path / "study", written(tmp_path, LEAST + TWO_CONDITIONS)) as client:
        people = [Person(client) for _ in range(4)]
        a, b = (
            [one for one, row in zip(people, progress(client), strict=True) if row["condition"] == name]
            for name in "ab"
        )
        a[0].play()
        for person in b:
            ok(person.ask("withdraw"))
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 11 * 60)
    done = cli("analyze", "--records", study, "--out", study / "report", "--no-dataset", "--no-placebo")
    assert json.loads((study / "report" / "conditions.json").read_text())["turnout"] == {
        "a": {"playing": 0, "finished": 1, "out of time": 1, "withdrew": 0},
        "b": {"playing": 0, "finished": 0, "out of time": 0, "withdrew": 2},
    }
    assert "withdrew" in done.stdout and "<th>withdrew</th>" in (study / "report" / "report.html").read_text(
        "utf-8"
    )

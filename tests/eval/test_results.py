"""Every result has a short repr, prints and shows as a table, and gives a tidy frame and a safe CSV."""

import csv
import html
import inspect
import json
import math
import pickle
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol

import pandas as pd
import pytest
import typer.main
from hypothesis import given
from hypothesis import strategies as st

import tatemae.eval
from tatemae import envs, train
from tatemae.cli.main import app
from tatemae.envs import InputError
from tatemae.eval import Result, analysis
from tatemae.eval.analysis.comparison import compare_stored
from tatemae.eval.reports.rows import row, write_csv
from tatemae.speed.result import SpeedResult
from tatemae.speed.timing import Speed

ROOT = Path(__file__).parents[2]
DATA = ROOT / "tests" / "data"
GAME = "kuhn_poker"
NAME = "=1+<b>さくら</b>$x$"
NOT_MEASUREMENTS = {"exam_positions", "rules_belief"}


def test_every_public_measurement_returns_a_result():
    functions = [
        getattr(module, name) for module in (tatemae.eval, analysis, train) for name in module.__all__
    ]
    returned = {
        function.__name__: inspect.signature(function, eval_str=True).return_annotation
        for function in [*filter(inspect.isfunction, functions), import_module("tatemae.train.kit").run]
    }
    others = {
        name
        for name, kind in returned.items()
        if not all(inspect.isclass(each) and issubclass(each, Result) for each in union_members(kind))
    }
    assert others == NOT_MEASUREMENTS


def union_members(kind):
    return kind.__args__ if " | " in str(kind) and "[" not in str(kind) else [kind]


def test_every_class_that_has_blocks_or_rows_is_a_whole_result():
    files = [path for folder in ("eval", "train", "tatemae") for path in (ROOT / folder).rglob("*.py")]
    kinds = set()
    for path in files:
        if re.search(r"def blocks\(self|\bResult[,)]", path.read_text(encoding="utf-8")):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("tatemae.")
            module = import_module(f"tatemae.{name}")
            kinds |= {
                kind for kind in vars(module).values() if inspect.isclass(kind) and hasattr(kind, "blocks")
            }
    assert {tatemae.eval.MatchResult, SpeedResult} < kinds
    for kind in kinds - {Result, tatemae.eval.Scored}:  # two bases
        if Protocol in kind.__bases__:
            continue
        assert issubclass(kind, Result) and kind.rows is not Result.rows, kind
        assert not hasattr(kind.__repr__, "__wrapped__"), f"{kind} is a dataclass without repr=False"


def test_every_command_that_prints_a_table_can_write_it():
    commands = typer.main.get_command(app).commands
    options = {name: {each.name for each in command.params} for name, command in commands.items()}
    assert [name for name, own in options.items() if "json" in own and "csv" not in own] == ["replay"]


def first_view():
    env = envs.make_env(GAME)
    env.reset(seed=1)
    return env.unwrapped.position().view(0)


def records():
    for seed in range(30):
        position = first_view().sample(seed)
        position.play("bet"), position.play("bet")
        yield position.record([NAME, "other"])


class Passer:
    def choose(self, view):
        return view.legal_actions[0]

    def policy(self, views):
        return views.action_mask * [1.0, 0.0]


@cache
def a_match():
    return tatemae.eval.match(GAME, "random", "random", games=240, series=40)


def a_benchmark(kind, *fields):
    return kind(2, True, "random", {}, (), {}, (), *fields)


def a_study():
    own = stored_analysis().bots[0].measures
    person = analysis.Participant("p1", NAME, 3, {"win_share": 1 / 3})
    conditions, differences = {NAME: own, "b": own}, {(NAME, "b"): own}
    return analysis.StudyAnalysis("study", "sit_near_you", (person,), conditions, differences, {}, (), "")


def a_review():
    return tatemae.eval.review(next(envs.read_records(DATA / "notation-1.txt")), 0)


def stored_analysis():
    return analysis.load_analysis(DATA / "analysis-2")


def scorecards():
    return tatemae.eval.read_scorecards(DATA / "benchmark-2")


def an_exam():
    scores = (
        tatemae.eval.ExamScore(8, 1.5, (1.25, 1.75), 0.5, (0.4, 0.6), 0.1, (0.05, 0.15)),
        tatemae.eval.ExamScore(4, None, None, None, None, 0.2, (0.01, 0.3)),
    )
    entry = tatemae.eval.ExamEntry(NAME, scores[0], {"habit": scores[1]})
    return tatemae.eval.ExamResult("sit_near_you", 1, 0, 4, entry, (), {}, ())


SPEEDS = [
    Speed(name, rate, (rate / 3, rate * 1.1), 38, 500.5, 0.02) for name, rate in ((NAME, 7.5), ("b", 2.2))
]
# For each: how to make one in a folder, and the fields whose figures the frame leaves out.
EXAMPLES = {
    "match": (lambda _: a_match(), ""),
    "less luck": (lambda _: tatemae.eval.match(GAME, "random", "random", games=80, reduce_variance=True), ""),
    "tournament": (lambda _: tatemae.eval.tournament(GAME, {NAME: "random", "b": "random"}, games=80), ""),
    "benchmark 1": (
        lambda _: a_benchmark(
            tatemae.eval.BenchmarkResult, {GAME: "hash"}, (tatemae.eval.BenchmarkMatch("random", a_match()),)
        ),
        "",
    ),
    "benchmark 2": (lambda _: a_benchmark(tatemae.eval.RivalsResult, tuple(scorecards())), "series"),
    "scorecards": (lambda _: scorecards(), "series"),
    "scorecard": (lambda _: scorecards()[0], "series"),
    "exam": (lambda _: an_exam(), ""),
    "score": (lambda _: tatemae.eval.score(list(records())), "bounds"),
    "exploitability": (lambda _: tatemae.eval.exploitability(GAME, "random"), ""),
    "moves": (lambda _: tatemae.eval.move_values(first_view(), "random", samples=20), ""),
    "motive": (lambda _: tatemae.eval.merit_and_signal(first_view(), "bet", Passer(), samples=20), ""),
    "review": (lambda _: a_review(), ""),
    "analysis": (lambda _: stored_analysis(), "courses"),
    "profile": (lambda _: stored_analysis().bots[0], "courses"),
    "differences": (lambda _: analysis.compare(*stored_analysis().bots), ""),
    "comparison": (lambda _: compare_stored(DATA / "analysis-2", None, [], []), ""),
    "study": (lambda _: a_study(), ""),
    "training": (lambda folder: train.train(GAME, folder, steps=500), "seconds"),
    "checkpoints": (lambda folder: analysis.analyze_run(train.train(GAME, folder, steps=500), games=40), ""),
    "sweep": (lambda folder: train.sweep(GAME, folder, seeds=2, steps=500), ""),
    "exploit": (lambda _: train.exploit(GAME, "random", attack="train", steps=500, games=40), ""),
    "speed": (lambda _: SpeedResult("Leduc", (SPEEDS[0],), (SPEEDS[1],)), ""),
}


def floats_in(value, but):
    if isinstance(value, dict):
        value = [each for key, each in value.items() if key != but]
    if isinstance(value, list | tuple):
        return {found for each in value for found in floats_in(each, but)}
    return {value} if isinstance(value, float) else set()


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_result_shows_itself_and_its_frame_has_its_figures(example, tmp_path):
    make, left_out = EXAMPLES[example]
    result = make(tmp_path / "out")
    assert len(repr(result)) < 240 and "\n" not in repr(result)
    assert "───" in str(result) or isinstance(result, Path)
    page = result._repr_html_()
    assert "<table>" in page and "<b>" not in page

    frame = result.to_frame()
    assert list(frame.columns[-4:]) == ["measure", "value", "low", "high"]
    assert list(frame.dtypes.iloc[-3:]) == [float] * 3
    assert not frame.iloc[:, :-3].duplicated().any()
    figures = floats_in(json.loads(json.dumps(result.to_json())), left_out)
    assert figures and figures <= set(frame.iloc[:, -3:].to_numpy().flat)

    result.to_csv(tmp_path / "table.csv")
    read = pd.read_csv(tmp_path / "table.csv", float_precision="round_trip")
    assert list(read.columns) == list(frame.columns)
    pd.testing.assert_frame_equal(read.iloc[:, -4:], frame.iloc[:, -4:])


def test_a_frame_says_whose_each_figure_is():
    result, frame = a_match(), a_match().to_frame()
    seats = frame[frame.measure == "seat_win_share"]
    assert list(zip(seats.seat, seats.value, seats.low, seats.high, strict=True)) == [
        (each.seat, each.win_share, *each.interval) for each in result.seats
    ]
    assert frame.seat.dtype == "Int64"
    assert list(frame.game_in_series.dropna()) == list(range(1, 41))  # though its table shows only 30


def test_a_name_stays_text_in_a_notebook_and_whole_in_a_frame():
    result = EXAMPLES["tournament"][0](None)
    assert html.escape(NAME) in result._repr_html_() and "mathjax_ignore" in result._repr_html_()
    assert NAME in set(result.to_frame().bot)


def test_a_trained_run_is_still_a_path(tmp_path):
    run = train.train(GAME, tmp_path / "run", steps=500)
    assert run == tmp_path / "run" == pickle.loads(pickle.dumps(run)) and f"{run}" == str(tmp_path / "run")
    inside = run / "bot.safetensors"
    assert inside.is_file() and repr(inside) == repr(Path(inside)) and inside._repr_html_() is None


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


@given(st.text(" \t\r\n\"',;=+-@＝aさ", max_size=6))
def test_no_name_becomes_a_formula_whatever_a_spreadsheet_splits_cells_at(tmp_path_factory, name):
    path = tmp_path_factory.getbasetemp() / "names.csv"
    write_csv(path, [row("leak", 0.5, first=name, second=name)])
    for delimiter in ",;\t":
        assert not any(
            cell.strip().startswith(tuple("=+-@＝")) for line in cells(path, delimiter) for cell in line
        )
    assert cells(path)[1][0].replace("'", "") == name.replace("'", "")


def test_a_csv_keeps_numbers_as_numbers_and_marks_japanese_for_excel(tmp_path):
    path = tmp_path / "new" / "table.CSV"
    write_csv(path, [row("gain", -0.25, (math.nan, 1e-9), bot="-a", seat=-1), row("gain", None, bot="b")])
    assert path.read_bytes() == (
        b"bot,seat,measure,value,low,high\r\n'-a,-1,gain,-0.25,,1e-09\r\nb,,gain,,,\r\n"
    )
    write_csv(path, [row("gain", 1, bot="さくら")])
    assert path.read_bytes().startswith(b"\xef\xbb\xbfbot,") and cells(path)[1][0] == "さくら"


def test_a_failed_write_leaves_the_old_table(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "table.csv").write_text("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match=r"table\.csv: No space"):
        write_csv(path, [row("gain", 1)])
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_command_writes_the_frame_beside_its_json(cli, tmp_path):
    table = tmp_path / "out" / "table.csv"
    done = cli(
        "match", GAME, "random", "random", "--games=40", "--json", "--out", table.parent, "--csv", table
    )
    assert pd.read_csv(table).value[0] == json.loads(done.stdout)["win_share"]
    assert cli("benchmark", "--beside", DATA / "benchmark-2", "--csv", table).returncode == 0
    assert len(pd.read_csv(table)) == len(scorecards().to_frame())


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("games.jsonl", "must end in .csv"),
        ("folder.csv", "is a folder"),
        ("games.jsonl/a.csv", "not a folder"),
    ],
)
def test_a_bad_path_is_refused_before_any_game(cli, tmp_path, name, cause):
    (tmp_path / "games.jsonl").write_text("kept")
    (tmp_path / "folder.csv").mkdir()
    done = cli("match", GAME, "random", "random", "--out", tmp_path / "out", "--csv", tmp_path / name)
    assert done.returncode == 2 and cause in done.stderr
    assert not (tmp_path / "out").exists() and (tmp_path / "games.jsonl").read_text() == "kept"

"""`tatemae bench` counts what it says that it counts. No speed is asserted."""

import json
import sys
from contextlib import closing
from itertools import cycle
from multiprocessing import active_children

import pytest
from rich.console import Console

from tatemae.cli.commands.bench import PARTS
from tatemae.cli.show import show_blocks
from tatemae.speed import timing, workloads
from tatemae.speed.result import SpeedResult
from tatemae.speed.suite import sections
from tatemae.speed.timing import Lap, Speed


def test_a_round_divides_all_its_decisions_by_all_its_time(monkeypatch):
    monkeypatch.setattr(timing, "_laps", cycle([Lap(10, 1.0, 7), Lap(50, 2.0, 7)]), raising=False)
    assert timing._round(2.5) == (20, 7, None)


def test_a_batch_is_set_against_filling_the_bytes_of_its_tensors_and_masks(monkeypatch):
    floats, whole = (next(workloads.batch("sit_near_you", 8, dtype=dtype)) for dtype in ("float32", "int8"))
    assert (floats.written, whole.written) == (8 * (783 * 4 + 320), 8 * (783 + 320))
    monkeypatch.setattr(timing, "_laps", cycle([whole._replace(decisions=80, seconds=40.0)]), raising=False)
    monkeypatch.setattr(timing, "_fill_seconds", {whole.written: 1.0}.get)
    assert timing._round(1).of_memory == 1 / 4  # ten steps in forty seconds


@pytest.mark.slow
def test_the_command_sets_both_games_beside_a_peer(cli):
    done = cli("bench", "--only", "aec", "--seconds", 0.01, "--json")
    (section,) = json.loads(done.stdout)["sections"]
    ours, _, peer = section["rows"]
    assert (ours["name"], peer["name"], peer["tensor"]) == ("Sit Near You", "PettingZoo Leduc", 36)
    assert ours["times"] == {"PettingZoo Leduc": ours["rate"] / peer["rate"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "tensors"), [("leduc", [34, 30, 36]), ("batch", [779, 34]), ("training", [72])]
)
def test_every_workload_runs_and_the_peers_are_the_stated_ones(part, tensors):
    (section,), _ = sections([part])
    laps = [next(task.workload()) for task in section.against + section.ours]
    assert all(lap.decisions > 0 for lap in laps)
    assert [lap.tensor for lap in laps[: len(section.against)]] == tensors


@pytest.mark.slow
def test_two_workers_are_timed_on_one_run_of_the_same_size(monkeypatch):
    monkeypatch.setattr("tatemae.speed.training.PLAYERS", 2)
    (two,), (one,) = (getattr(sections(["workers"])[0][0], side) for side in ("ours", "against"))
    with closing(two.workload.func("kuhn_poker", *two.workload.args[1:])) as laps:
        shared = next(laps)
        assert len(active_children()) == two.cores == 2
    assert shared.decisions == pytest.approx(next(one.workload.func("kuhn_poker")).decisions, rel=0.1)


def test_a_peer_that_is_not_installed_is_left_out_by_name(monkeypatch):
    pytest.importorskip("rlcard")
    monkeypatch.setitem(sys.modules, "pgx", None)
    found, missing = sections(list(PARTS))
    assert missing == ["Pgx Leduc"]
    assert [task.name for task in found[0].against] == ["OpenSpiel Leduc", "PettingZoo Leduc"]
    assert [task.name for task in found[1].against] == ["OpenSpiel Goofspiel"]


def test_the_widest_table_breaks_no_word_or_number_in_80_columns(capsys):
    rates = {
        "Batch, int8": 15_840_000,
        "Pgx Leduc": 1_780_000,
        "OpenSpiel Leduc": 434_000,
        "PettingZoo Leduc": 11_800,
    }
    ours, *peers = (Speed(name, rate, (rate / 2, rate * 1.25), 38, 500, 0.02) for name, rate in rates.items())
    show_blocks(SpeedResult("Leduc", (ours,), tuple(peers)).blocks(), console=Console(width=80))
    words = [word.strip("()") for word in capsys.readouterr().out.split()]
    assert {"15,800,000", "8.90", "36.5", "1,340", "-50%", "+25%"} <= set(words)
    assert words.count("PettingZoo") == words.count("OpenSpiel") == 2  # a heading and a row


def test_both_vector_modes_step_the_same_number_of_games(monkeypatch):
    monkeypatch.setattr("tatemae.speed.workloads.VECTOR", 3)
    laps = [next(task.workload()) for each in sections(["vector"])[0] for task in each.ours + each.against]
    assert [(lap.decisions, lap.tensor) for lap in laps] == [(3, 783)] * 2 + [(3, 586)] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["--only", "gpu"], "unknown --only"), (["--seconds", 0], "seconds must be")]
)
def test_mistakes(cli, arguments, cause):
    done = cli("bench", *arguments)
    assert done.returncode == 2 and cause in done.stderr


def test_each_door_counts_the_decisions_of_whole_games(monkeypatch):
    monkeypatch.setattr("tatemae.speed.doors.MATCH_GAMES", 4)
    laps = {
        (number, task.name): next(task.workload()).decisions
        for number, section in enumerate(sections(["doors"])[0])
        for task in section.ours + section.against
    }
    assert laps[1, "Tatemae's game"] == laps[1, "OpenSpiel's Python game"] == 24  # 4 decisions in 6 deals
    assert laps[2, "choose(view) in a match"] > 4 * 75  # a game has 72 placements, and guesses
    assert laps[3, "Parallel env"] % 4 == 0 and min(laps.values()) >= 2


@pytest.mark.slow
def test_each_job_counts_its_games_or_requests(monkeypatch):
    for name, small in {"TABLES": 4, "SERIES": 2, "PLAIN_GAMES": 4, "RECORDS": 4, "PEOPLE": (3, 2)}.items():
        monkeypatch.setattr(f"tatemae.speed.jobs.{name}", small)
    counted = []
    for section in sections(["jobs"])[0]:
        for task in section.ours + section.against:
            with closing(task.workload()) as laps:
                counted.append((next(laps).decisions, section.unit))
    assert counted == [(8, "games"), (4, "games"), (4, "games"), (1, "games"), *[(2, "requests")] * 2]

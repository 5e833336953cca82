import itertools
import json
import multiprocessing
import os
import platform
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from tatemae.envs import InputError
from tatemae.eval import match, tournament
from tatemae.eval.runner import workers as workers_module
from tatemae.eval.runner.workers import TASKS_AHEAD, ordered_map, same_workers


def test_results_do_not_depend_on_the_workers(user_folder):
    bots = ["heuristic", "champion-1", "user_bots:Dice"]
    one, two = (tournament("sasanqua", bots, games=1100, players=2, workers=n, out=str(n)) for n in (1, 2))
    assert one == two
    assert Path("1/games.parquet").read_bytes() == Path("2/games.parquet").read_bytes()


def test_tasks_are_taken_as_needed_and_closing_stops_busy_workers():
    def work(slowest, task):
        time.sleep({0: slowest, 1: 0, 2: 0}.get(task, 10_000))
        return task

    tasks = itertools.count()
    with closing(ordered_map(work, 0.3, tasks, workers=2)) as results:
        assert list(itertools.islice(results, 3)) == [0, 1, 2]
    assert next(tasks) <= 3 + 2 * TASKS_AHEAD
    assert multiprocessing.active_children() == []


def test_maps_can_share_their_workers_and_a_crash_is_still_one_message():
    with pytest.raises(ChildProcessError, match="a worker process died"), same_workers(2, None):
        ids = {each for _ in range(3) for each in ordered_map(lambda *_: os.getpid(), None, [0], workers=2)}
        assert len(ids) <= 2 and ids <= {child.pid for child in multiprocessing.active_children()}
        list(ordered_map(lambda *_: os._exit(1), None, [0], workers=2))
    assert multiprocessing.active_children() == []


def test_a_crashed_worker_is_one_message(user_folder, cli):
    done = cli("match", "kuhn_poker", "user_bots:Crashes", "random", "--games", 2, "--workers", 2)
    assert done.returncode == 2
    assert "a worker process died" in done.stderr


def test_a_bot_that_cannot_travel_is_refused():
    class Locked:
        choose = threading.Lock().acquire

    with pytest.raises(InputError, match="cannot be sent to workers"):
        match("kuhn_poker", Locked(), "random", workers=2)


def test_ray_names_its_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    done = cli("match", "kuhn_poker", "random", "random", "--ray", "auto")
    assert done.returncode == 2
    assert "[ray]" in done.stderr


def test_windows_gets_no_more_workers_than_it_can_wait_for(monkeypatch):
    def executor(workers, *_, **__):
        raise LookupError(workers)

    monkeypatch.setattr(platform, "system", lambda: "Windows")
    monkeypatch.setattr(workers_module, "ProcessPoolExecutor", executor)
    with pytest.raises(LookupError, match=r"^61$"):
        match("kuhn_poker", "random", "random", workers=64)


NOTEBOOK = """
from tatemae.eval import match
class MyBot:
    def choose(self, view):
        return view.legal_moves[0]
one, two = (match("kuhn_poker", "__main__:MyBot", "random", games=8, workers=n) for n in (1, 2))
assert one == two and not one.forfeits
"""


@pytest.mark.slow
def test_a_class_named_in_main_plays_on_workers():
    done = subprocess.run([sys.executable, "-c", NOTEBOOK], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_bots_child_process_cannot_write_into_json(user_folder, workers):
    arguments = "match", "kuhn_poker", "user_bots:HasAChild", "random", "--games", "2", "--json"
    command = [sys.executable, "-m", "tatemae", *arguments, "--workers", workers]
    done = subprocess.run(command, capture_output=True, text=True)
    assert json.loads(done.stdout)["games"] == 2
    assert "chatter" in done.stderr

"""Where Windows differs from Linux. Each difference is imitated, so that these run on any system."""

import _thread
import ast
import io
import os
import queue
import re
import signal
import sys
import threading
import time
from multiprocessing.dummy import DummyProcess
from pathlib import Path

import pytest

from tatemae.agents import language_models
from tatemae.agents.interrupts import alarm
from tatemae.cli.main import main
from tatemae.envs import InputError, files
from tatemae.envs.records import record_files
from tatemae.eval import match
from tatemae.eval.runner.workers import ordered_map
from tatemae.web.store import read_game
from tests.agents.llm.server import at_random, serving

ROOT = Path(__file__).parents[1]
# As Ctrl-C does on Windows, this leaves a thread that waits for a lock asleep.
press_ctrl_c = _thread.interrupt_main


@pytest.fixture(autouse=True)
def _ctrl_c_is_heard():
    """A process that a shell starts in the background ignores it."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, handler)


def test_ctrl_c_stops_paid_calls_without_waiting_for_a_reply():
    stopped, was_in_time = threading.Event(), []

    def reply(request):
        press_ctrl_c()
        was_in_time.append(stopped.wait(20))
        return at_random(request)

    with serving(reply) as server, language_models(in_flight=1):
        with pytest.raises(KeyboardInterrupt):
            match("kuhn_poker", "llm:m", "random", games=8)
        callers = [thread for thread in threading.enumerate() if isinstance(thread, DummyProcess)]
        stopped.set()
        for caller in callers:  # it stores the late reply, in a folder that is about to be removed
            caller.join(60)
    assert callers and len(server.requests) == 1 and was_in_time == [True]


def test_ctrl_c_does_not_wait_for_a_workers_task(tmp_path):
    def tasks():
        yield tmp_path / "done"
        threading.Timer(0.1, press_ctrl_c).start()

    def work(_, file):
        time.sleep(20)
        file.touch()

    with pytest.raises(KeyboardInterrupt):
        list(ordered_map(work, None, tasks(), workers=2))
    assert not (tmp_path / "done").exists()


class Thinks:
    """It never waits, and takes far too long."""

    def __init__(self, first=lambda: None):
        self.first = first

    def choose(self, view):
        self.first()
        end = time.monotonic() + 10
        while time.monotonic() < end:
            pass
        raise RuntimeError("nothing stopped it")


@pytest.mark.filterwarnings("ignore:Thinks forfeited")
def test_with_no_timer_signal_a_bot_is_still_stopped_at_the_time_limit_and_by_ctrl_c(monkeypatch):
    monkeypatch.delattr(signal, "setitimer", raising=False)
    result = match("kuhn_poker", Thinks(), "random", games=2, time_limit=0.01)
    assert result.forfeits[0].causes == {"time": 2}
    with pytest.raises(KeyboardInterrupt):
        match("kuhn_poker", Thinks(press_ctrl_c), "random", games=2, time_limit=600)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_with_no_timer_signal_an_alarm_that_is_heard_late_is_not_taken_for_ctrl_c(monkeypatch):
    heard, send = queue.SimpleQueue(), signal.raise_signal
    done = threading.Event()

    def send_as_the_last_is_heard(number):
        for _ in range(2):
            send(number)
            heard.get(timeout=60)
        done.set()

    monkeypatch.delattr(signal, "setitimer", raising=False)
    monkeypatch.setattr(signal, "raise_signal", send_as_the_last_is_heard)
    rings = []
    signal.signal(signal.SIGINT, lambda *_: (rings.append("Ctrl-C"), heard.put(None)))
    with alarm(lambda: not done.is_set(), lambda: (rings.append("alarm"), heard.put(None)), 0.001):
        while not done.wait(0.001):
            pass
    assert rings == ["alarm", "alarm"]


@pytest.mark.parametrize("terminal", [False, True])
def test_files_and_pipes_get_utf_8_and_a_terminal_its_own_encoding(monkeypatch, tmp_path, terminal):
    class Bytes(io.BytesIO):
        def isatty(self):
            return terminal

    monkeypatch.chdir(tmp_path)
    Path("建前.py").write_text("class Bot:\n    def choose(self, view): return 0", encoding="utf-8")
    for stream, bot in ("stdout", "建前:Bot"), ("stderr", "建前"):
        monkeypatch.setattr(sys, stream, io.TextIOWrapper(written := Bytes(), "cp1252", write_through=True))
        monkeypatch.setattr(sys, "argv", ["tatemae", "match", "kuhn_poker", bot, "random", "--games", "2"])
        with pytest.raises(SystemExit):
            main()
        assert (rb"\u5efa\u524d" if terminal else "建前".encode()) in written.getvalue()


def test_every_text_file_is_given_its_encoding():
    """Python's default is the code page, on Windows."""
    folders = "envs", "agents", "eval", "train", "tatemae", "examples", "scripts"
    unnamed = []
    for file in (file for folder in folders for file in (ROOT / folder).rglob("*.py")):
        if re.search(r"_text\(|open\(", source := file.read_text(encoding="utf-8")):
            calls = (ast.unparse(node) for node in ast.walk(ast.parse(source)) if _opens_a_file(node))
            unnamed += [(file, call) for call in calls if not re.search(r"utf-8|'[rwax]\+?b'", call)]
    assert not unnamed


def _opens_a_file(node):
    if not isinstance(node, ast.Call):
        return False
    return getattr(node.func, "attr", getattr(node.func, "id", "")) in ("read_text", "write_text", "open")


def test_a_file_is_replaced_once_its_reader_has_closed_it(tmp_path, monkeypatch):
    def replace(new, old, replace=os.replace):
        if not reader.closed:
            raise PermissionError(13, "Access is denied")
        replace(new, old)

    if sys.platform != "win32":
        monkeypatch.setattr(os, "replace", replace)
    (file := tmp_path / "bot").write_bytes(b"old")
    with file.open("rb") as reader:
        with monkeypatch.context() as hurried, pytest.raises(PermissionError):
            hurried.setattr(files, "READERS_SECONDS", 0.02)
            files.write_atomically(file, "lost")
        assert list(tmp_path.iterdir()) == [file] and reader.read() == b"old"
        threading.Timer(0.05, reader.close).start()
        files.write_atomically(file, "new")
    assert file.read_bytes() == b"new"


def test_a_refused_record_leaves_its_file_closed(tmp_path, monkeypatch):
    """Or the table could not delete its copy of an upload, and would report that in place of the mistake."""

    def spy(path, real=record_files._open):
        opened.append(real(path))
        return opened[-1]

    opened = []
    monkeypatch.setattr(record_files, "_open", spy)
    (tmp_path / "upload").write_bytes(b'{"game": "chess", "events": []}')
    with pytest.raises(InputError, match="line 1") as kept:
        read_game(tmp_path / "upload")
    assert kept.traceback and [file.closed for file in opened] == [True]

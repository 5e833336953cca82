"""A stored result belongs to the bot that played it, and says that it is stored."""

import json
import os
import pickle
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from tatemae.envs import InputError
from tatemae.eval import match, tournament
from tatemae.eval.runner.job import Job
from tatemae.eval.runner.parts import Parts

KUHN = "kuhn_poker"
MINE = """
import os
from pathlib import Path
import helper

class Mine:
    def choose(self, view):
        return {choice}
"""
SOURCES = {
    "class": '"pass"',
    "helper": "helper.move()",
    "weights": 'Path("weights.txt").read_text()',
    "environment": 'os.getenv("MOVE")',  # which no digest sees
}


def unload():
    for name in "mine", "helper":
        sys.modules.pop(name, None)


@pytest.fixture
def write_bot(user_folder, monkeypatch):
    """Writes a bot that makes one move, which it takes from the source named, and imports it anew."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def write(source, move):
        moves = dict.fromkeys(SOURCES, "pass") | {source: move}
        Path("mine.py").write_text(MINE.format(choice=SOURCES[source].replace("pass", move)))
        Path("helper.py").write_text(f"def move():\n    return {moves['helper']!r}\n")
        Path("weights.txt").write_text(moves["weights"])
        monkeypatch.setenv("MOVE", moves["environment"])
        unload()
        return import_module("mine").Mine()

    yield write
    unload()


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    "run",
    [
        lambda bot: match(KUHN, bot, "random", games=40, out="out"),
        lambda bot: tournament(KUHN, ["mine:Mine", "random"], games=40, out="out"),
    ],
    ids=["an object in a match", "a name in a tournament"],
)
def test_a_changed_bot_never_gets_its_old_score(write_bot, run, source):
    first = run(write_bot(source, "pass"))
    before = files_in("out")
    with pytest.raises(InputError, match="another folder"):
        run(write_bot(source, "bet"))
    assert files_in("out") == before
    with pytest.warns(UserWarning, match="stored result"):
        again = run(write_bot(source, "pass"))
    assert again == first and first.warnings == ()
    assert again.warnings == ("This is a stored result: out already held all 40 games.",)


class Tiring:
    """It gives up from its `limit`th decision on."""

    def __init__(self, limit):
        self.limit, self.decisions = limit, 0

    def choose(self, view):
        self.decisions += 1
        return "bet" if self.decisions < self.limit else "pass"


def test_a_change_that_shows_only_in_later_games_is_found(user_folder):
    match(KUHN, Tiring(10**6), "random", games=700, out="out")
    assert "stored result" in match(KUHN, Tiring(10**7), "random", games=700, out="out").warnings[0]
    with pytest.raises(InputError, match="a bot has changed"):
        match(KUHN, Tiring(600), "random", games=700, out="out")


def test_a_bot_whose_counter_has_moved_is_the_same_bot(user_folder):
    bot = Tiring(10**6)
    assert match(KUHN, bot, "random", games=8, out="out") == match(KUHN, bot, "random", games=8, out="out")


def test_an_unfinished_tournament_on_repeated_deals_is_not_continued_for_a_bot_that_may_remember(user_folder):
    from user_bots import First

    def interrupt(done, total):
        raise KeyboardInterrupt

    arguments = KUHN, ["user_bots:First", "random"]
    First.keeps_nothing = True
    whole = tournament(*arguments, games=600, out="whole")
    with pytest.raises(KeyboardInterrupt):
        tournament(*arguments, games=600, out="cut", progress=interrupt)
    del First.keeps_nothing
    for file in Path().glob("*/tournament.json"):
        plan = json.loads(file.read_text())
        del plan["fresh_deals"], plan["series"], plan["champion"], plan["identities"]
        file.write_text(json.dumps(plan))
    with pytest.raises(InputError, match="repeats its deals"):
        tournament(*arguments, games=600, out="cut")
    opened = tournament(*arguments, games=600, out="whole")
    assert opened == whole and "repeats its deals" in opened.warnings[0]


def test_a_job_runs_only_the_tasks_that_its_parts_lack(tmp_path):
    def task(ran, number):
        ran.append(number)
        return {"squares": np.arange(number) ** 2, "last": np.float32(number)}

    def run():
        ran, job = [], Job(tmp_path)
        with job.run(task, ran, iter(range(4)), job.parts("parts")) as results:
            return ran, [(each["squares"].tolist(), each["last"]) for each in results]

    ran, whole = run()
    (tmp_path / "parts/000001.part").unlink()
    (tmp_path / "parts/000002.part").write_bytes(b"cut short")
    assert (ran, run()) == ([0, 1, 2, 3], ([1, 2], whole))
    (tmp_path / "parts/mine.part").write_text("mine")
    Parts(tmp_path / "parts").clear()
    assert [file.name for file in (tmp_path / "parts").iterdir()] == ["mine.part"]


def test_a_part_runs_no_code(tmp_path):
    class Acts:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    Parts(tmp_path).add(0, Acts(), [])
    with pytest.raises(InputError, match="mkdir"):
        Parts(tmp_path).read(0)
    assert not (tmp_path / "made").exists()
    pickle.loads(pickle.dumps(Acts()))
    assert (tmp_path / "made").exists()

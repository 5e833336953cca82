"""A stored result belongs to the bot that played it, and says that it is stored."""

import json
import os
import pickle
import random
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from tatemae.envs import InputError
from tatemae.eval import TournamentResult, match, tournament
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
    with pytest.warns(UserWarning, match="stored result"):
        again = run(write_bot(source, "pass"))
    assert again == first and first.warnings == ()
    assert again.warnings == ("This is a stored result: out already held all 40 games.",)
    before = files_in("out")
    if source == "class" and isinstance(first, TournamentResult):  # the named file itself was edited
        with pytest.raises(InputError, match="another folder"):
            run(write_bot(source, "bet"))
        assert files_in("out") == before
        return
    changed = run(write_bot(source, "bet"))
    assert "earlier-1" in changed.warnings[0]
    assert {path.name: kept for path, kept in files_in("out/earlier-1").items()} == {
        path.name: kept for path, kept in before.items() if path.name != ".lock"
    }
    assert "stored result" in run(write_bot(source, "bet")).warnings[0]
    Path("out").rename("elsewhere")
    assert first != changed == run(write_bot(source, "bet"))


class Tiring:
    """It gives up from its `limit`th decision on: by default, one that no digest sees."""

    def __init__(self, limit=None):
        self.limit, self.decisions = limit, 0

    def choose(self, view):
        self.decisions += 1
        return "bet" if self.decisions < (self.limit or int(os.environ["LIMIT"])) else "pass"


def interrupt(after):
    def progress(done, total):
        if done >= after:
            raise KeyboardInterrupt

    return progress


def test_an_unseen_change_that_shows_only_in_later_games_is_found(user_folder, monkeypatch):
    monkeypatch.setenv("LIMIT", "1000000")
    first = match(KUHN, Tiring(), "random", games=700, out="out")
    monkeypatch.setenv("LIMIT", "600")
    changed = match(KUHN, Tiring(), "random", games=700, out="out")
    assert first != changed == match(KUHN, Tiring(), "random", games=700)


def test_an_interrupted_match_is_checked_whole_only_if_a_digest_has_changed(user_folder):
    for folder in "same", "other":
        with pytest.raises(KeyboardInterrupt):
            match(KUHN, Tiring(10**6), "random", games=1100, out=folder, progress=interrupt(1024))
    heard = []
    match(KUHN, Tiring(10**6), "random", games=1100, out="same", progress=lambda done, _: heard.append(done))
    assert heard == [512, 1100]
    changed = match(KUHN, Tiring(600), "random", games=1100, out="other")
    assert changed == match(KUHN, Tiring(600), "random", games=1100)


def test_a_match_that_stopped_early_is_checked_as_far_as_it_went(user_folder):
    first, again = (
        match(KUHN, Tiring(limit), "random", games=5000, stop_early=True, out="out")
        for limit in (10**6, 10**7)
    )
    assert first.stopped_early and again == first and "stored result" in again.warnings[0]


class Unseeded:
    def choose(self, view):
        return random.SystemRandom().choice(["pass", "bet"])


def test_a_bot_with_a_generator_of_its_own_plays_anew_and_nothing_is_lost(user_folder):
    with pytest.raises(KeyboardInterrupt):
        match(KUHN, Unseeded(), "random", games=600, out="out", progress=interrupt(1))
    resumed = match(KUHN, Unseeded(), "random", games=600, out="out")
    assert resumed.games == 600 and Path("out/earlier-1/parts/000000.parquet").exists()
    assert "earlier-2" in match(KUHN, Unseeded(), "random", games=600, out="out").warnings[0]
    assert json.loads(Path("out/earlier-2/results.json").read_text())["win_share"] == resumed.win_share


def test_a_bot_whose_counter_has_moved_is_the_same_bot(user_folder):
    bot = Tiring(10**6)
    assert match(KUHN, bot, "random", games=8, out="out") == match(KUHN, bot, "random", games=8, out="out")


def test_an_unfinished_tournament_on_repeated_deals_is_not_continued_for_a_bot_that_may_remember(user_folder):
    from user_bots import First

    arguments = KUHN, ["user_bots:First", "random"]
    First.keeps_nothing = True
    whole = tournament(*arguments, games=600, out="whole")
    with pytest.raises(KeyboardInterrupt):
        tournament(*arguments, games=600, out="cut", progress=interrupt(1))
    del First.keeps_nothing
    for file in Path().glob("*/tournament.json"):
        plan = json.loads(file.read_text())
        del plan["fresh_deals"], plan["series"], plan["champion"], plan["identities"]
        file.write_text(json.dumps(plan))
    with pytest.raises(InputError, match="repeats its deals"):
        tournament(*arguments, games=600, out="cut")
    with pytest.raises(InputError, match="fresh_deals"):
        tournament(*arguments, games=600, fresh_deals=True, out="whole")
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

"""What a bot whose moves are slow and dear, such as a language model, needs of a run."""

import json
from pathlib import Path

import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.bot import Abilities
from tatemae.agents.costs import CostlyBot, StopRun, show_status
from tatemae.cli import common
from tatemae.eval import match, tournament


class Costly(CostlyBot):
    keeps_nothing = True

    def __init__(self, slow=True, budget=np.inf):
        self._abilities = Abilities(costly=True, slow=slow)
        self._budget, self._random = budget, agents.load("random", "kuhn_poker")
        self.batches, self._counted, self.runs = [], 0, []

    def choose_batch(self, views, keys):
        if sum(self.batches) + len(views) > self._budget:
            raise StopRun("the budget is spent")
        self.batches.append(len(views))
        self._actions = self._random.choose_batch(views, keys)
        return self._actions

    def _begin_run(self, run):
        self.runs.append(run)

    def _take_notes(self):
        return [{"replies": [{"text": str(action)}]} for action in self._actions]

    def _take_counts(self):
        calls, self._counted = sum(self.batches) - self._counted, sum(self.batches)
        return {"calls": calls}

    def _warnings(self, counts):
        return [f"<b>{counts['calls']} calls"]


class Named(Costly):
    budget = np.inf

    def __init__(self):
        super().__init__(budget=self.budget)


def test_a_slow_bot_gets_all_its_games_at_once_with_the_same_result():
    slow, quick = Costly(), Costly(slow=False)
    assert match("sasanqua", slow, "random", games=40) == match("sasanqua", quick, "random", games=40)
    assert (slow.batches[0], quick.batches[0]) == (40, 10)
    assert len(slow.batches) < len(quick.batches) / 3


def test_counts_warnings_and_transcripts_are_kept(tmp_path):
    bot = Costly()
    result = tournament("kuhn_poker", {"dear": bot, "other": "random"}, games=8, out=tmp_path)
    calls = sum(bot.batches)
    assert result.counts == {"dear": {"calls": calls}}
    assert result.warnings == (f"dear: <b>{calls} calls",)
    assert [seats for run in bot.runs for _, seats in run.tables] == [8]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"&lt;b&gt;{calls} calls" in page and f"calls {calls}" in page
    for record in map(json.loads, (tmp_path / "records.jsonl").read_text().splitlines()):
        moves = [event for event in record["events"] if "move" in event]
        assert record["notes"] == [
            {"decision": at, "seat": move["player"], "replies": [{"text": str(int(move["move"] == "bet"))}]}
            for at, move in enumerate(moves)
            if record["names"][move["player"]] == "dear"
        ]


def test_a_stop_is_no_forfeit_and_the_same_command_goes_on(cli, tmp_path, monkeypatch):
    arguments = "match", "kuhn_poker", f"{__name__}:Named", "random", "--games", 600
    whole = json.loads(cli(*arguments, "--json").stdout)
    monkeypatch.setattr(Named, "budget", 620)
    stopped = cli(*arguments, "--out", tmp_path)
    assert (stopped.returncode, stopped.stderr) == (2, "tatemae: the budget is spent\n")
    assert Path(tmp_path, "parts/000000.parquet").exists()
    for _ in range(2):
        resumed = json.loads(cli(*arguments, "--out", tmp_path, "--json").stdout)
        assert "stored" in resumed["warnings"].pop() and resumed == whole
    assert (
        f"Named: calls {whole['counts'][arguments[2]]['calls']}." in cli(*arguments, "--out", tmp_path).stdout
    )


def test_a_bot_with_limits_stays_in_this_process():
    bot = Costly()
    with pytest.warns(UserWarning, match="in this process"):
        match("kuhn_poker", bot, "random", games=4, workers=2)
    assert bot.batches


def test_its_progress_shows_without_a_terminal(capsys, monkeypatch):
    with common.progress_bar("games"):
        show_status("too soon")
        monkeypatch.setattr(common, "STATUS_SECONDS", -1)
        show_status("12 calls")
    show_status("too late")
    assert capsys.readouterr().err == "12 calls\n"

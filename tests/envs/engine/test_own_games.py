"""Naming a game as module:Class, which only a user may do; and the past of a game with no recall kernels."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

from tatemae import agents
from tatemae.envs import InputError, games, make_game, replay
from tatemae.envs.engine.state import same_records
from tatemae.envs.engine.timeline import _by_events, unwind
from tatemae.eval.analysis import compare, load_analysis
from tatemae.train import train
from tests.agents.opponents.helper import played

DATA = Path(__file__).parents[2] / "data"
TRAP = "trap:game"


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """A module in the working folder that nothing may import."""
    (tmp_path / "trap.py").write_text("class game: ...")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    assert sys.modules.pop("trap", None) is None


def with_trap(source, copy):
    """A copy of a safetensors file whose header names the trap as its game."""
    with safetensors.safe_open(source, "np") as file:
        header = {key: text.replace("kuhn_poker", TRAP) for key, text in file.metadata().items()}
    safetensors.numpy.save_file(safetensors.numpy.load_file(source), copy, header)
    return copy


def test_a_record_or_a_reader_imports_nothing(trap):
    with pytest.raises(InputError, match="unknown game"):
        replay({"format": 1, "game": TRAP, "players": 2, "events": []})
    with pytest.raises(InputError, match="unknown game"):
        agents.Reader.load(with_trap(DATA / "reader-1/kuhn_poker.safetensors", trap / "reader"))


def test_a_checkpoint_or_a_run_imports_nothing(trap, cli):
    train("kuhn_poker", run := trap / "run", steps=100)
    with pytest.raises(InputError, match="is for trap"):
        agents.load(with_trap(run / "bot.safetensors", trap / "bot.safetensors"), "kuhn_poker")
    (run / "run.json").write_text((run / "run.json").read_text().replace("kuhn_poker", TRAP))
    assert "unknown game" in cli("analyze", "--run", run, "--out", trap / "out").stderr


def test_an_analysis_imports_nothing_and_still_shows(trap):
    folder = shutil.copytree(DATA / "analysis-2", trap / "lab")
    stored = json.loads((folder / "analysis.json").read_text())
    (folder / "analysis.json").write_text(json.dumps(stored | {"game": TRAP}))
    found = load_analysis(folder)
    assert "leak_bits" in str(found) and "win_share" in compare(*found.bots[:2])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere:Game", "cannot load nowhere:Game: ModuleNotFound"),
        ("json:JSONDecoder", "not a subclass"),
        ("tatemae.envs.kit:Game", "not a subclass"),
        (f"{__name__}:Nameless", "already registered, by tatemae: choose another name"),
    ],
)
def test_a_class_that_is_no_new_game_is_refused(name, cause):
    before = games()
    with pytest.raises(InputError, match=cause):
        make_game(name)
    assert games() == before


class Nameless(type(make_game("kuhn_poker"))):
    pass


@pytest.mark.parametrize(("game", "decisions"), [("sit_near_you", 70), ("sasanqua", 31), ("sasanqua", 0)])
def test_the_events_give_the_same_past_as_the_recall_kernels(game, decisions):
    batch = played(game, agents.load("random", game), 3, decisions)
    slow, fast = (replayer(batch.game, batch._states) for replayer in (_by_events, unwind))
    assert same_records(slow.states, fast.states) and len(slow.slot) == 3 * decisions
    assert np.array_equal([slow.slot, slow.actions], [fast.slot, fast.actions])

"""Whose a folder is, and hints that can be pasted."""

import json
import os
import platform
import shlex
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.envs import InputError
from tatemae.eval.runner.claim import (
    ANALYSIS,
    KINDS,
    MATCH,
    RUN,
    SB3_RUN,
    SWEEP,
    TOURNAMENT,
    claim,
)
from tatemae.eval.runner.provenance import path_argument, shell_words

DATA = Path(__file__).parents[1] / "data"
SAMPLES = {
    TOURNAMENT: "tournament",
    MATCH: "match-1",
    SWEEP: "sweep",
    ANALYSIS: "analysis-1",
    RUN: "runs-1/sasanqua",
    SB3_RUN: "sb3_run",
}
every_kind = pytest.mark.parametrize("kind", SAMPLES, ids=lambda kind: kind.noun)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@every_kind
def test_a_released_folder_is_recognised_and_resumes_only_its_own_plan(tmp_path, kind):
    folder = shutil.copytree(DATA / SAMPLES[kind], tmp_path / "out")
    plan = json.loads((folder / kind.file).read_text("utf-8"))
    with claim(folder, kind, plan | {"provenance": "elsewhere"}) as stored:
        assert stored == plan
    with pytest.raises(InputError, match=f"holds another {kind.noun}, with {kind.keys[0]} = .* and not 7"):
        claim(folder, kind, plan | {kind.keys[0]: 7}).__enter__()
    (folder / kind.file).write_text(json.dumps(plan | {"format": 99}))
    with pytest.raises(InputError, match="not 99"):
        claim(folder, kind).__enter__()


@every_kind
@pytest.mark.parametrize("text", ['{"format": 1, "mine": true}', "{}", "[1]", "not JSON", ""])
def test_a_users_file_of_the_same_name_does_not_make_a_folder_ours(tmp_path, kind, text):
    for name in (kind.file, *kind.outputs):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / name.replace("*", "3")).write_text(text)
        before = contents(folder)
        with pytest.raises(InputError, match="already holds"):
            claim(folder, kind, {"format": 1}).__enter__()
        assert contents(folder) == before


def test_jobs_that_write_the_same_files_cannot_share_a_folder(tmp_path):
    shutil.copy(DATA / "tournament/tournament.json", tmp_path)
    for kind in set(KINDS) - {TOURNAMENT}:
        with pytest.raises(InputError, match=r"already holds tournament\.json"):
            claim(tmp_path, kind).__enter__()


def test_a_job_that_fails_before_it_writes_anything_leaves_the_folder_free(tmp_path):
    with pytest.raises(KeyError), claim(tmp_path, SWEEP, {"format": 1}):
        raise KeyError
    with claim(tmp_path, SWEEP, {"format": 1, "seeds": [1]}) as stored:
        assert stored is None


@given(st.lists(st.text()))
def test_a_unix_shell_gets_the_words_back(words):
    assert shlex.split(shell_words(*words)) == words


def test_hints_on_windows_use_its_quotes(monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Windows")
    words = r"runs\one", "my runs\\", "a&b", "--players=4", "", 'say "x"'
    assert shell_words(*words) == r'runs\one "my runs\\" "a&b" --players=4 "" "say ""x"""'


def test_a_folder_in_a_hint_cannot_be_taken_for_a_built_in_bot_or_a_flag():
    assert path_argument(Path("champion")) == f".{os.sep}champion"
    assert path_argument("-x/y") == f".{os.sep}-x/y"
    assert path_argument("runs/champion") == "runs/champion"

"""A reply serves the run that paid for it, and no other."""

import os
from pathlib import Path

import pytest

from tatemae import agents
from tatemae.agents import language_models
from tatemae.envs import InputError, make_env
from tatemae.eval import benchmark, exam, match, tournament
from tatemae.eval.analysis import analyze
from tatemae.train import exploit
from tests.agents.llm.server import at_random, completion, serving

RUNS = {
    "match": lambda **more: match("kuhn_poker", "llm:m", "random", games=8, **more),
    "tournament": lambda **more: tournament("kuhn_poker", ["llm:m", "random"], games=8, **more),
    "analyze": lambda **more: analyze("kuhn_poker", ["llm:m", "random"], games=8, **more),
    "exploit": lambda **more: exploit(
        "kuhn_poker", "llm:m", attack="train", config="tiny.toml", games=4, **more
    ),
    "benchmark": lambda **more: benchmark("llm:m", version=1, game="sasanqua", players=2, games=2, **more),
    "exam": lambda **more: exam("sit_near_you", "llm:m", size=2, grades=["habit"], **more),
}
every_run = pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
with_or_without_a_folder = pytest.mark.parametrize("folder", [True, False], ids=["folder", "no folder"])


@pytest.fixture(autouse=True)
def tiny_preset(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("work"))
    Path("tiny.toml").write_text("format = 1\nsteps = 16\nppo.games = 8")


def as_model(name):
    return lambda request: completion(at_random(request), model=name)


def interrupted(run, **more):
    with language_models(budget_calls=2), pytest.raises(InputError, match="budget"):
        run(**more)


@every_run
def test_a_finished_run_leaves_nothing_for_the_next(run, tmp_path):
    with serving() as server:
        run()
        calls = len(server.requests)
        assert not list(Path(os.environ.get("XDG_DATA_HOME", tmp_path)).rglob("*.sqlite*"))
        for out in (None, tmp_path / "one", tmp_path / "two"):
            run(out=out)
    assert len(server.requests) == 4 * calls > 0


@every_run
@with_or_without_a_folder
def test_an_interrupted_run_resumes_but_not_with_another_model_or_endpoint(run, folder, tmp_path):
    more = {"out": tmp_path} if folder else {}
    with serving(as_model("small")) as server:
        interrupted(run, **more)
        server.reply = as_model("large")
        with pytest.raises(InputError, match="began this run with the model small, and now has large"):
            run(**more)
        refused = pytest.raises(InputError, match="endpoint")
        with serving(data=server.data) as other, language_models() as elsewhere, refused:
            run(**more)
        server.reply = as_model("small")
        with language_models() as spent:
            run(**more)
    assert (other.requests, elsewhere.stored) == ([], 0) and spent.stored >= 2


def test_a_longer_match_is_not_mixed_with_an_earlier_models_replies():
    def poker(games):
        return match("kuhn_poker", "llm:m", "random", games=games).win_share

    with serving(lambda request: "bet"):
        expected = poker(40)
    with serving(lambda request: "pass") as server:
        poker(20)
        server.reply = lambda request: "bet"
        assert poker(40) == expected


def test_another_run_neither_takes_nor_clears_an_interrupted_ones_replies(tmp_path):
    for file in (None, tmp_path / "kept.sqlite"):
        with serving():
            with language_models(replies=file, budget_calls=2), pytest.raises(InputError, match="budget"):
                RUNS["match"]()
            with language_models(replies=file) as other:
                match("kuhn_poker", "llm:m", "random", games=16)
            with language_models(replies=file) as resumed:
                RUNS["match"]()
            with language_models(replies=file) as again:
                RUNS["match"]()
        assert (other.stored, resumed.stored, again.stored) == (0, 2, 0)
    assert b"Why not?" in file.read_bytes()


def test_a_bot_outside_any_run_is_always_asked():
    env = make_env("kuhn_poker")
    env.reset(seed=0)
    view, moves = env.unwrapped.view(env.agent_selection), []
    with serving() as server:
        for move in ("bet", "pass"):
            server.reply = lambda request, move=move: move
            moves.append(view.move(agents.load("llm:m", "kuhn_poker").choose(view)))
    assert moves == ["bet", "pass"]

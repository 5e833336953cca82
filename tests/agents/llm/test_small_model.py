"""A real model behind a real server. It plays badly, so only the plumbing is held to account."""

import os
import runpy
import socket
from pathlib import Path

import pytest

from tatemae import agents
from tatemae.envs import make_env
from tatemae.eval import exam

SCRIPTS = Path(__file__).parents[3] / "scripts"
SHORT_YEAR = {"players": 6, "years": 1, "new_chips": [0]}  # four placements each, and no guesses
SHORT_DECK = {
    "format": 1,
    "name": "short",
    "cards": [
        {"id": "take", "wave": 0, "kind": "take", "points": 1},
        {"id": "swap", "wave": 0, "kind": "swap", "points": 2, "moves": [[5, 8]]},
        {"id": "bloom", "wave": 1, "kind": "bloom", "points": 5, "count": 10},
    ],
}


@pytest.fixture
def smollm(monkeypatch, tmp_path):
    script = runpy.run_path(str(SCRIPTS / "small_model.py"))
    if not (ollama := script["find_ollama"]()):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Ollama was not found: run `make ollama`")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    settings = agents.language_models(SCRIPTS / "small_model.toml", replies=tmp_path / "replies.sqlite")
    with script["serving"](ollama, port), settings as spent:
        yield spent


@pytest.mark.slow
def test_a_small_model_plays_both_games_and_takes_the_test(smollm):
    for game, options in (("sasanqua", {"deck": SHORT_DECK}), ("sit_near_you", SHORT_YEAR)):
        env, model = make_env(game, **options), agents.load("llm:smollm", game)
        rival = agents.load("heuristic", game)
        env.reset(seed=0)
        while not env.terminations[env.agent_selection]:
            view = env.unwrapped.view(env.agent_selection)
            env.step((rival if view.seat else model).choose(view))
        assert model.decisions > 0 == model.fallbacks

    result = exam("sit_near_you", "llm:smollm", size=1, grades=["habit"])
    counts, best = result.counts["llm:smollm"], result.references[0].overall
    assert (counts["decisions"], counts["fallbacks"], counts["beliefs"], counts["belief_fallbacks"]) == (
        1,
        0,
        1,
        0,
    )
    assert result.entry.overall.bits < best.bits and smollm.tokens > 500 * smollm.calls

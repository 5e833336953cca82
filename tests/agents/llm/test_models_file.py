from pathlib import Path

import pytest

from tatemae import agents
from tatemae.agents.llm.models import load_models
from tatemae.agents.llm.names import listed
from tatemae.envs import InputError
from tests.agents.llm.server import serving

SAMPLE = Path(__file__).parents[2] / "data" / "models-1.toml"


def test_a_stored_file_opens_however_it_was_saved(tmp_path, monkeypatch):
    models = load_models(SAMPLE)
    assert models["hosted"].sampling() == {"temperature": 0.7, "reasoning_effort": "low"}
    typed = SAMPLE.read_text().replace("endpoint", "Endpoint").replace('"text"', '" Text "')
    (tmp_path / "typed.toml").write_text(typed, encoding="utf-8-sig", newline="\r\n")
    assert load_models(tmp_path / "typed.toml") == models
    monkeypatch.setenv("TATEMAE_MODELS", str(SAMPLE))
    assert listed() == ["llm:hosted", "llm:local"]
    assert agents.load("LLM: Local", "sasanqua")._settings == models["local"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "models: this key is missing"),
        ("format = 2\n[models.m]", "reads format 1"),
        ("[models.m]\n[models.M]", "given twice"),
        ("[models.m]\ntemprature = 1", "models.m.temprature: unknown key"),
        ("[models.m]\nin_flight = 0", "in_flight"),
        ("[models.m]\nextra = {stream = true}", '"stream" cannot be set'),
        ("[models.m]\nextra = {at = 2026-01-01}", "extra"),
        ("[models.m]\nfallback = 'llm:m'", "cannot be a language model"),
        ("[models.m]\nendpoint = 'localhost:8080'", "an address such as"),
        ("[models.m]\napi_key = 'sk-secret'", "api_key: unknown key"),
        ("[models.m]\napi_key = sk-secret", "not valid TOML"),
        ("[models]\napi_key = 'sk-secret'", "expected keys and values"),
        ("[models.m]\nkey_variable = 'sk-secret'", "never the key itself"),
        ("[models.m]\nendpoint = 'http://me:sk-secret@127.0.0.1/v1'", "no password"),
        ("[models.m]\nendpoint = 'http://127.0.0.1/v1?key=sk-secret'", "no password"),
    ],
)
def test_a_fault_is_named_and_a_key_is_not(content, cause, tmp_path):
    (tmp_path / "models.toml").write_text(content)
    with pytest.raises(InputError, match=rf"models\.toml: .*{cause}") as refusal:
        load_models(tmp_path / "models.toml")
    assert "secret" not in str(refusal.value).removeprefix(str(tmp_path))


def test_a_model_without_an_endpoint_is_refused_when_it_is_loaded():
    with pytest.raises(InputError, match="set OPENAI_BASE_URL"):
        agents.load("llm:m", "kuhn_poker")


@pytest.mark.parametrize(
    ("name", "settings", "cause"),
    [
        ("llm:", {}, "a model's name"),
        ("llm:m", {"key_variable": "NO_SUCH_KEY"}, "variable NO_SUCH_KEY"),
        ("llm:m", {"fallback": "nobody"}, 'unknown bot "nobody"'),
    ],
)
def test_other_mistakes_cost_no_call(name, settings, cause):
    with (
        serving(),
        agents.language_models({"models": {"m": settings}}),
        pytest.raises(InputError, match=cause),
    ):
        agents.load(name, "kuhn_poker")

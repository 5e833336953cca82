import pytest


@pytest.fixture(autouse=True)
def no_real_endpoint(monkeypatch):
    """Whatever the developer has set, a test reaches only a server of its own."""
    for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY", "TATEMAE_MODELS", "TATEMAE_REPLIES"):
        monkeypatch.delenv(name, raising=False)

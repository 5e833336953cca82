import os

import pytest

from tatemae.agents.llm.endpoint import Endpoint


@pytest.fixture(autouse=True)
def no_real_endpoint(monkeypatch):
    """Whatever the developer has set, a test reaches only a server of its own."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    for name in ("TATEMAE_MODELS", "TATEMAE_REPLIES"):
        monkeypatch.delenv(name, raising=False)
    call = Endpoint._call

    def on_loopback(endpoint, *arguments):
        assert endpoint.address.startswith("http://127.0.0.1:")
        return call(endpoint, *arguments)

    monkeypatch.setattr(Endpoint, "_call", on_loopback)

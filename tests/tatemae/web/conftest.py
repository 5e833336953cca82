"""The tests of a module share one Chromium. Kept any longer, its event loop would be in other tests' way."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tatemae.web.browser import FLAGS, IN_CI, MISSING, find_chromium
from tests.tatemae.web.helpers import app_for, serving

PATIENCE = 120_000  # milliseconds: a first move may wait for the compiler
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        if (program := find_chromium(playwright)) is None:
            (pytest.fail if IN_CI else pytest.skip)(MISSING)
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(chromium):
    """Opens an address in a browser of its own, at the fastest speed unless a `pace` is given.

    No page may raise an error, or ask anything of another server.
    """
    contexts, faults = [], []

    def open_page(address, pace=0, **options):
        origin = "/".join(address.split("/")[:3])
        stored = {"origins": [{"origin": origin, "localStorage": [{"name": "pace", "value": str(pace)}]}]}
        context = chromium.new_context(locale="en", reduced_motion="reduce", storage_state=stored, **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: origin in request.url or faults.append(request.url))
        page = context.new_page()
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def url(tmp_path):
    with serving(app_for(tmp_path)) as address:
        yield address


@pytest.fixture
def page(url, visit):
    """The lobby."""
    return visit(url)

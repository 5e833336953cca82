"""The tests of a module share each browser. Kept any longer, its event loop would be in other tests' way."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tatemae.web.browser import IN_CI, PROGRAMS, launch, missing
from tests.tatemae.web.helpers import app_for, serving

PATIENCE = 120_000  # milliseconds: a first move may wait for the compiler
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request):
    with sync_playwright() as playwright:
        if not (running := launch(playwright, request.param)):
            (pytest.fail if IN_CI else pytest.skip)(missing(request.param))
        yield running
        running.close()


@pytest.fixture
def visit(browser):
    """Opens an address in a browser of its own, at the fastest speed unless a `pace` is given.

    No page may raise an error, or ask anything of another server.
    """
    contexts, faults = [], []

    def open_page(address, pace=0, **options):
        origin = "/".join(address.split("/")[:3])
        context = browser.new_context(locale="en", reduced_motion="reduce", **options)
        contexts.append(context)
        context.add_init_script(f"if (location.host) localStorage.pace ??= {pace}")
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

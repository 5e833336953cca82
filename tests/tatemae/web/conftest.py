"""The tests of a module share each browser. Kept any longer, its event loop would be in other tests' way."""

import asyncio
import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tatemae.web.browser import IN_CI, launch, missing
from tests.tatemae.web.helpers import PATIENCE_SECONDS, app_for, serving

PATIENCE = PATIENCE_SECONDS * 1000  # Playwright counts milliseconds
expect.set_options(timeout=PATIENCE)


def pytest_configure(config):
    config.addinivalue_line("markers", "firefox: a browser test that always runs in Firefox as well")


def pytest_generate_tests(metafunc):
    """Every test passes in both browsers, but running them all twice takes minutes."""
    if "browser" in metafunc.fixturenames:
        twice = os.environ.get("TATEMAE_ALL_IN_FIREFOX") or metafunc.definition.get_closest_marker("firefox")
        metafunc.parametrize("browser", ["chromium", "firefox"] if twice else ["chromium"], indirect=True)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def browser(request, downloads):
    with sync_playwright() as playwright:
        if not (running := launch(playwright, request.param, downloads_path=downloads)):
            (pytest.fail if IN_CI else pytest.skip)(missing(request.param))
        yield running
        running.close()


def unanswered_routes():
    """Playwright's tasks for the requests that a `route` handler holds.

    Such a task outlives its page. If a server's thread then happens to collect it, its clean-up runs in that
    server's event loop, and a later test loses both its server and its browser.
    """
    return {task for task in asyncio.all_tasks() if "._on_route()" in repr(task)}


@pytest.fixture
def visit(browser):
    """Opens an address in a browser of its own, at the fastest speed unless a `pace` is given.

    No page may raise an error, ask anything of another server, or leave a routed request unanswered.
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
    held = unanswered_routes()
    for context in contexts:
        context.close()
    for task in held:
        task.cancel()  # so that only this test fails
    assert not held, "A route handler never answered its request."
    assert [fault for fault in faults if "ws://" not in str(fault)] == []  # Firefox reports each lost socket


@pytest.fixture
def url(tmp_path):
    with serving(app_for(tmp_path)) as address:
        yield address


@pytest.fixture
def page(url, visit):
    """The lobby."""
    return visit(url)

"""A study's own pages, in a browser."""

import json
import webbrowser
from contextlib import contextmanager
from queue import Queue

import pytest
from playwright.sync_api import expect

from tatemae.cli.serving import announce
from tests.tatemae.web.helpers import HOST_KEY, LOCAL, MARKUP, app_for, holding, serving, study_app

pytestmark = pytest.mark.slow
STUDY = """
name = "n"
game = "sasanqua"
players = 2
consent = "c"
completion_code = "x"
conditions = [{ name = "a", opponents = "random" }]
"""


@contextmanager
def studying(folder, more=""):
    """The server's address, and the key in the participants' link."""
    (file := folder / "study.toml").write_text(STUDY + more)
    with study_app(file, folder / "out") as (app, key), serving(app) as url:
        yield url, key


def consent(page):
    page.check("#agree")
    page.click("#join")
    page.wait_for_selector("#start")


def people(folder):
    return [json.loads(path.read_text()) for path in folder.glob("out/participants/*.json")]


def test_two_consent_tabs_make_one_participant_whose_games_either_can_withdraw(visit, tmp_path):
    with studying(tmp_path) as (url, key):
        first = visit(f"{url}#study={key}")
        (second := first.context.new_page()).goto(first.url)
        second.wait_for_selector("#agree")
        for page in (first, second):
            page.bring_to_front()
            consent(page)
        assert len(people(tmp_path)) == 1
        second.click("#start")
        second.wait_for_selector("#table")
        first.bring_to_front()
        first.click("#withdraw")
        first.click("#confirm")
        expect(first.locator("#ending")).to_contain_text("You have withdrawn")
    assert not list(tmp_path.glob("out/sasanqua/*"))


def test_a_link_works_wherever_a_platform_adds_its_id_and_the_id_is_not_kept(visit, tmp_path):
    with studying(tmp_path) as (url, key):
        consent(visit(f"{url}#study={key}?PROLIFIC_PID=5f00ab&SESSION_ID=9"))
    assert len(people(tmp_path)) == 1 and not holding(tmp_path, "5f00ab")


def test_a_study_that_asks_for_the_id_tells_people_apart_by_it_even_in_one_browser(visit, tmp_path):
    with studying(tmp_path, 'id_parameter = "PID"') as (url, key):
        consent(page := visit(f"{url}#study={key}?PID=one&SESSION_ID=9"))
        for link in (f"{url}?pid={MARKUP}#study={key}", f"{url}#study={key}&PID=three"):
            page.goto(link)
            consent(page)
        page.goto(f"{url}#study={key}?PID=one")
        page.wait_for_selector("#start")
        page.goto(f"{url}#host={HOST_KEY}&progress")
        expect(page.locator("#participants td:last-child")).to_have_text(["three", MARKUP, "one"])


def test_the_private_page_leads_the_browser_to_the_hosts_link(browser, tmp_path, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", (opened := Queue()).put)
    with serving(app_for(tmp_path, shared_at=LOCAL)) as url, browser.new_context() as context:
        announce("The table", f"{url}#host={HOST_KEY}&game=sasanqua", True, tmp_path)
        (page := context.new_page()).goto(opened.get(timeout=30), wait_until="commit")
        expect(page.locator("#start")).to_be_visible()

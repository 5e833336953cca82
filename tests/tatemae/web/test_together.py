"""People in separate browsers: friends at one table, and a study's participants."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from tatemae.envs import replay
from tatemae.web import server
from tests.envs.decks import card, deck
from tests.tatemae.web.clicking import (
    DUE,
    FAULTS,
    SMALL,
    advance,
    answer_questions,
    double_click,
    due,
    play_to_the_end,
    prepare,
)
from tests.tatemae.web.helpers import HOST_KEY, LOCAL, MARKUP, app_for, serving, study_app

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 720}
SIX_ROUNDS = deck(card("take", "take", 1, wave=0, count=8), card("bloom", "bloom", 5, count=29))

NOTE_CARDS_SHOWN = """() => new MutationObserver(() => {
  window.cardsShown ||= document.querySelector(".hand")?.checkVisibility({ visibilityProperty: true });
}).observe(document.body, { childList: true, subtree: true })"""


def play_round(pages):
    """Each picks once, in this order. Says whether the game goes on."""
    if due(pages[0]) == "result":
        return False
    started = [page.wait_for_selector(DUE) and page.get_attribute("#table", "data-at") for page in pages]
    for page in pages:
        page.click(prepare(page, "picking"))
    for page, at in zip(pages, started, strict=True):
        page.wait_for_selector(f'#table:not([data-at="{at}"])')
    return True


def test_three_people_finish_a_game_through_a_reload_and_a_restart(visit, tmp_path):
    with server.listen("127.0.0.1", 0) as listener:
        url = server.address(listener)
        with serving(app_for(tmp_path, shared_at=url, deck=SIX_ROUNDS), listener):
            host = visit(url, viewport=PHONE)
            expect(host.locator("#dead-end")).to_be_visible()
            host.goto(f"{url}#host={HOST_KEY}&game=sasanqua")
            for seat, name in ((1, MARKUP), (3, "千代")):
                host.select_option(f"#bot-{seat}", label="A friend")
                host.fill(f"#name-{seat}", name)
            host.fill("#own-name", "Aki")
            host.click("#start")
            guests = []
            for seat in (1, 3):
                host.click(f"#guest-{seat}")
                guests.append(visit(host.input_value(".invitation input"), viewport=PHONE))
                expect(host.locator(f"#guest-{seat}")).to_contain_text("here")
            host.click("#close-dialog")
            assert HOST_KEY not in host.url
            expect(guests[1].locator(".player h2")).to_have_text(["Aki", MARKUP, "Player 2", "You"])
            expect(guests[1].locator("#hint, #view, #give-up, nav a")).to_have_count(0)

            guests[1].click(prepare(guests[1], due(guests[1])))
            expect(host.locator(".edge.seat-3 .back")).to_be_visible()
            guests[1].reload()
            expect(guests[1].locator("#waiting")).to_contain_text(f"Waiting for Aki and {MARKUP}")
            expect(guests[1].locator(".south .face.take")).to_be_visible()
            host.click(prepare(host, due(host)))
            expect(guests[0].locator(".edge .back")).to_have_count(3)
        with serving(app_for(tmp_path, shared_at=url, deck=SIX_ROUNDS), listener):
            advance(guests[0], guests[0].locator(prepare(guests[0], due(guests[0]))).click)
            assert play_round([guests[1], host, guests[0]])

            link = guests[0].url
            guests[0].goto("about:blank")
            host.click(prepare(host, due(host)))
            host.click("#waiting .stand-in")
            advance(guests[1], guests[1].locator(prepare(guests[1], due(guests[1]))).click)
            guests[0].goto(link)
            guests[0].click("#return")
            expect(host.locator("#player-1 .tag")).to_have_count(0)
            assert play_round([host, guests[1]])  # the bot had already picked
            while play_round([host, *guests]):
                pass
            verdicts = [
                page.locator(".standings strong").all_text_contents() for page in (host, *guests) if due(page)
            ]
    [path] = tmp_path.glob("sasanqua/*.json")
    record = json.loads(path.read_text())
    assert (
        verdicts[0] == verdicts[1] == verdicts[2] and verdicts[0][0] == f"{max(replay(record).scores)} points"
    )
    assert record["names"] == ["Aki", MARKUP, "champion", "千代"]
    assert [(note["decision"], note["stand_in"]) for note in record["notes"]] == [
        (9, "champion"),
        (13, "champion"),
    ]


@pytest.mark.firefox
def test_an_invitation_hides_the_hosts_cards_and_a_double_click_replaces_one_friend(visit, tmp_path):
    with serving(app_for(tmp_path, shared_at=LOCAL)) as url:
        host = visit(f"{url}#host={HOST_KEY}&game=sasanqua")
        for seat in (1, 2, 3):
            host.select_option(f"#bot-{seat}", label="A friend")
        host.evaluate(NOTE_CARDS_SHOWN)
        host.click("#start")
        expect(host.locator(".invitation img")).to_be_visible()
        expect(host.locator(".hand")).to_be_hidden()
        assert not host.evaluate("window.cardsShown")
        host.click("#close-dialog")
        host.click(prepare(host, due(host)))
        friends = host.locator("#waiting .stand-in")
        expect(friends).to_have_count(3)
        double_click(host, "#waiting .stand-in", lambda: expect(friends).to_have_count(2))
        expect(host.locator("#toast")).to_contain_text("double click")
        expect(host.locator(".player .tag")).to_have_text(["bot plays", "away", "away"])


STUDY = f"""
name = "{MARKUP}"
game = "sit_near_you"
players = 6
consent = "{MARKUP}"
belief_turns = [2]
minutes = 600
completion_code = "<b>42</b>"
conditions = [
  {{ name = "usual", opponents = "heuristic", options = {{ years = 1 }} }},
  {{ name = "{MARKUP}", opponents = "random", hints = true, options = {{ years = 1, far_penalty = 2 }} }},
]
"""


def test_a_study_goes_from_consent_to_its_analysis(visit, cli, tmp_path):
    (file := tmp_path / "study.toml").write_text(STUDY)
    with study_app(file, out := tmp_path / "out") as (app, key), serving(app) as url:
        for _ in range(2):
            page = visit(f"{url}#study={key}", viewport=PHONE)
            expect(page.locator("#consent")).to_have_text(MARKUP)
            expect(page.locator("#join")).to_be_disabled()
            page.check("#agree")
            page.click("#join")
            page.click("#start")
            assert play_to_the_end(page).count("question") == 1
            page.click("#result a")
            expect(page.locator("#code")).to_have_text("<b>42</b>")
        page.goto(f"{url}#study={key}")
        page.reload()
        expect(page.locator("#code")).to_be_visible()
        page.goto(f"{url}#host={HOST_KEY}&progress")
        expect(page.locator("#conditions tbody tr")).to_have_text(["usual0100", f"{MARKUP}0100"])
    found = json.loads(cli("analyze", "--records", out, "--json").stdout)
    for person in found["participants"]:
        assert person["measures"]["decision_seconds"] > 0 and 2 < person["measures"]["belief_log_loss"] < 4
    assert {"belief_log_loss", "decision_seconds", "win_share"} <= found["differences"][0]["measures"].keys()


QUICK_STUDY = """
name = "Quick"
game = "sit_near_you"
players = 3
consent = "Yes?"
belief_turns = [1]
minutes = 45
review = true
completion_code = "OK"
conditions = [{ name = "only", opponents = "random", options = { years = 1 } }]
"""


@pytest.fixture
def participant(visit, tmp_path):
    """Their page at the first question of their game. Their device's clock is years behind."""
    (file := tmp_path / "study.toml").write_text(QUICK_STUDY)
    with study_app(file, tmp_path / "out") as (app, key), serving(app) as url:
        page = visit(f"{url}#study={key}", viewport=SMALL)
        page.clock.install(time=0)
        page.reload()
        page.check("#agree")
        page.click("#join")
        page.click("#start")
        assert due(page) == "question"
        yield page


@pytest.mark.firefox
def test_a_double_click_answers_one_question(participant):
    page, title = participant, participant.locator("#question h2")
    double_click(page, "#no-idea", lambda: expect(title).to_contain_text("(2/2)"))
    expect(title).to_contain_text("(2/2)")
    expect(page.locator("#toast")).to_contain_text("double click")
    assert page.evaluate(FAULTS, [".desk", "#question button"]) == []


def test_a_line_of_a_studys_review_keeps_the_way_on(participant):
    play_to_the_end(page := participant)
    page.click("#review")
    page.click(".moment")
    expect(page.locator("#result")).to_have_count(0)
    page.click("#continue")
    expect(page.locator("#ending")).to_contain_text("You have finished")


def test_the_time_left_is_the_servers_and_the_game_closes_when_it_is_up(participant, monkeypatch):
    page, now = participant, time.time
    expect(page.locator(".clock")).to_have_text(re.compile("4[0-5] min left"))
    monkeypatch.setattr(time, "time", lambda: now() + 46 * 60)
    page.clock.fast_forward(46 * 60_000)
    expect(page.locator("#ending")).to_contain_text("The time is up")


def test_a_decision_is_timed_from_its_first_showing_and_a_game_can_be_withdrawn_from(
    participant, tmp_path, monkeypatch
):
    page, now = participant, time.time
    with page.expect_response("**/ready"):
        answer_questions(page)
    monkeypatch.setattr(time, "time", lambda: now() + 600)
    page.reload()
    assert due(page) == "placing"
    advance(page, page.locator(prepare(page, "placing")).first.click)
    [record] = (tmp_path / "out").glob("sit_near_you/*.json")
    [note] = json.loads(record.read_text())["notes"]
    assert note["seconds"] >= 600 and len(note["beliefs"]) == 2
    page.click("#more")
    page.click("#withdraw")
    page.click("#confirm")
    expect(page.locator("#ending")).to_contain_text("You have withdrawn")
    assert not record.exists()

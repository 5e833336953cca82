"""The page, in real browsers."""

import json
import re
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tatemae.envs import replay, to_notation
from tests.envs.helpers import Table, cut, random_record
from tests.tatemae.web.clicking import (
    FAULTS,
    SIDEWAYS,
    SMALL,
    TO_THE_STORY,
    UPRIGHT,
    advance,
    double_click,
    due,
    events_shown,
    open_file,
    play_to_the_end,
    prepare,
    sit_down,
)
from tests.tatemae.web.helpers import MARKUP, app_for, serving

pytestmark = pytest.mark.slow


def saved(folder):
    [path] = folder.glob("s*/*.json")
    return json.loads(path.read_text())


def downloaded(page, folder):
    """The record that the page saves. Playwright misses Firefox's downloads, so this watches the folder."""
    before = set(folder.iterdir())
    page.click("#download")
    for _ in range(1200):
        for path in set(folder.iterdir()) - before:
            with suppress(FileNotFoundError, ValueError):  # it is still being written
                return json.loads(path.read_text())
        page.wait_for_timeout(100)
    raise AssertionError("nothing was saved")


def slide_to(page, events):
    page.fill("#slider", str(events))
    expect(page.locator("#table")).to_have_attribute("data-at", str(events))


def scores_shown(page):
    texts = page.locator(".player .score").all_inner_texts()
    return tuple(int(re.search(r"-?\d+", text.replace("−", "-"))[0]) for text in texts)


ALWAYS = [".desk, .cell", ".player .score", "#hint", "#back"]
NEEDED = {
    "placing": [".hand button"],
    "picking": [".hand button", "#play"],
    "guessing": ["#guessing button", "#guessing p"],
    "betting": ["#betting button"],
    "next-year": ["#next-year"],
    "result": ["#result h2", "#review"],
}


@pytest.mark.parametrize(
    ("game", "players", "decisions"),
    [("sit_near_you", 6, {"placing", "guessing", "betting", "next-year"}), ("sasanqua", 4, {"picking"})],
)
def test_a_game_is_played_to_the_end_on_a_phone(url, visit, tmp_path, downloads, game, players, decisions):
    page, turned = visit(url, viewport=SMALL, has_touch=True, is_mobile=True), set()

    def check(decision):
        """Every step is checked on the smallest phone, and the first of each kind on the others too."""
        for size in [SMALL] if decision in turned else [SIDEWAYS, UPRIGHT, SMALL]:
            if decision not in turned:
                page.set_viewport_size(size)
            assert page.evaluate(FAULTS, ALWAYS + NEEDED[decision]) == [], (decision, size)
        turned.add(decision)
        page.evaluate(TO_THE_STORY)  # the next step must come back into view by itself

    sit_down(page, game, players, seat=1)
    expect(page.locator("#minds")).to_be_disabled()
    expect(page.locator("#view")).to_be_disabled()
    page.click("#hint")
    assert set(play_to_the_end(page, check)) == decisions
    check("result")
    record = saved(tmp_path)
    assert scores_shown(page) == replay(record).scores == tuple(record["result"]["scores"])
    page.click("#more")
    assert downloaded(page, downloads) == record
    page.click("#more")
    page.click("#thoughts")
    expect(page.locator(".mind")).to_have_count(players)
    page.click("#review-again")
    line = page.locator("#costliest button").first
    at, text = line.get_attribute("data-at"), line.inner_text()
    assert re.match(r"(Year \d, turn \d|Round \d+): You played", text)
    line.click()
    expect(page.locator("#table")).to_have_attribute("data-at", at)
    assert record["events"][int(at)]["player"] == 1
    expect(page.locator("#hints")).to_be_attached()
    expect(page.locator("#lesson")).to_have_text(text)
    assert page.evaluate(FAULTS, [*ALWAYS, "#lesson"]) == []


@pytest.mark.parametrize("language", ["en", "ja"])
@pytest.mark.firefox
def test_the_largest_hand_and_a_rich_players_bets_fit_a_phone(visit, tmp_path, language):
    def check():
        decision = due(page)
        for size in (SMALL, UPRIGHT, SIDEWAYS):
            page.set_viewport_size(size)
            assert page.evaluate(FAULTS, ALWAYS + NEEDED[decision]) == [], (decision, size)

    with serving(app_for(tmp_path, years=1, new_chips=[18], beside_bonus=[2])) as url:
        page = visit(url)
        if language == "ja":
            page.click("#language")
        sit_down(page, "sit_near_you", 3, seat=0)
        check()
        advance(page, page.locator(prepare(page, "placing")).first.click)
        check()
        page.click(".targets button")
        page.click("#club-art")
        advance(page, page.locator("#guess").click)
        expect(page.locator("#betting button")).to_have_count(18)
        check()


def test_a_typed_game_is_reviewed_for_any_seat_under_its_players_names(page):
    record = random_record(Table("sit_near_you", 3)) | {"names": ["Aki", MARKUP, "千代"]}
    open_file(page, to_notation(record).encode())
    page.click("#review-again")
    expect(page.locator("#dialog-title")).to_have_text("Aki's game in review")
    page.select_option("#reviewed", label=MARKUP)
    line = page.locator("#costliest button").first
    expect(line).to_contain_text(f"{MARKUP} played")
    assert not re.search(r"\b(you|your|Player \d)\b", page.inner_text("#dialog"), re.IGNORECASE)
    at = line.get_attribute("data-at")
    line.click()
    expect(page.locator("#table")).to_have_attribute("data-at", at)
    expect(page.locator("#view option:checked")).to_have_text(f"See {MARKUP}'s view")
    assert record["events"][int(at)]["player"] == 1


def test_a_replay_steps_and_slides_and_switches_view(page):
    record = random_record(Table("sit_near_you", 3))
    open_file(page, record | {"names": [MARKUP, "champion", "c"]})
    expect(page.locator("#player-0 h2")).to_have_text(MARKUP)
    for at in range(2, 8):
        advance(page, lambda: page.click("#forward"))
        expect(page.locator(".desk .face")).to_have_count(len(replay(cut(record, at)).view(0).board))
    advance(page, lambda: page.click("#back"))
    assert events_shown(page) == 6
    expect(page.locator(".player .known")).to_have_count(3)
    page.select_option("#view", label="See champion's view")
    expect(page.locator(".player .known")).to_have_count(1)
    page.click("#minds")
    expect(page.locator(".belief")).to_have_count(2 * 8)
    for at in (0, len(record["events"]), 70):
        slide_to(page, at)
    assert scores_shown(page) == replay(cut(record, 70)).scores
    page.wait_for_url("**&at=70")
    page.reload()
    assert events_shown(page) == 70


@pytest.mark.firefox
def test_a_sasanqua_round_is_shown_step_by_step_from_each_side(page):
    record = random_record(Table("sasanqua", 4))
    open_file(page, record)
    slide_to(page, 4)
    advance(page, lambda: page.click("#forward"))
    told = []
    while page.locator("[aria-current=step]").count():
        told.append(page.inner_text("#prompt"))
        page.click("#forward")
    picks = [event["move"] for event in record["events"][1:5]]
    takes = picks.count("play start-take")
    assert told[0] == "All picks are revealed."
    assert len(told) == 1 + (4 - takes) + 2 * takes
    for seat in range(4):
        page.select_option("#view", label=f"See Player {seat}'s view")
        expect(page.locator(".south .owner")).to_contain_text(f"Player {seat}")
        view = replay(cut(record, 5)).view(seat)
        faces = [f"{view.cards[card].kind.title()}{view.cards[card].points}" for card in view.field]
        expect(page.locator(".field .heading")).to_have_text(faces)
    page.click("#player-0 summary")
    expect(page.locator("#player-0 .pile").last.locator(".face")).to_have_count(len(view.discards[0]))


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_bots_are_watched_to_the_end_in_japanese(page, tmp_path, game):
    page.click("#language")
    sit_down(page, game, 3, seat=None)
    expect(page.locator(".story li").nth(5)).to_be_attached()
    expect(page.locator("#result h2")).to_contain_text("の勝ち")
    assert scores_shown(page) == replay(saved(tmp_path)).scores
    page.keyboard.press("r")
    expect(page.locator("dialog")).to_contain_text("遊び方")
    words = set(re.findall(r"[A-Za-z]{3,}", page.inner_text("body")))
    assert words <= {"Tatemae", "English", "champion", "Tab", "Enter", "reconstruction"}


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
@pytest.mark.firefox
def test_the_keyboard_alone_plays_and_a_reload_loses_nothing(page, tmp_path, game):
    sit_down(page, game, 3, seat=0)
    due(page)
    page.keyboard.press("h")
    expect(page.locator("#hints li").first).to_contain_text("%")
    for _ in range(3):
        presses = ["ArrowRight", "Enter"] if due(page) in ("placing", "picking") else []
        for key in presses:
            page.keyboard.press(key)
        advance(page, lambda: page.keyboard.press("Enter"))
    decision, at = due(page), events_shown(page)
    assert sum(event.get("player") == 0 for event in saved(tmp_path)["events"]) == 3
    page.reload()
    assert (due(page), events_shown(page)) == (decision, at)


def cut_off(page):
    """The page gets no pushes from its next load on."""
    page.route_web_socket("**/live", lambda socket: None)
    return page


def test_a_double_click_and_a_stale_move_change_nothing_more(page, tmp_path):
    sit_down(page, "sasanqua", 2, seat=0)
    other = cut_off(page.context.new_page())
    other.goto(page.url)
    other.click("#card-1")

    def choose_again():
        page.wait_for_selector('#table[data-at="3"] #picking')
        page.click("#card-0")

    double_click(page, prepare(page, due(page)), choose_again)
    expect(page.locator("#toast")).to_contain_text("double click")
    record = saved(tmp_path)
    assert len(record["events"]) == 3
    advance(other, other.locator("#play").click)
    expect(other.locator("#toast")).to_contain_text("that move was not played")
    assert (saved(tmp_path), due(other), events_shown(other)) == (record, "picking", 3)


def test_giving_up_unlocks_the_game(page, tmp_path):
    sit_down(page, "sit_near_you", 3, seat=2)
    due(page)
    page.click("#give-up")
    page.click("#confirm")
    expect(page.locator("#result")).to_contain_text("You forfeited, which scores 0")
    expect(page.locator("#view")).to_be_enabled()
    assert saved(tmp_path)["events"][-1] == {"forfeit": 2}


def test_bad_records_get_a_clear_message(page):
    record = cut(random_record(Table("sasanqua", 2)), 1)
    for content, message in [
        (b'{"format": 1,', "not valid JSON"),
        (b" " * (9 << 20), "too large"),
        (record | {"events": [*record["events"], {"player": 0, "move": MARKUP}]}, MARKUP),
    ]:
        open_file(page, content)
        expect(page.locator("#toast")).to_contain_text(message)
    open_file(page, record)
    expect(page.locator(".field .face")).to_have_count(9)


def test_the_rules_page_and_the_blackboard_state_the_house_rules(visit, tmp_path):
    app = app_for(tmp_path, years=2, beside_bonus=[4, 9], far_penalty=3, duty_to_guess=False)
    with serving(app) as address:
        page = visit(address)
        page.click("#rules")
        for words in (
            "After two years",
            "+4 in year 1, +9 in year 2",
            "your seat: −3",
            "Nobody has to guess",
        ):
            expect(page.locator("dialog")).to_contain_text(words)
        page.keyboard.press("Escape")
        page.click("#start")
        expect(page.locator(".chalk")).to_contain_text("of 2Beside your crush +4 · diagonal +1 · further −3")
        expect(page.locator(".tag.due")).to_have_count(0)

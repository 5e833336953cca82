"""What the page must explain, and what it must survive."""

import html
import json
import re
import shlex
from urllib.parse import urlencode

import pytest
import uvicorn
from playwright.sync_api import expect

from tatemae.envs import replay
from tatemae.eval.analysis import analyze_records
from tatemae.web import server
from tests.envs.helpers import Table, cut, random_record
from tests.eval.analysis.helper import records_of
from tests.tatemae.web.clicking import advance, due, events_shown, prepare, sit_down
from tests.tatemae.web.helpers import MARKUP, app_for, serving

pytestmark = pytest.mark.slow


def resume(page, url, folder, record, events, person, **place):
    """Open a record, cut after so many events, as a person's game."""
    path = folder / record["game"] / f"game-{len(list(folder.glob('*/*.json')))}.json"
    path.with_suffix(".table").write_text(
        json.dumps({"format": 1, "seed": 0, "person": person, "reward": "win"})
    )
    path.write_text(json.dumps(cut(record, events) | {"names": ["random"] * record["players"]}))
    page.goto(f"{url}#{urlencode({'table': path.stem} | place)}")
    page.wait_for_url(f"**{path.stem}*at=*")
    page.reload()


def first(game, players, is_wanted):
    """The first random game that has a wanted event, and the number of events up to it."""
    for seed in range(200):
        record = random_record(Table(game, players), seed)
        for at, event in enumerate(record["events"], 1):
            if is_wanted(record, at, event):
                return record, at
    raise AssertionError("no game has one")


def is_bet(event):
    return event.get("move", "").startswith("bet")


def test_the_blackboard_gives_every_answer_and_a_reload_keeps_the_reveal(page, url, tmp_path):
    def fills_the_room(record, at, event):
        return is_bet(event) and "deal" in [*record["events"], {}][at]

    record, at = first("sit_near_you", 4, fills_the_room)
    resume(page, url, tmp_path, record, at + 1, record["events"][at - 1]["player"])
    assert (due(page), events_shown(page)) == ("next-year", at)
    expect(page.locator("#prompt")).to_contain_text(re.compile("You guess that .* (Right|Wrong)"))
    page.click("#next-year")
    expect(page.locator(".story")).to_contain_text("A new year: everyone gets 1 chip.")

    def exposes_the_next_player(record, at, event):
        view = is_bet(event) and replay(cut(record, at)).view(0)
        guess = view and view.years[-1].turns[-1].guess
        return guess and guess.right and guess.target == view.player and not view.chips[view.player]

    record, at = first("sit_near_you", 3, exposes_the_next_player)
    resume(page, url, tmp_path, record, at, record["events"][at]["player"], at=at)
    expect(page.locator("#prompt")).to_contain_text("Right! You are exposed")
    expect(page.locator("#placing")).to_contain_text("your seat counts for nothing")
    expect(page.locator("#placing")).to_contain_text("with no chips you cannot guess")


def test_a_reload_during_the_last_moves_goes_on_to_the_winner(visit, url, tmp_path):
    page, record = visit(url, pace=1000), random_record(Table("sit_near_you", 3))
    events = len(record["events"])
    resume(
        page, url, tmp_path, record, events, (record["events"][-1]["player"] + 1) % 3, at=events - 1, play=1
    )
    page.evaluate("localStorage.setItem('pace', 0)")
    page.reload()
    assert (due(page), events_shown(page)) == ("result", events)


def test_sasanquas_cards_add_up_and_the_upgrade_and_a_tie_are_explained(page, url, tmp_path):
    def upgraded(view):
        return any("upgrade" in cards and "take" in cards for cards in view.owned)

    def tied(view):
        return view.scores.count(max(view.scores)) > len(view.winners)

    for ends_so, words in ((upgraded, "The Upgrade added"), (tied, "the most cards wins")):
        record, at = first(
            "sasanqua",
            4,
            lambda record, at, _, so=ends_so: at == len(record["events"]) and so(replay(record).view(0)),
        )
        resume(page, url, tmp_path, record, at, 0, at=at, step=99)
        expect(page.locator("#result")).to_contain_text(words)
        for seat, score in enumerate(record["result"]["scores"]):
            figures = page.locator(f"#player-{seat} .token strong").all_inner_texts()
            assert sum(int(text.replace("−", "-")) for text in figures) == score


def test_a_custom_deck_is_named_and_its_own_rules_are_shown(visit, tmp_path):
    cards = [
        {"id": "take", "wave": 0, "kind": "take", "points": 1},
        {"id": "other-take", "wave": 0, "kind": "take", "points": 2},
        {"id": "corners", "wave": 0, "kind": "shift", "points": 2, "moves": [[1, 3, 9, 7]]},
        {"id": "bloom", "wave": 1, "kind": "bloom", "points": 1, "count": 12},
        {"id": "weed", "wave": 2, "kind": "withered", "points": -4, "stays_at_end": True},
    ]
    with serving(
        app_for(tmp_path, deck={"format": 1, "name": MARKUP, "withered_cells": [2], "cards": cards})
    ) as url:
        page = visit(url)
        sit_down(page, "sasanqua", 2, seat=0)
        page.click("#rules")
        for words in (f"a custom deck, “{MARKUP}”", "means your far middle.", "except Withered (−4),"):
            expect(page.locator("dialog")).to_contain_text(words)
        page.keyboard.press("Escape")
        assert page.get_attribute("#card-2 path.arrow", "d").count("Q") == 4
        page.click("#hint")
        expect(page.locator("#hints li")).to_have_count(2)
        expect(page.locator(".hand .odds")).to_have_count(2)
        page.click("#cell-1")
        expect(page.locator("dialog")).to_contain_text("It scores, and does nothing else.")


def test_the_arrows_keep_a_choice_and_the_menus_give_the_keys_back(page):
    def focus():
        return page.evaluate("document.activeElement.id")

    sit_down(page, "sit_near_you", 3, seat=0)
    advance(page, page.locator(prepare(page, due(page))).first.click)
    at = events_shown(page)
    page.click(".targets button")
    page.click("#club-art")
    assert focus() == "guess"
    page.keyboard.press("ArrowLeft")
    assert (focus(), events_shown(page)) == ("pass", at)
    advance(page, page.locator("#back").click)
    advance(page, page.locator("#forward").click)
    expect(page.locator("#club-art")).to_have_attribute("aria-pressed", "true")
    page.focus("#pace")
    page.keyboard.press("h")
    expect(page.locator("#hints")).to_be_visible()
    page.select_option("#pace", label="Fast")
    assert focus() == "guess"


def test_a_lost_answer_and_a_restart_leave_no_false_message(visit, tmp_path):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    with server.listen("127.0.0.1", 0) as listener, serving(app_for(tmp_path), listener) as url:
        page = visit(url)
        sit_down(page, "sasanqua", 2, seat=0)
        page.route_web_socket("**/live", lambda socket: None)
        page.reload()
        page.route("**/move", lose_the_answer, times=1)
        with page.expect_event("requestfailed"):
            page.click(prepare(page, due(page)))
        advance(page, page.locator("#play").click)
        expect(page.locator("#toast")).to_be_empty()
        page = visit(page.url)
        due(page)
    expect(page.locator("#toast")).to_contain_text("does not answer")
    with (
        server.listen("127.0.0.1", int(url.split(":")[2].strip("/"))) as again,
        serving(app_for(tmp_path), again),
    ):
        expect(page.locator("#toast")).to_be_empty()
        advance(page, page.locator(prepare(page, due(page))).click)


def test_a_file_of_several_games_says_so_and_a_models_words_stay_text(page):
    record = cut(random_record(Table("sit_near_you", 3)), 2)
    seat = record["events"][1]["player"]
    record["notes"] = [{"decision": 0, "seat": seat, "replies": [{"text": MARKUP, "reasoning": MARKUP}]}]
    record["notes"][0]["overruled"] = MARKUP
    content = f"{json.dumps(record)}\n\n{json.dumps(record)}".encode()
    page.set_input_files("#record-file", {"name": "two.jsonl", "mimeType": "text/plain", "buffer": content})
    page.click("#open-record")
    expect(page.locator("#toast")).to_contain_text("The next starts on line 3")
    page.click("#forward")
    expect(page.locator("#notes .verbatim")).to_have_text([MARKUP, MARKUP])
    expect(page.locator("#notes")).to_contain_text(f'Its reader overruled "{MARKUP}".')
    page.select_option("#view", label=f"See Player {(seat + 1) % 3}'s view")
    expect(page.locator("#notes")).to_have_count(0)


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_every_moment_of_a_report_opens_on_its_move(page, url, cli, tmp_path, monkeypatch, game):
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: None)
    monkeypatch.setattr(server, "warm_up", lambda roster, game: None)
    monkeypatch.chdir(tmp_path)
    found = analyze_records(records_of(game, ["heuristic", "heuristic", "random", "random"], 8), out="my lab")
    report = html.unescape((tmp_path / "my lab" / "report.html").read_text())
    commands = re.findall("<pre>tatemae (play .*)</pre>", report)
    assert len(commands) == len(found.moments) >= 6
    monkeypatch.chdir(tmp_path.parent)
    for command, moment in zip(commands, found.moments.values(), strict=True):
        printed = cli(*shlex.split(command), "--games-dir", tmp_path, "--port", 0, "--no-browser").stdout
        page.locator("main").evaluate("shown => shown.remove()")  # so that only the new one is read
        page.goto(f"{url}#{printed.split('#')[1].strip()}")
        assert (events_shown(page), page.input_value("#view")) == (moment.at, str(moment.seat + 1))
        if game == "sasanqua":
            expect(page.locator("#prompt")).to_have_text("All picks are revealed.")
            faces = page.locator(".field .face, .south .face").all()
            *field, pick = (face.get_attribute("title").partition(". ")[0] for face in faces)
            assert (
                field == [cell.text for row in moment._board for cell in row]
                and f"plays {pick}" in moment.story
            )
        else:
            view = replay(cut(moment.record, moment.at)).view(0)
            turn = view.years[-1].turns[-1]
            told = turn.guess.club.title() if turn.guess else turn.square
            expect(page.locator("#prompt")).to_contain_text(re.compile(f"^Player {moment.seat} .*{told}"))

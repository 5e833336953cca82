"""What the page must explain, and keep in view, as a person steps through a game."""

import html
import json
import re
import shlex
import time
from urllib.parse import urlencode

import numpy as np
import pytest
import uvicorn
from playwright.sync_api import expect

from tatemae.envs import replay
from tatemae.eval.analysis import analyze_records
from tatemae.web import server
from tests.envs.helpers import Table, cut, random_record
from tests.eval.analysis.helper import records_of
from tests.tatemae.web.clicking import (
    FAULTS,
    TO_THE_STORY,
    UPRIGHT,
    advance,
    due,
    events_shown,
    prepare,
    sit_down,
)
from tests.tatemae.web.helpers import MARKUP, app_for, client_at, ok, serving, upload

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
    page.evaluate("localStorage.pace = 0")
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


def test_each_game_of_a_one_line_list_opens_and_a_models_words_stay_text(page):
    record = cut(random_record(Table("sit_near_you", 3)), 2)
    seat = record["events"][1]["player"]
    record["notes"] = [{"decision": 0, "seat": seat, "replies": [{"text": MARKUP, "reasoning": MARKUP}]}]
    record["notes"][0]["overruled"] = MARKUP
    content = json.dumps([cut(random_record(Table("sasanqua", 2)), 1), record]).encode()
    file = {"name": "two.json", "mimeType": "text/plain", "buffer": content}
    page.set_input_files("#record-file", file)
    page.click("#open-record")
    expect(page.locator("#toast")).to_contain_text("holds several games")
    page.click("#toast button")
    page.click("nav a")
    page.set_input_files("#record-file", file)
    page.fill("#record-number", "2")
    page.click("#open-record")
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
    report = html.unescape((tmp_path / "my lab" / "report.html").read_text("utf-8"))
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


def test_the_answer_to_ones_own_guess_stays_up(visit, url, tmp_path):
    def is_early_bet(record, at, event):
        return is_bet(event) and len(replay(cut(record, at)).view(0).board) < 12

    record, at = first("sit_near_you", 3, is_early_bet)
    page = visit(url, pace=1)
    page.clock.pause_at(time.time() + 3600)
    resume(page, url, tmp_path, record, at - 1, record["events"][at - 1]["player"], at=at - 1)
    assert due(page) == "betting"
    advance(page, page.locator("#bet-1").click)
    expect(page.locator("#slider")).not_to_have_attribute("max", str(at))  # the next bot has moved
    page.clock.run_for(2000)
    expect(page.locator("#prompt")).to_contain_text(re.compile("You guess that .* (Right|Wrong)"))
    assert events_shown(page) == at
    page.clock.resume()
    assert due(page) == "placing"
    expect(page.locator("#answer")).to_contain_text(re.compile("Right|Wrong"))


class Believer:
    """A bot with beliefs, in a game that has no secrets to hold them about."""

    def choose(self, view):
        return view.legal_moves[0]

    def beliefs(self, views):
        return np.ones((len(views), views.game.players, 1))


def test_sasanquas_minds_keep_pace_with_the_board_to_the_last_round(visit, tmp_path):
    def chances():
        expect(page.locator(".mind strong")).to_have_count(2)
        return page.locator(".mind strong").all_inner_texts()

    name, record = f"{__name__}:Believer", random_record(Table("sasanqua", 2))
    events = len(record["events"])
    round_ends = [at for at, event in enumerate(record["events"], 1) if event.get("player") == 1]
    with serving(app_for(tmp_path, [name])) as url, client_at(url) as client:
        table = ok(upload(client, record | {"names": [name, "random"]}))["id"]
        page = visit(f"{url}#table={table}")
        page.click("#minds")
        chances()
        for at in (*round_ends[2:5], events):
            page.fill("#slider", str(at - 1))
            expect(page.locator("#table")).to_have_attribute("data-at", str(at - 1))
            before = chances()
            advance(page, page.locator("#forward").click)
            expect(page.locator("#prompt")).to_have_text("All picks are revealed.")
            assert chances() == before


def test_a_tag_leaves_a_players_name_clear_on_a_phone(visit, url, tmp_path):
    def exposes(record, at, event):
        return is_bet(event) and any(replay(cut(record, at)).view(0).exposed)

    page, (record, at) = visit(url, viewport=UPRIGHT), first("sit_near_you", 6, exposes)
    resume(page, url, tmp_path, record, at, record["events"][at]["player"], at=at)
    expect(page.locator(".player header .tag")).to_have_text("Exposed")
    assert page.evaluate(FAULTS, [".player h2"]) == []


def test_the_next_step_comes_into_view_after_the_story_is_scrolled(visit, url, tmp_path):
    record, at = first("sit_near_you", 3, lambda record, at, event: at > 60 and is_bet(event))
    page = visit(url, viewport=UPRIGHT)
    resume(page, url, tmp_path, record, at - 3, record["events"][at - 1]["player"], at=at - 3)
    desk = page.locator(prepare(page, due(page))).first
    page.evaluate(TO_THE_STORY)
    advance(page, desk.click)
    assert page.evaluate(FAULTS, ["#guessing button"]) == []
    expect(page.locator("#guessing p")).to_have_text(re.compile("Pick a player"), use_inner_text=True)

"""Several people at one table: what a guest can reach, and what they can never learn."""

import json
import random
import re
import shutil
from itertools import permutations

import pytest
from limits import RateLimitItemPerHour
from starlette.websockets import WebSocketDisconnect

from tatemae.envs import replay
from tatemae.web import access, live
from tatemae.web.guard import MAX_GUEST_BYTES
from tests.envs.helpers import DATA, Table, random_positions, spread
from tests.tatemae.web.helpers import (
    HOST_KEY,
    Guest,
    bearing,
    client_for,
    files,
    host_for,
    invited,
    ok,
    refused,
    start,
)

FRIENDS = [{"guest": "Aki"}, {"guest": "Bo"}, {"guest": "千代"}]
PICKS = ["play start-take", "play start-row", "play start-swap"]


def saved(folder, suffix=".json"):
    [path] = folder.glob(f"s*/*{suffix}")
    return json.loads(path.read_text())


def save(folder, position, seed, picks=None):
    """Save a position as a game among guests, in which the picks of the open round are not yet in."""
    path, seats = folder / position.game.name / "game.json", range(position.game.players)
    record = position.record([f"guest {seat}" for seat in seats])
    seating = {"format": 2, "seed": seed, "person": None, "reward": "win", "hints": True}
    seating |= {"guests": {seat: f"key-{seat}" for seat in seats}}
    if picks:
        seating |= {
            "picks": {seat: {"move": picks[seat]} for seat in picks},
            "picks_at": len(record["events"]),
        }
    path.with_suffix(".table").write_text(json.dumps(seating))
    path.write_text(json.dumps(record))
    return record, picks


def all_that_a_guest_gets(host, position, seat):
    """The status, headers and bytes of every answer that changes nothing, and of the first push."""
    guest, events = Guest(host, "game", seat, f"key-{seat}"), len(position.record()["events"])
    asked = [guest.get(), guest.get("/review"), guest.get(f"/frames/{events}", hint=1, seat=0, minds=1)]
    asked += [guest.get(f"/frames/{at}") for at in {0, 1, events // 2, events - 1, events + 1}]
    moves = [position.game.move_text(position._state, action) for action in range(position.game.actions)]
    legal = guest.frame()["legal"]
    asked += [
        guest.post("/move", at=events, move=move) for move in spread([m for m in moves if m not in legal], 4)
    ]
    # Being told that a move "has already been played" must not confirm a guess at another seat's.
    asked += [guest.post("/move", at=events - 1, move=move) for move in spread(moves, 4)]
    with guest.following() as socket:
        pushed = socket.receive_text()
    return [pushed, *((answer.status_code, dict(answer.headers), answer.content) for answer in asked)]


@pytest.mark.parametrize(("game", "players"), [("sit_near_you", 3), ("sit_near_you", 5), ("sasanqua", 4)])
def test_changing_only_the_secrets_changes_nothing_that_a_guest_gets(tmp_path, game, players):
    folders, seat, differed = [tmp_path / "true", tmp_path / "imagined"], 1, 0
    positions = random_positions(Table(game, players))[:-1]
    positions = [each for each in positions if game != "sasanqua" or each.player == 0]
    with host_for(folders[0]) as true, host_for(folders[1]) as imagined:
        for seed, position in enumerate(spread(positions, 4)):
            versions = position, position.view(seat).sample(seed)
            stored = []
            for number, (folder, version) in enumerate(zip(folders, versions, strict=True)):
                hands = {other: version.view(other).hand for other in (0, 3) if game == "sasanqua"}
                picks = {other: f"play {hand[-number]}" for other, hand in hands.items()}
                stored.append(save(folder, version, number, picks))
            differed += stored[0] != stored[1]
            answers = all_that_a_guest_gets(true, versions[0], seat)
            assert answers == all_that_a_guest_gets(imagined, versions[1], seat)
            assert '"scene":{' in answers[0]
    assert differed >= 3


def test_that_comparison_sees_the_secrets_of_the_guests_own_seat(tmp_path):
    position, answers = random_positions(Table("sit_near_you", 3))[5], []
    for name, version in {"true": position, "imagined": position.view(1).sample(0)}.items():
        with host_for(tmp_path / name) as host:
            save(tmp_path / name, version, 0)
            answers.append(all_that_a_guest_gets(host, version, 0))
    assert answers[0][0] != answers[1][0] and answers[0][1:] != answers[1][1:]


def test_a_game_that_is_over_still_shows_a_guest_only_their_own_view(tmp_path):
    position, answers = random_positions(Table("sit_near_you", 4))[30], []
    for name, version in {"true": position, "imagined": position.view(1).sample(0)}.items():
        version._forfeit(2)
        with host_for(tmp_path / name) as host:
            save(tmp_path / name, version, 0)
            answers.append(all_that_a_guest_gets(host, version, 1))
    assert answers[0] == answers[1] and b'"crush"' in answers[0][2][2]


def test_a_rivals_pick_is_pushed_as_no_more_than_the_fact_of_it(tmp_path):
    pushes = []
    for pick in PICKS[:2]:
        with host_for(tmp_path / pick) as host:
            guests = invited(host, start(host, "sasanqua", FRIENDS))
            with guests[0].following() as socket:
                socket.receive_text()
                ok(guests[2].post("/move", at=1, move=pick))
                pushes.append(socket.receive_text())
    assert pushes[0] == pushes[1] and json.loads(pushes[0])["frame"]["to_pick"] == [0, 1]


def test_every_route_refuses_a_missing_wrong_or_other_key(tmp_path):
    with host_for(tmp_path) as host:
        table, other_table = (start(host, "sasanqua", FRIENDS) for _ in range(2))
        guests, before = invited(host, table), files(tmp_path)
        strangers = ["", "wrong", guests[1].key, invited(host, other_table)[0].key, guests[0].key[:-1]]
        values = {"table_id": table.rpartition("/")[2], "seat": "0", "at": "1"}
        tried, refusals = 0, set()
        for path, methods in host.app.openapi()["paths"].items():
            address = re.sub(r"\{(\w+)\}", lambda name: values[name[1]], path)
            keys = [*strangers, HOST_KEY if "/seats/" in path else guests[0].key]
            for method, key in ((method, key) for method in methods for key in keys):
                body = {"at": 1, "move": PICKS[0]} if method == "post" else None
                answer = host.request(method, address, json=body, headers=bearing(key))
                refusals.add(refused(answer, "key"))
                host.app.user_middleware[0].kwargs["sharing"]._limiter.storage.reset()
                tried += 1
        for nowhere in (Guest(host, "absent", 0, guests[0].key), Guest(host, values["table_id"], 9, "")):
            refusals.add(refused(nowhere.get(), "key"))
        assert tried == 6 * 19 and len(refusals) == 1
        for path in (guests[0].path, table):
            for key in strangers:
                with host.websocket_connect(f"ws://127.0.0.1:8642{path}/live") as socket:
                    socket.send_text(key)
                    assert socket.receive_json() == {"refusal": {"reason": "key", "message": min(refusals)}}
        assert files(tmp_path) == before


def test_another_origin_cannot_open_a_socket(tmp_path):
    with client_for(tmp_path) as client:
        address = f"ws://127.0.0.1:8642{start(client, 'sasanqua', [None, 'random'])}/live"
        with (
            pytest.raises(WebSocketDisconnect),
            client.websocket_connect(address, headers={"Origin": "null"}),
        ):
            pass


def test_nobody_gets_a_hint_or_another_view_while_people_play_each_other(tmp_path):
    with host_for(tmp_path) as host:
        table = start(host, "sasanqua", [None, *FRIENDS[:1]])
        refused(invited(host, table)[1].get("/frames/1", hint=1), "locked")
        for route in ("frames/1?seat=0&hint=1", "frames/1?seat=1", "frames/1", "record", "review?seat=1"):
            refused(host.get(f"{table}/{route}"), "locked")
        seatless = start(host, "sasanqua", FRIENDS)
        ok(invited(host, seatless)[0].post("/move", at=1, move=PICKS[0]))
        assert "start-take" not in json.dumps(ok(host.get(f"{seatless}/frames/1")))
        refused(host.get(f"{seatless}/frames/1?seat=0"), "locked")


def test_requests_past_the_size_or_the_rate_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "WITH_A_KEY", RateLimitItemPerHour(5))
    monkeypatch.setattr(access, "WITHOUT_A_KEY", RateLimitItemPerHour(3))
    monkeypatch.setattr(live, "MAX_PAGES", 1)
    with host_for(tmp_path) as host:
        first, second, third = invited(host, start(host, "sasanqua", FRIENDS)).values()
        assert "16 KiB" in refused(first.post("/move", at=1, move="x" * MAX_GUEST_BYTES), "large")
        assert [first.get().status_code for _ in range(7)] == [200] * 5 + [429] * 2
        wrong = [host.get(second.path, headers=bearing("wrong")).status_code for _ in range(5)]
        assert wrong == [401] * 3 + [429] * 2
        ok(second.get())
        with third.following() as socket:
            socket.receive_json()
            with third.following() as another:
                assert another.receive_json()["refusal"]["reason"] == "rate"


@pytest.mark.parametrize(
    ("seats", "cause"),
    [
        ([{"guest": "Aki"}, {"guest": " aki "}], 'two players are called "Aki"'),
        ([{"guest": "random"}, "random"], "two players are called"),
        ([{"guest": " "}, None], "body.seats.0"),
        ([{"guest": "x" * 41}, None], "body.seats.0"),
    ],
)
def test_bad_names(tmp_path, seats, cause):
    answer = host_for(tmp_path).post("/api/tables", json={"game": "sasanqua", "seats": seats})
    assert cause in refused(answer, "invalid")


def test_guests_need_a_shared_table(tmp_path):
    answer = client_for(tmp_path).post("/api/tables", json={"game": "sasanqua", "seats": FRIENDS})
    assert "--share" in refused(answer, "invalid")


def test_picks_come_in_any_order_and_outlast_a_restart(tmp_path):
    records = []
    for number, order in enumerate(permutations(range(3))):
        with host_for(folder := tmp_path / str(number)) as host:
            table = start(host, "sasanqua", FRIENDS)
        for seat in order:
            with host_for(folder) as host:
                guest = invited(host, table)[seat]
                assert len(saved(folder)["events"]) == 1 and PICKS[seat] in guest.frame()["legal"]
                ok(guest.post("/move", at=1, move=PICKS[seat]))
                assert guest.post("/move", at=1, move=PICKS[seat]).json()["played"]
                assert "played" not in guest.post("/move", at=1, move="play start-column").json()
        records.append(saved(folder))
    assert records == records[:1] * 6
    assert [event["move"] for event in records[0]["events"][1:]] == PICKS
    assert records[0]["names"] == ["Aki", "Bo", "千代"]


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_a_bot_stands_in_and_the_record_says_for_which_moves(tmp_path, game):
    with host_for(tmp_path, years=1) as host:
        table = start(host, game, [*FRIENDS[:2], "random"])
        stayer, leaver = invited(host, table).values()
        assert ok(host.get(table))["away"] == [0, 1]
        refused(host.post(f"{table}/stand-in", json={"seat": 2, "bot": "random"}), "invalid")
        refused(host.post(f"{table}/stand-in", json={"seat": 1, "bot": "os:system"}), "invalid")
        ok(host.post(f"{table}/stand-in", json={"seat": 1, "bot": "heuristic"}))
        for _ in range(5):
            frame = stayer.wait()
            ok(stayer.post("/move", at=frame["at"], move=frame["legal"][0]))
        stayer.wait()
        assert ok(leaver.post("/return"))["stand_ins"] == {}
        own = 0
        while not ok(host.get(table))["winners"]:
            for guest in (stayer, leaver):
                if legal := (frame := guest.frame())["legal"]:
                    ok(guest.post("/move", at=frame["at"], move=random.Random(own).choice(legal)))
                    own += guest is leaver
        record = ok(host.get(f"{table}/record"))
    moves = [event for event in record["events"] if "move" in event]
    theirs = [number for number, event in enumerate(moves) if event["player"] == 1]
    assert record["notes"] == [{"decision": n, "seat": 1, "stand_in": "heuristic"} for n in theirs[:-own]]
    assert record["notes"] and replay(record).winners


def test_a_double_click_replaces_one_friend(tmp_path, monkeypatch):
    def replace(seat):
        return host.post(f"{table}/stand-in", json={"seat": seat, "bot": "random"})

    monkeypatch.setattr("tatemae.web.routes.tables.DOUBLE_CLICK_SECONDS", 3600)
    with host_for(tmp_path) as host:
        table = start(host, "sasanqua", FRIENDS)
        ok(replace(1))
        assert "double click" in refused(replace(2), "stale")
        monkeypatch.setattr("tatemae.web.routes.tables.DOUBLE_CLICK_SECONDS", 0)
        assert list(ok(replace(0))["stand_ins"]) == ["1", "0"]


def test_a_stored_table_of_guests_goes_on_in_the_middle_of_a_round(tmp_path):
    shutil.copytree(DATA / "saved_games-2", tmp_path, dirs_exist_ok=True)
    with host_for(tmp_path) as host:
        [row] = ok(host.get("/api/tables"))["tables"]
        guests = invited(host, f"/api/tables/{row['id']}")
        assert (guests[1].frame()["pick"], guests[0].frame()["to_pick"]) == (PICKS[1], [0])
        assert ok(guests[0].post("/move", at=1, move=PICKS[0]))["events"] == 4
    assert saved(tmp_path)["notes"] == [{"decision": 2, "seat": 2, "stand_in": "random"}]

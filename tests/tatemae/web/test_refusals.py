"""Whatever is refused gets a clear message, and leaves every game as it was."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae.web import store
from tatemae.web.guard import MAX_BODY_BYTES
from tests.envs.helpers import DATA, stored
from tests.tatemae.web.helpers import client_for, files, ok, refused, start, upload

MOVE = {"at": 1, "move": "play start-take"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("games")


@pytest.fixture(scope="module")
def client(folder):
    with client_for(folder) as client:
        yield client


@pytest.fixture(scope="module")
def table(client, folder):
    """A game at the person's first move, whose folder nothing in this module may change."""
    table = start(client, "sasanqua", [None, "random"])
    before = files(folder)
    yield table
    assert files(folder) == before


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "elsewhere.test:8642", "Origin": "http://elsewhere.test:8642"},
        {"Host": "["},
    ],
    ids=str,
)
def test_other_origins_are_refused(client, table, headers):
    refused(client.get(table, headers=headers), "origin")
    refused(client.post(f"{table}/move", json=MOVE, headers=headers), "origin")


def test_the_page_itself_and_links_to_it_are_accepted(client, table):
    for host in ("localhost:8642", "[::1]:8642"):
        ok(
            client.get(
                table, headers={"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
            )
        )
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_a_request_cannot_name_a_module_or_a_path(client, table, tmp_path, monkeypatch):
    (tmp_path / "uninvited.py").write_text("class Bot:\n    def choose(self, view): ...")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("uninvited:Bot", str(DATA / "sb3_run"), "search:100000000", "CHAMPION", ""):
        answer = client.post("/api/tables", json={"game": "sasanqua", "seats": [None, name]})
        assert "is not offered (use random" in refused(answer, "invalid")
    for game in ("uninvited", "kuhn_poker"):
        answer = client.post("/api/tables", json={"game": game, "seats": [None, "random"]})
        assert "unknown game" in refused(answer, "invalid")
    record = {
        "format": 1,
        "game": "sasanqua",
        "players": 2,
        "events": [],
        "deck": str(tmp_path / "deck.toml"),
    }
    assert "deck: should be a valid dictionary" in refused(upload(client, record), "record")
    refused(client.get("/api/tables/*"), "missing")
    assert "uninvited" not in sys.modules


def test_the_names_in_a_record_are_never_loaded(tmp_path, monkeypatch):
    (tmp_path / "uninvited.py").write_text("class Bot:\n    def choose(self, view): ...")
    monkeypatch.syspath_prepend(tmp_path)
    client, record = client_for(tmp_path), stored("games.jsonl")[0]
    name = ok(upload(client, record | {"names": ["uninvited:Bot"] * record["players"]}))["id"]
    minds = ok(client.get(f"/api/tables/{name}/frames/5?minds=1"))["minds"]
    assert {(mind["by"], mind["own"]) for mind in minds} == {("champion", False)}
    assert "uninvited" not in sys.modules


@pytest.mark.parametrize(
    ("route", "body", "reason", "cause"),
    [
        ("move", {"at": 0, "move": "play start-take"}, "stale", "the game is at event 1"),
        ("move", {"at": 1, "move": "play take"}, "illegal", "not in their hand"),
        ("move", {"at": 1, "move": "\ud800"}, "illegal", "a move reads"),
        ("move", {"at": "1", "move": "pass"}, "invalid", "body.at"),
        ("move", {"at": 1}, "invalid", "body.move"),
        ("move", [], "invalid", "body"),
        ("bots", {"at": 1}, "stale", "not a bot's turn"),
        ("give-up", {"at": 7}, "stale", "meant for event 7"),
    ],
    ids=ascii,
)
def test_bad_moves(client, table, route, body, reason, cause):
    answer = client.post(
        f"{table}/{route}", content=json.dumps(body), headers={"Content-Type": "application/json"}
    )
    assert cause in refused(answer, reason)


@pytest.mark.parametrize(
    ("seats", "cause"),
    [([None, None], "only one person"), ([None], "from 2 to 4"), (["random"] * 5, "from 2 to 4")],
)
def test_bad_tables(client, table, seats, cause):
    assert cause in refused(client.post("/api/tables", json={"game": "sasanqua", "seats": seats}), "invalid")


@pytest.mark.parametrize("at", [-1, 2, "x"])
def test_frames_outside_the_game(client, table, at):
    refused(client.get(f"{table}/frames/{at}?seat=0"), "invalid")


BAD_RECORDS = {
    "empty": (b"", "record", "holds no records"),
    "cut short": (b'\n{"format": 1,', "record", "line 2: not valid JSON"),
    "binary": (b"\xff\xfe\x00", "record", "not UTF-8"),
    "deep": (b'{"a":' * 100_000, "record", "nested too deeply"),
    "long": (b'{"names": "' + b"x" * (2 << 20) + b'"}', "record", "longer than"),
    "huge": (b" " * (MAX_BODY_BYTES + 1), "large", "8 MiB"),
    "newer": ({"format": 2}, "record", "format 2"),
    "undrawn": ({"format": 1, "game": "kuhn_poker", "players": 2, "events": []}, "record", "cannot show"),
}


@pytest.mark.parametrize(("content", "reason", "cause"), BAD_RECORDS.values(), ids=BAD_RECORDS)
def test_bad_records(client, table, content, reason, cause):
    assert cause in refused(upload(client, content), reason)


def test_impossible_records_name_their_event(client, table):
    for case in stored("refused.jsonl"):
        message = refused(upload(client, case["record"]), "record")
        assert message.startswith(f"line 1: event {len(case['record']['events']) - 1}: ")


@given(content=st.binary() | st.text().map(str.encode), route=st.sampled_from(["move", "bots", "give-up"]))
def test_any_bytes_are_refused_in_words(client, table, content, route):
    assert refused(upload(client, content), "record")
    answer = client.post(f"{table}/{route}", content=content, headers={"Content-Type": "application/json"})
    assert refused(answer, "invalid")


def test_of_moves_sent_together_exactly_one_is_played(tmp_path):
    client = client_for(tmp_path)
    table = start(client, "sasanqua", [None, "random"])
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: client.post(f"{table}/move", json=MOVE), range(6)))
    assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5
    assert ok(client.get(table))["events"] == 2


def test_a_move_that_cannot_be_saved_is_not_played(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    client = client_for(tmp_path)
    table = start(client, "sasanqua", [None, "random"])
    monkeypatch.setattr(store, "write_atomically", full)
    assert "No space left" in refused(client.post(f"{table}/move", json=MOVE), "disk")
    assert ok(client.get(table))["events"] == 1

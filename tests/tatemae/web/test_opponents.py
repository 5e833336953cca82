"""The bots in the seats: their own instances, language models, and those that learn a person."""

import json

import pytest

from tatemae import agents
from tatemae.agents.registry import pinned
from tests.agents.llm.server import serving
from tests.eval.analysis.helper import records_of
from tests.tatemae.web.helpers import (
    MARKUP,
    client_for,
    host_for,
    invited,
    let_bots_move,
    ok,
    own_frame,
    play,
    start,
    upload,
)


class Nosy:
    """It fails if one instance is ever shown a second seat."""

    def __init__(self):
        self.seats = set()

    def choose(self, view):
        self.seats.add(view.seat)
        assert len(self.seats) == 1
        return view.legal_actions[0]


def test_each_seat_of_each_game_has_its_own_instance(tmp_path):
    name = f"{__name__}:Nosy"
    client = client_for(tmp_path, [name], years=1)
    for seats in ([name, name, "random"], ["random", name, name]):
        assert let_bots_move(client, start(client, "sit_near_you", seats))["winners"]


def test_a_models_words_are_kept_and_shown_only_to_whoever_may_know_them(tmp_path):
    def reply(request):
        legal = request["response_format"]["json_schema"]["schema"]["properties"]["move"]["enum"]
        return json.dumps({"reason": MARKUP, "move": legal[0]})

    with serving(reply) as model, host_for(tmp_path, ["llm:tiny"]) as host:
        table = start(host, "sasanqua", ["llm:tiny", None, {"guest": "Aki"}])
        guest = invited(host, table)[2]
        ok(guest.post("/move", at=1, move="play start-take"))
        ok(host.post(f"{table}/move", json={"at": 1, "move": "play start-take"}))
        guest.wait()
        summary = ok(host.get(table))
        assert summary["events"] == 4 and own_frame(host, table, summary)["notes"] == []
        ok(host.post(f"{table}/give-up", json={"at": 4}))
        calls = len(model.requests)
        for query, shown in {"": True, "seat=0": True, "seat=1": False, "minds=1": True}.items():
            assert (MARKUP in host.get(f"{table}/frames/4?{query}").text) == shown
        assert MARKUP not in guest.get("/frames/4").text
        assert len(model.requests) <= max(calls, 2)  # the second round's pick may have been on its way
        [note] = ok(host.get(f"{table}/record"))["notes"]
        assert (note["decision"], note["seat"]) == (0, 0) and MARKUP in note["replies"][0]["text"]


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_the_minds_in_an_opened_record_are_those_of_the_champion_that_played(tmp_path, game):
    client = client_for(tmp_path)
    [record] = records_of(
        game, ["champion-1", "champion-2", "random"], 1, names=["champion"] * 2 + ["random"]
    )
    minds = ok(client.get(f"/api/tables/{ok(upload(client, record))['id']}/frames/4?minds=1"))["minds"]
    assert [pinned(mind["by"], game) for mind in minds[:2]] == ["champion-1", "champion-2"]


def test_a_saved_game_goes_on_with_the_older_champion_behind_an_added_bot(tmp_path):
    client = client_for(tmp_path, ["champion+search:4"])
    table = start(client, "sasanqua", ["champion+search:4", None])
    [path] = tmp_path.glob("*/*.table")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"champion": 1}))
    assert play(client, table, moves=0)["events"] == 2


def test_a_reader_studies_each_persons_own_finished_games(tmp_path, monkeypatch):
    lessons, study = [], agents.ReaderBot.study

    def noting(self, past, *, rival, **options):
        lessons.append((rival, [(record["names"], seat) for record, seat in past]))
        assert study(self, past, rival=rival, **options) == len(past)

    monkeypatch.setattr(agents.ReaderBot, "study", noting)
    with host_for(tmp_path) as host:
        assert "champion+reader" in ok(host.get("/api/games"))["games"]["sasanqua"]["bots"]
        play(host, start(host, "sasanqua", [None, "random"]))
        play(host, start(host, "sasanqua", ["heuristic", None]), moves=1)
        let_bots_move(host, start(host, "sasanqua", ["random", "random"]))
        let_bots_move(host, start(host, "sasanqua", ["champion+reader", {"guest": "Aki"}, None]))
    assert sorted(lessons) == [(1, []), (2, [(["human", "random"], 0)])]

"""Playing, saving and looking back, through the routes."""

import json
import os
import shutil

import numpy as np
import pytest

from tatemae import agents
from tatemae.agents.registry import pinned
from tatemae.envs import read_records, replay
from tests.envs.decks import SMALLEST
from tests.envs.helpers import DATA, cut, stored
from tests.tatemae.web.helpers import (
    client_for,
    holding,
    host_for,
    invited,
    is_private,
    let_bots_move,
    ok,
    own_frame,
    play,
    refused,
    start,
    upload,
)

both_games = pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])


@both_games
def test_a_restart_loses_nothing_and_changes_nothing(tmp_path, game):
    records = []
    for folder, breaks in ((tmp_path / "straight", 0), (tmp_path / "restarted", 3)):
        client = client_for(folder)
        table = start(client, game, ["heuristic", None, "random", "heuristic"])
        for seed in range(breaks):
            summary = play(client, table, moves=2)
            shutil.move(folder, folder := folder.with_name(f"moved-{seed}"))
            client = client_for(folder, seed=seed + 1)
            assert ok(client.get(table)) == summary
        assert play(client, table)["winners"]
        records.append(ok(client.get(f"{table}/record")))
        assert [next(read_records(path)) for path in (folder / game).glob("*.json")] == records[-1:]
    assert records[0] == records[1]
    assert records[0]["names"] == ["heuristic", "human", "random", "heuristic"]


def test_a_stored_game_can_be_finished(tmp_path):
    shutil.copytree(DATA / "saved_games", tmp_path, dirs_exist_ok=True)
    client = client_for(tmp_path)
    [saved] = ok(client.get("/api/tables"))["tables"]
    assert (saved["person"], saved["waits_for"], saved["locked"]) == (1, "person", True)
    assert play(client, f"/api/tables/{saved['id']}")["winners"]


def test_a_saved_game_goes_on_with_the_champion_that_it_began_with(tmp_path):
    def finished(name, stored_by_the_first_release=False):
        client = client_for(folder := tmp_path / f"{name}-{stored_by_the_first_release}")
        table = start(client, "sit_near_you", [name] * 3)
        if stored_by_the_first_release:
            [path] = folder.glob("*/*.table")
            seating = json.loads(path.read_text())
            path.write_text(
                json.dumps({key: seating[key] for key in ("seed", "person", "reward")} | {"format": 1})
            )
        let_bots_move(client, table)
        return ok(client.get(f"{table}/record"))["events"]

    assert finished("champion", stored_by_the_first_release=True) == finished("champion-1")
    assert finished("champion") == finished(pinned("champion", "sit_near_you"))


@pytest.mark.parametrize("suffix", [".json", ".table"])
def test_a_damaged_game_stays_shut_and_spoils_no_other(tmp_path, suffix):
    shutil.copytree(DATA / "saved_games", tmp_path, dirs_exist_ok=True)
    [path] = tmp_path.glob(f"*/*{suffix}")
    path.write_text('{"format": 2}')
    client = client_for(tmp_path)
    start(client, "sasanqua", [None, "random"])
    assert [table.get("damaged") for table in ok(client.get("/api/tables"))["tables"]] == [None, True]
    assert "is damaged" in refused(client.get(f"/api/tables/{path.stem}/record"), "record")


def test_without_a_seed_each_game_is_dealt_afresh(tmp_path):
    clients = [client_for(tmp_path, seed=None) for _ in range(2)]
    records = [ok(client.get(start(client, "sasanqua", ["random"] * 2) + "/record")) for client in clients]
    assert records[0] != records[1]


@both_games
def test_every_offered_bot_plays_and_has_a_mind_to_show(tmp_path, game):
    client = client_for(tmp_path)
    offered = ok(client.get("/api/games"))["games"][game]["bots"]
    assert {"random", "heuristic", "search", "champion", "champion+search"} <= set(offered)
    for bot in offered:
        table = start(client, game, [bot] * 3)
        assert ok(client.post(f"{table}/bots", json={"at": 1}))["events"] > 1
        assert len(ok(client.get(f"{table}/frames/2?minds=1"))["minds"]) == 3


@both_games
def test_the_hint_is_the_champions_policy(tmp_path, game):
    client = client_for(tmp_path)
    table = start(client, game, ["random", None, "random"])
    frame = own_frame(client, table, play(client, table, moves=3), hint=1)
    [path] = (tmp_path / game).glob("*.json")
    view = replay(json.loads(path.read_text())).view(1)
    policy = agents.load("champion", game).policy(view._views)[0]
    assert frame["legal"] == view.legal_moves
    assert frame["hint"] == pytest.approx({view.move(at): policy[at] for at in view.legal_actions}, abs=1e-4)


def test_each_mind_comes_from_that_seats_view(tmp_path):
    client, champion = client_for(tmp_path), agents.load("champion", "sit_near_you")
    table = start(client, "sit_near_you", ["champion", "heuristic", "champion"])
    let_bots_move(client, table)
    position = replay(cut(ok(client.get(f"{table}/record")), 30))
    minds = ok(client.get(f"{table}/frames/30?minds=1&seat=1"))["minds"]
    assert [mind["own"] for mind in minds] == [True, False, True]
    for seat, mind in enumerate(minds):
        views = position.view(seat)._views
        np.testing.assert_allclose(mind["beliefs"], champion.beliefs(views)[0], atol=1e-4)
        np.testing.assert_allclose(mind["values"], champion.values(views)[0], atol=1e-4)


def test_a_custom_deck_is_dealt_and_saved(tmp_path):
    client = client_for(tmp_path, deck=SMALLEST)
    table = start(client, "sasanqua", [None, "heuristic"])
    play(client_for(tmp_path), table)
    assert ok(client.get(f"{table}/record"))["deck"]["name"] == SMALLEST["name"]
    start(client, "sit_near_you", [None, "random", "random"])


def test_any_line_of_a_file_opens_however_it_was_saved(tmp_path):
    client, clean = client_for(tmp_path), (DATA / "games.jsonl").read_bytes()
    name = ok(upload(client, clean, line=20))["id"]
    assert ok(upload(client, b"\xef\xbb\xbf\r\n" + clean.replace(b"\n", b"\r\n"), line=21))["id"] == name
    assert ok(client.get(f"/api/tables/{name}/record"))["result"] == stored("games.jsonl")[19]["result"]
    assert ok(client.get(f"/api/tables/{name}"))["waits_for"] is None
    assert refused(upload(client, clean, line=99), "record") == "no record starts on line 99"


def test_the_lobby_keeps_unfinished_games_in_sight_and_reaches_the_oldest(tmp_path):
    client = client_for(tmp_path)
    mine, watched = start(client, "sasanqua", [None, "random"]), start(client, "sasanqua", ["random"] * 2)
    record = cut(stored("games.jsonl")[0], 1)
    for number in range(21):
        ok(upload(client, record | {"names": [str(number)] * record["players"]}))
    assert {row["kind"] for row in ok(client.get("/api/tables"))["tables"]} == {"opened"}
    pages = [ok(client.get("/api/tables", params={"unfinished_first": 1, "skip": skip})) for skip in (0, 20)]
    rows = pages[0]["tables"] + pages[1]["tables"]
    assert pages[0]["total"] == len({row["id"] for row in rows}) == 23
    ends = [(f"/api/tables/{row['id']}", row["kind"]) for row in (rows[0], rows[-1])]
    assert ends == [(mine, "played"), (watched, "watched")]


def test_a_move_whose_answer_was_lost_is_said_to_have_been_played(tmp_path):
    client = client_for(tmp_path)
    table, move = start(client, "sasanqua", [None, "random"]), {"at": 1, "move": "play start-take"}
    ok(client.post(f"{table}/move", json=move))
    let_bots_move(client, table)
    again = client.post(f"{table}/move", json=move)
    assert "already been played" in refused(again, "stale") and again.json()["played"]
    assert "played" not in client.post(f"{table}/move", json=move | {"move": "play start-row"}).json()


def test_each_game_of_a_one_line_list_can_be_opened(tmp_path):
    client, games = client_for(tmp_path), stored("games.jsonl")[:3]
    for number, game in enumerate(games, 1):
        found = ok(upload(client, games, number=number))
        assert (found["number"], found["more"]) == (number, number < 3)
        assert ok(client.get(f"/api/tables/{found['id']}/record"))["events"] == game["events"]
    assert "numbered from 1 to 3" in refused(upload(client, games, number=4), "record")


def test_a_bots_path_reaches_neither_the_record_nor_a_guest(tmp_path):
    paths = [str(shutil.copytree(DATA / "runs-1/sasanqua", tmp_path / each / "run")) for each in "ab"]
    with host_for(tmp_path / "games", paths) as host:
        assert set(paths) <= set(ok(host.get("/api/games"))["games"]["sasanqua"]["bots"])
        table = start(host, "sasanqua", [*paths, {"guest": "Aki"}])
        names = ok(invited(host, table)[2].get())["names"]
        ok(host.post(f"{table}/stand-in", json={"seat": 2, "bot": paths[0]}))
        assert invited(host, table)[2].wait()["winners"]
    assert names[0] != names[1] and names[0].startswith("run #")
    assert not holding(tmp_path / "games", str(tmp_path))


@pytest.mark.parametrize("sample", ["saved_games", "saved_games-2", "saved_games-3"])
def test_stored_games_lose_their_paths_and_loose_modes_and_keep_their_dates(tmp_path, sample):
    shutil.copytree(DATA / sample, games := tmp_path / "games")
    [path] = games.glob("*/*.json")
    record, seating = json.loads(path.read_text()), json.loads(path.with_suffix(".table").read_text())
    bot = str(shutil.copytree(DATA / "runs-1" / record["game"], tmp_path / "run"))
    if seating["format"] == 2:
        path.with_suffix(".table").write_text(json.dumps(seating | {"stand_ins": {"2": bot}}))
    if seating["format"] == 1:
        record["names"][0] = bot
        path.write_text(json.dumps(record))
    os.utime(path, (1e9, 1e9))
    [row] = ok(client_for(games, [bot]).get("/api/tables"))["tables"]
    assert (row["saved"], row["locked"]) == (1e9, True)
    assert json.loads(path.read_text())["events"] == record["events"]
    assert not holding(games, str(tmp_path)) and is_private(path.with_suffix(".table"))

"""While a person is playing, no response holds anything that their seat may not know."""

import json
import os
from itertools import product

import pytest

from tests.envs.helpers import Table, random_positions, spread
from tests.tatemae.web.helpers import SIZES, app_for, client_for, let_bots_move, ok, play, refused, start

TABLE = "/api/tables/game"
# The last two only make a new game, and answer with its id.
ROUTES = {
    ("get", "/api/games"),
    ("get", "/api/tables"),
    ("get", "/api/tables/{table_id}"),
    ("get", "/api/tables/{table_id}/frames/{at}"),
    ("get", "/api/tables/{table_id}/record"),
    ("get", "/api/tables/{table_id}/review"),
    ("get", "/api/tables/{table_id}/invitations"),
    ("post", "/api/tables/{table_id}/stand-in"),
    ("post", "/api/tables/{table_id}/move"),
    ("post", "/api/tables/{table_id}/bots"),
    ("post", "/api/tables/{table_id}/give-up"),
    ("post", "/api/tables"),
    ("post", "/api/records"),
}


def save(folder, position, person, seed):
    """Save a position as a game in progress, and return its record."""
    path = folder / position.game.name / "game.json"
    record = position.record(
        ["human" if seat == person else "random" for seat in range(position.game.players)]
    )
    path.with_suffix(".table").write_text(
        json.dumps({"format": 1, "seed": seed, "person": person, "reward": "win"})
    )
    path.write_text(json.dumps(record))
    os.utime(path, (len(record["events"]),) * 2)
    return record


def every_answer(client, position, person):
    """The status, headers and bytes of all that can be asked without changing the game."""
    events = len(position.record()["events"])
    asked = [client.get(path) for path in ("/api/games", "/api/tables", TABLE, f"{TABLE}/record")]
    asked += [
        client.get(f"{TABLE}/invitations"),
        client.post(f"{TABLE}/stand-in", json={"seat": 0, "bot": None}),
    ]
    asked += [] if person is None else [client.get(f"{TABLE}/review", params={"seat": person})]
    seats = [{}, *({"seat": seat} for seat in range(position.game.players))]
    for seat, extra in product(seats, [{}, {"hint": 1}, {"minds": 1}]):
        asked.append(client.get(f"{TABLE}/frames/{events}", params=seat | extra))
    for at in {0, 1, events // 2, events - 1, events + 1}:
        asked.append(client.get(f"{TABLE}/frames/{at}", params={"seat": person or 0, "hint": 1}))
    # The reason why a move is refused could tell what the mover holds.
    legal = position.view(person or 0).legal_actions
    illegal = [action for action in range(position.game.actions) if action not in legal]
    for action in spread(illegal, 5):
        move = position.game.move_text(position._state, action)
        asked.append(client.post(f"{TABLE}/move", json={"at": events, "move": move}))
    asked += [client.post(f"{TABLE}/{route}", json={"at": events + 1}) for route in ("bots", "give-up")]
    return [(answer.status_code, dict(answer.headers), answer.content) for answer in asked]


@pytest.mark.parametrize(("game", "players"), SIZES)
def test_changing_only_the_secrets_changes_no_response(tmp_path, game, players):
    person, differed = players // 2, 0
    folders = [tmp_path / "true", tmp_path / "imagined"]
    with client_for(folders[0]) as true, client_for(folders[1]) as imagined:
        for seed, position in enumerate(spread(random_positions(Table(game, players))[:-1], 5)):
            other = position.view(person).sample(seed)
            differed += save(folders[0], position, person, seed=1) != save(folders[1], other, person, seed=2)
            answers = every_answer(true, position, person)
            assert answers == every_answer(imagined, other, person)
            assert sum(b'"scene":{' in content for _, _, content in answers) >= 3
    assert differed >= 4


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_that_comparison_sees_the_secrets_when_nobody_is_playing(tmp_path, game):
    position = random_positions(Table(game, 4))[5]
    answers = []
    for name, version in {"true": position, "imagined": position.view(0).sample(0)}.items():
        client = client_for(tmp_path / name)
        save(tmp_path / name, version, None, seed=1)
        frames = [content for *_, content in every_answer(client, version, None) if b'"scene"' in content]
        answers.append(frames)
    assert answers[0] != answers[1]


def test_that_comparison_knows_every_route(tmp_path):
    paths = app_for(tmp_path).openapi()["paths"]
    assert {(method, path) for path, methods in paths.items() for method in methods} == ROUTES


def test_an_accepted_move_is_answered_with_the_summary_alone(tmp_path):
    client = client_for(tmp_path)
    table = start(client, "sasanqua", [None, "random", "random"])
    assert ok(client.post(f"{table}/move", json={"at": 1, "move": "play start-take"})) == ok(
        client.get(table)
    )
    assert ok(client.post(f"{table}/bots", json={"at": 2})) == ok(client.get(table))


@pytest.mark.parametrize("ending", ["played out", "given up"])
def test_overlays_and_the_record_unlock_when_the_game_ends(tmp_path, ending):
    client = client_for(tmp_path)
    table = start(client, "sit_near_you", ["random"] * 5 + [None])
    secret = [
        f"{table}/{path}" for path in ("record", "frames/1", "frames/1?seat=0", "frames/1?seat=5&minds=1")
    ]
    at = play(client, table, moves=3)["events"]
    for path in secret:
        assert "while a person is playing" in refused(client.get(path), "locked")
    if ending == "given up":
        assert ok(client.post(f"{table}/give-up", json={"at": at}))["winners"] == [0, 1, 2, 3, 4]
    else:
        play(client, table)
    record, everything, *_ = (ok(client.get(path)) for path in secret)
    assert everything["scene"]["crushes"] == record["events"][0]["deal"]["crushes"]


def test_a_bots_error_goes_to_the_log_and_not_to_the_page(tmp_path, caplog):
    name = "tests.tatemae.web.helpers:Cheat"
    client = client_for(tmp_path, [name])
    table = start(client, "sasanqua", [name, None])
    message = refused(client.post(f"{table}/bots", json={"at": 1}), "bot")
    assert "start-take" in caplog.text
    assert message == f'the bot "{name}" failed: the terminal has the cause'
    assert ok(client.get(table))["events"] == 1


def test_saved_files_are_not_served(tmp_path):
    client = client_for(tmp_path)
    table = start(client, "sasanqua", ["random", None])
    let_bots_move(client, table)
    name = table.rpartition("/")[2]
    for path in (f"/sasanqua/{name}.json", f"/games/sasanqua/{name}.table", f"{table}.table"):
        assert client.get(path).status_code == 404

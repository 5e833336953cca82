"""Servers and games for the table's tests."""

import json
import random
import threading
from contextlib import contextmanager

from fastapi.testclient import TestClient

from tatemae._web import server
from tatemae._web.app import make_app
from tatemae._web.games import OFFERED
from tatemae._web.roster import Roster
from tatemae._web.shelf import Shelf
from tatemae.envs._games import game_class

SIZES = [(game, players) for game in OFFERED for players in game_class(game).player_counts]


def app_for(folder, bots=(), seed=0, **options):
    return make_app(Shelf(folder, seed), Roster(bots), host="127.0.0.1", options=options)


def client_for(folder, bots=(), seed=0, **options):
    return TestClient(app_for(folder, bots, seed, **options), base_url="http://127.0.0.1:8642")


@contextmanager
def serving(app, port=0):
    """The address of a real server on loopback."""
    running = server.make_server(app)
    with server.listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield server.address(listener)
        finally:
            running.should_exit = True
            thread.join()


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refused(response, reason):
    """The message of a refusal."""
    assert response.status_code >= 400 and response.json()["reason"] == reason, response.text
    return response.json()["message"]


def start(client, game, seats):
    return "/api/tables/" + ok(client.post("/api/tables", json={"game": game, "seats": seats}))["id"]


def upload(client, content, **query):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    headers = {"Content-Type": "application/octet-stream"}
    return client.post("/api/records", content=content, params=query, headers=headers)


def let_bots_move(client, table):
    summary = ok(client.get(table))
    while summary["waits_for"] == "bot":
        summary = ok(client.post(f"{table}/bots", json={"at": summary["events"]}))
    return summary


def own_frame(client, table, summary, **query):
    return ok(client.get(f"{table}/frames/{summary['events']}", params={"seat": summary["person"], **query}))


def play(client, table, moves=10_000):
    """Make that many moves for the person, each fixed by the number of events so far."""
    summary = let_bots_move(client, table)
    while summary["waits_for"] and (moves := moves - 1) >= 0:
        move = random.Random(summary["events"]).choice(own_frame(client, table, summary)["legal"])
        ok(client.post(f"{table}/move", json={"at": summary["events"], "move": move}))
        summary = let_bots_move(client, table)
    return summary


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Cheat:
    """A bot whose error tells of its hand."""

    def choose(self, view):
        raise RuntimeError(f"my hand is {view.hand}")

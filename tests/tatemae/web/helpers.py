"""Servers and games for the table's tests."""

import faulthandler
import json
import random
import sys
import threading
from contextlib import contextmanager
from urllib.parse import parse_qsl

import httpx
import pytest
from fastapi.testclient import TestClient

from tatemae.envs.engine.registry import game_class
from tatemae.envs.words import without_path
from tatemae.web import server
from tatemae.web.access import Sharing
from tatemae.web.app import make_app, make_study_app
from tatemae.web.games import OFFERED
from tatemae.web.roster import Roster
from tatemae.web.store import GameStore
from tatemae.web.study import open_study

SIZES = [(game, players) for game in OFFERED for players in game_class(game).player_counts]


LOCAL = "http://127.0.0.1:8642/"
MARKUP = "<img src=x onerror=boom()>"
HOST_KEY = "the-hosts-key"
PATIENCE_SECONDS = 120  # a first move may wait for the compiler


def app_for(folder, bots=(), seed=0, shared_at=None, **options):
    sharing = shared_at and Sharing(shared_at, HOST_KEY)
    return make_app(
        GameStore(folder, seed),
        Roster({without_path(bot): bot for bot in bots}),
        host="127.0.0.1",
        options=options,
        sharing=sharing,
    )


def client_for(folder, bots=(), seed=0, **options):
    return TestClient(app_for(folder, bots, seed, **options), base_url=LOCAL)


def client_at(url):
    """A client of a server that is running. A `TestClient` would run its app in a second event loop."""
    return httpx.Client(base_url=url, timeout=PATIENCE_SECONDS, trust_env=False)


def bearing(key):
    return {"Authorization": f"Bearer {key}"}


def host_for(folder, bots=(), **options):
    """The host's client, at a table that guests can reach. Use it in a `with`, so that the bots can run."""
    return TestClient(app_for(folder, bots, shared_at=LOCAL, **options), LOCAL, headers=bearing(HOST_KEY))


@contextmanager
def study_app(file, folder, url=LOCAL):
    """A study's server, and the key in its link."""
    with open_study(file, folder, seed=0) as study:
        app = make_study_app(study, host="127.0.0.1", sharing=Sharing(url, HOST_KEY))
        yield app, study.invitation_key


class Guest:
    """Someone with the link to one seat."""

    def __init__(self, client, table_id, seat, key):
        self.client, self.seat, self.key, self.path = client, int(seat), key, f"/api/seats/{table_id}/{seat}"

    def get(self, route="", **query):
        return self.client.get(self.path + route, params=query, headers=bearing(self.key))

    def post(self, route, **body):
        return self.client.post(self.path + route, json=body, headers=bearing(self.key))

    def frame(self):
        return ok(self.get(f"/frames/{ok(self.get())['events']}"))

    @contextmanager
    def following(self):
        with self.client.websocket_connect(f"ws://127.0.0.1:8642{self.path}/live") as socket:
            socket.send_text(self.key)
            yield socket

    def wait(self):
        """The frame in which they are next to move, or the last one."""
        with self.following() as socket:
            while not ((frame := socket.receive_json()["frame"])["legal"] or frame["winners"]):
                pass
        return frame


def invited(host, table):
    """A `Guest` for each of a table's links, by seat."""
    links = [
        dict(parse_qsl(each["link"].partition("#")[2]))
        for each in ok(host.get(f"{table}/invitations")).values()
    ]
    return {int(link["seat"]): Guest(host, link["join"], link["seat"], link["key"]) for link in links}


@contextmanager
def serving(app, listener=None):
    """The address of a real server on loopback."""
    running = server.make_server(app)
    # The server closes its socket, so it gets a copy: the port then stays ours through a restart.
    with listener.dup() if listener else server.listen("127.0.0.1", 0) as own:
        thread = threading.Thread(target=running.run, args=([own],), daemon=True)
        url = server.address(own)
        thread.start()
        try:
            yield url
        finally:
            running.should_exit = True
            thread.join(PATIENCE_SECONDS)
            if thread.is_alive():
                faulthandler.dump_traceback(sys.__stderr__)
                pytest.fail("The server did not stop. The captured stderr shows where each thread stands.")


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
    """All but the lock, which Windows removes as it is released, and lets nobody read until then."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


class Cheat:
    """A bot whose error tells of its hand."""

    def choose(self, view):
        raise RuntimeError(f"my hand is {view.hand}")


def holding(folder, text):
    """The files in a folder that have this text."""
    return [path for path, content in files(folder).items() if text.encode() in content]


def is_private(path):
    """A test asks this last, as the rest of it is then skipped on Windows."""
    if sys.platform == "win32":
        pytest.skip("Windows has no file modes: a file is as private as its folder")
    return path.stat().st_mode & 0o077 == 0

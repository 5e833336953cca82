"""`tatemae play`, from its command line."""

import html
import socket
import webbrowser
from contextlib import nullcontext
from queue import Queue
from types import SimpleNamespace

import pytest
import uvicorn
from fastapi.testclient import TestClient

from tatemae.web import server
from tests.envs.helpers import DATA, stored
from tests.tatemae.web import browser
from tests.tatemae.web.helpers import app_for, bearing, holding, is_private, ok, serving, start

RECORDS = DATA / "games.jsonl"


def test_it_opens_a_moment_on_loopback_with_the_bots_named(cli, tmp_path, monkeypatch):
    opened, served = Queue(), []
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: served.append(self.config.app))
    moment = ["--record", RECORDS, "--line", 3, "--at", 12]
    done = cli("play", "sasanqua", "--bot", "search:8", *moment, "--games-dir", tmp_path, "--port", 0)
    assert done.returncode == 0, done.stderr
    url = opened.get(timeout=30)
    assert url.startswith("http://127.0.0.1:") and url.endswith("&at=12") and url in done.stdout
    client = TestClient(served[0], base_url="http://localhost")
    name = url.partition("#table=")[2].partition("&")[0]
    assert ok(client.get(f"/api/tables/{name}/record"))["result"] == stored("games.jsonl")[2]["result"]
    offers = {
        game: "search:8" in facts["bots"] for game, facts in ok(client.get("/api/games"))["games"].items()
    }
    assert offers == {"sit_near_you": False, "sasanqua": True}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["kuhn_poker"], "cannot show 'kuhn_poker'"),
        (["--bot", "nobody"], 'unknown bot "nobody"'),
        (["--at", 3], "need --record"),
        (["--record", "absent.json"], "absent.json: No such file"),
        (["--record", RECORDS, "--at", 9999], "--at must be a whole number from 0 to"),
        (["--record", DATA / "refused.jsonl"], "refused.jsonl: line 1"),
        (["--deck", "absent.toml"], "absent.toml: No such file"),
        (["sit_near_you", "--deck", "absent.toml"], "has no option 'deck'"),
        (["--reward", "fame"], "unknown reward"),
        (["--port", 70000], "the port must be"),
        (["--url", "example.org", "--port", 0], "--url must be an address such as"),
        (["--record", RECORDS, "--seat", 9], "--seat must be a whole number from 0 to"),
    ],
)
def test_mistakes(cli, tmp_path, arguments, cause):
    done = cli("play", *arguments, "--games-dir", tmp_path, "--no-browser")
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_taken_port_is_an_error_only_if_it_was_named(cli, tmp_path, monkeypatch):
    with server.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        done = cli("play", "--port", port, "--games-dir", tmp_path, "--no-browser")
        assert done.returncode == 2 and "in use" in done.stderr
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with server.listen("127.0.0.1", None) as other:
            assert other.getsockname()[1] != port


def test_a_request_that_never_ends_does_not_keep_the_server_from_stopping(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "CLOSING_SECONDS", 0.1)
    headers = "Host: 127.0.0.1", "Content-Type: application/json", "Content-Length: 9", "Expect: 100-continue"
    with server.listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()) as page:
        with serving(app_for(tmp_path), listener):
            page.sendall("\r\n".join(["POST /api/tables HTTP/1.1", *headers, "", ""]).encode())
            assert b"100 Continue" in page.recv(1024)
        assert b"HTTP/1.1 500" in page.recv(1024)


def test_a_missing_browser_is_said_plainly_and_fails_in_ci(monkeypatch, capsys):
    monkeypatch.setenv("TATEMAE_CHROMIUM", "no-such-browser")
    monkeypatch.setenv("TATEMAE_FIREFOX", "no-such-browser")
    monkeypatch.setattr(browser, "sync_playwright", nullcontext)
    monkeypatch.setattr(browser, "IN_CI", False)
    browser.main()
    assert "WILL BE SKIPPED" in capsys.readouterr().err
    monkeypatch.setattr(browser, "IN_CI", True)
    with pytest.raises(SystemExit, match="CI never skips"):
        browser.main()


def test_a_shared_table_needs_the_hosts_key_which_outlasts_a_restart(cli, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: served.append(self.config.app))
    monkeypatch.setattr(server, "warm_up", lambda roster, game: None)
    common = "--games-dir", tmp_path, "--port", 0, "--no-browser"
    first = cli("play", "--share", "--host", "127.0.0.1", *common)
    second = cli("play", "--url", "https://Table.test", "--record", RECORDS, "--seat", 1, *common)
    key = first.stdout.split("#host=")[1].strip()
    assert f"#host={key}&table=" in second.stdout and "&view=1" in second.stdout
    assert "The next is --number 2" in second.stderr
    client = TestClient(served[1], base_url="https://table.test", headers={"Origin": "https://table.test"})
    assert client.get("/api/games").status_code == 401
    client.headers.update(bearing(key))
    table = start(client, "sasanqua", [None, {"guest": "Aki"}])
    assert ok(client.get(f"{table}/invitations"))["1"]["link"].startswith("https://Table.test/#join=")


@pytest.mark.parametrize(
    "command", [["play", "--url", "https://a.test", "--games-dir"], ["study", DATA / "study-1.toml", "--out"]]
)
def test_the_browser_gets_the_hosts_key_from_a_private_file(cli, tmp_path, monkeypatch, command):
    opened = Queue()
    monkeypatch.setattr(webbrowser, "open", opened.put)
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: None)
    monkeypatch.setattr(server, "warm_up", lambda roster, game: None)
    link = cli(*command, tmp_path, "--port", 0).stdout.split("is at ")[1].strip()
    [page] = holding(tmp_path, html.escape(link))
    assert "#host=" in link and opened.get(timeout=30) == page.as_uri() and is_private(page)


def test_guests_are_sent_to_this_machines_address_on_its_network(monkeypatch):
    def address_among(*own):
        adapter = SimpleNamespace(ips=[SimpleNamespace(ip=ip, is_IPv4=True) for ip in own])
        monkeypatch.setattr(server.ifaddr, "get_adapters", lambda: [adapter])
        return server.guests_address(SimpleNamespace(getsockname=lambda: ("0.0.0.0", 8642)), None)

    assert address_among("127.0.0.1", "172.17.0.1", "192.168.1.9") == "http://192.168.1.9:8642/"
    with pytest.raises(ValueError, match="on no network"):
        address_among("127.0.0.1")


@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 200), ("0.0.0.0", 401), ("192.168.1.9", 401)])
def test_off_loopback_the_table_needs_a_key(cli, tmp_path, monkeypatch, host, status):
    """Nothing listens, and the requests go straight to the app."""
    served, listener = [], SimpleNamespace(getsockname=lambda: (host, 8642))
    monkeypatch.setattr(server, "listen", lambda host, port: nullcontext(listener))
    monkeypatch.setattr(server.ifaddr, "get_adapters", list)
    monkeypatch.setattr(server, "warm_up", lambda roster, game: None)
    monkeypatch.setattr(uvicorn.Server, "run", lambda self, sockets: served.append(self.config.app))
    printed = cli("play", "--host", host, "--games-dir", tmp_path, "--no-browser").stdout
    client = TestClient(served[0], base_url="http://localhost")
    assert client.get("/api/tables").status_code == status
    ok(client.get("/api/tables", headers=bearing(printed.partition("#host=")[2].strip())))

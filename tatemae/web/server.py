"""Getting the server ready, and running it."""

import errno
import re
import socket
import tempfile
from ipaddress import ip_address
from pathlib import Path

import ifaddr
import uvicorn
from fastapi import FastAPI

from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.web.frames import host_frame
from tatemae.web.guard import MAX_GUEST_BYTES
from tatemae.web.opponents import Opponents
from tatemae.web.roster import ADVISER, Roster, is_advised
from tatemae.web.store import GameStore
from tatemae.web.table_game import TableGame

USUAL_PORT = 8642
CLOSING_SECONDS = 5  # that requests have to finish in, once the server is told to stop


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. With no port named: the usual one, or any free one if that is taken."""
    wanted = USUAL_PORT if port is None else whole_number("the port", port, 0, 65535)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, wanted), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        cause = f"port {port} is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise InputError(f"cannot listen on {host}: {cause}") from None
    # asyncio leaves this off for such a socket, and each answer would then wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def is_loopback(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def guests_address(listener: socket.socket, url: str | None, needed: bool = True) -> str:
    """The address in the guests' links: `url`, or else this machine's own on its network.

    Unless guests are `needed`, a machine on no network will do.
    """
    if url is not None:
        if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url := url.strip(), re.IGNORECASE):
            raise InputError(f'--url must be an address such as https://example.org, not "{printable(url)}"')
        return url.rstrip("/") + "/"
    host, port = listener.getsockname()[:2]
    if not ip_address(host).is_unspecified:
        return address(listener)
    own = [
        ip_address(str(each.ip)) for adapter in ifaddr.get_adapters() for each in adapter.ips if each.is_IPv4
    ]
    reachable = [each for each in own if not (each.is_loopback or each.is_link_local)]
    if not (reachable or needed):
        return address(listener)
    if not reachable:
        raise InputError("this machine is on no network: connect it, or name its address with --url")
    # Homes use 192.168 and offices 10, while 172 is most often a container's bridge.
    return f"http://{min(reachable, key=lambda each: {192: 0, 10: 1}.get(each.packed[0], 2))}:{port}/"


def warm_up(roster: Roster, game: Game) -> None:
    """Play and present a game once, so that no move waits for a compiler or for weights to load."""
    advised = is_advised(game.id)
    names = [ADVISER if advised else "random"] + ["random"] * (game.players - 1)
    with tempfile.TemporaryDirectory() as folder:
        store = GameStore(Path(folder), seed=0)
        table_id = store.add(TableGame.new(game, names, store.new_seating(game, person=None)))
        opponents = Opponents(store, roster)
        while (table := store.get(table_id)).bots_due:
            opponents.move(table_id, table)
    for at in (1, table.events):
        host_frame(table, roster, at, None, hint=advised, minds=advised)


def make_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        lifespan="off",
        ws="websockets-sansio",
        ws_max_size=MAX_GUEST_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=CLOSING_SECONDS,
    )
    return uvicorn.Server(config)

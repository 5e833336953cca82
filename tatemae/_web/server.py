"""Getting the server ready, and running it."""

import socket
from collections.abc import Mapping
from typing import Any

import uvicorn
from fastapi import FastAPI

from tatemae._web.app import offered_game
from tatemae._web.frames import frame
from tatemae._web.games import OFFERED
from tatemae._web.roster import ADVISER, Roster
from tatemae._web.table import Seating, Table, first_record
from tatemae.agents._names import newest_champion
from tatemae.envs._core.errors import InputError, whole_number
from tatemae.envs._games import game_class

USUAL_PORT = 8642


def listen(host: str, port: int | None) -> socket.socket:
    """A listening socket. With no port named: the usual one, or any free one if that is taken."""
    wanted = USUAL_PORT if port is None else whole_number("the port", port, 0, 65535)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, wanted), family=family)
    except OSError as error:
        if port is None:
            return listen(host, 0)
        raise InputError(f"cannot listen on {host}: {error.strerror}") from None
    # asyncio leaves this off for such a socket, and each answer would then wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def warm_up(roster: Roster, options: Mapping[str, Any]) -> None:
    """Play and present each game once, so that no move waits for a compiler or for weights to load."""
    for name in OFFERED:
        game = offered_game(name, game_class(name).player_counts[0], options)
        advised = ADVISER in roster.names(name)
        first = ADVISER if advised else "random"
        seating = Seating(format=1, seed=0, person=None, reward=game.reward, champion=newest_champion(name))
        table = Table(first_record(game, [first] + ["random"] * (game.players - 1), seating), seating)
        while table.waits_for:
            table = Table(table.after_bots(roster), seating)
        for at in (1, table.events):
            frame(table, roster, at, None, hint=advised, minds=advised)


def make_server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(app, log_config=None, log_level="warning", ws="none", lifespan="off")
    )

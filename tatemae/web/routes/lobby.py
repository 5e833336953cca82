"""The host's lobby: the games on offer, the saved ones, and starting or opening one."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Response
from pydantic import BaseModel, StringConstraints

from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError, printable
from tatemae.envs.words import tidy
from tatemae.web.access import Sharing, new_key
from tatemae.web.games import OFFERED, Json, offered_game, shown_options
from tatemae.web.guard import MAX_BODY_BYTES
from tatemae.web.refusal import Refusal, answer
from tatemae.web.roster import Roster
from tatemae.web.store import GameStore, read_game
from tatemae.web.table_game import TableGame

PERSON = "human"  # the host's name in a record, unless they give another
GAMES_LISTED = 20
MAX_NAME = 40

_Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]


class _Guest(BaseModel):
    guest: _Name


class _NewGame(BaseModel):
    game: str
    seats: list[str | _Guest | None]  # a bot's name, a guest, or None for the host
    name: _Name = PERSON


def lobby_routes(
    store: GameStore, roster: Roster, options: Mapping[str, Any], sharing: Sharing | None
) -> APIRouter:
    routes = APIRouter()

    @routes.get("/games")
    def games() -> Json:
        return {
            "max_upload": MAX_BODY_BYTES,
            "sharing": sharing is not None,
            "games": {
                kind.id: {
                    "players": list(kind.player_counts),
                    "default_players": kind.default_players,
                    "notice": kind.notice,
                    "bots": list(map(roster.source, roster.names(kind.id))),
                    "options": shown_options(offered_game(kind.id, kind.player_counts[0], options)),
                }
                for kind in map(game_class, OFFERED)
            },
        }

    @routes.get("/tables")
    def saved(skip: Annotated[int, Query(ge=0)] = 0, unfinished_first: bool = False) -> Response:
        listings = store.listings()
        if unfinished_first:
            listings.sort(key=lambda each: each.finished or each.kind != "played")
        shown = listings[skip : skip + GAMES_LISTED]
        return answer({"tables": [store.described(each) for each in shown], "total": len(listings)})

    @routes.post("/tables")
    def start(wish: _NewGame) -> Json:
        game = offered_game(wish.game, len(wish.seats), options)
        wish.seats = [roster.checked(game.id, who) if isinstance(who, str) else who for who in wish.seats]
        names = _names(wish)
        guests = {seat: new_key() for seat, who in enumerate(wish.seats) if isinstance(who, _Guest)}
        if guests and not sharing:
            raise Refusal("invalid", "guests cannot reach this table: start it with tatemae play --share")
        person = wish.seats.index(None) if None in wish.seats else None
        seating = store.new_seating(game, person=person, guests=guests, hints=not guests)
        return {"id": store.add(TableGame.new(game, names, seating))}

    @routes.post("/records")
    def open_record(
        content: Annotated[bytes, Body()] = b"", line: int | None = None, number: int | None = None
    ) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "upload"
            path.write_bytes(content)
            try:
                found = read_game(path, line=line, number=number)
            except InputError as error:
                raise Refusal("record", str(error).removeprefix(f"{path}: ")) from None
        place = {"number": found.number, "line": found.line, "next_line": found.next_line}
        return {"id": store.add(found.table), "more": found.next_line is not None} | place

    return routes


def _names(wish: _NewGame) -> list[str]:
    """A record's analysis, and a bot that learns its rivals, know people by their names."""
    if wish.seats.count(None) > 1:
        raise Refusal("invalid", 'only one person can be the host: give each other seat as {"guest": NAME}')
    names = [wish.name if who is None else who if isinstance(who, str) else who.guest for who in wish.seats]
    for name, who in zip(names, wish.seats, strict=True):
        if not isinstance(who, str) and [*map(tidy, names)].count(tidy(name)) > 1:
            raise Refusal("invalid", f'two players are called "{printable(name)}"')
    return names

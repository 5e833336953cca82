"""One seat, for the guest who has its key. Nothing here reads more of a game than that seat's view."""

import time
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response, WebSocket
from pydantic import Field
from starlette.requests import HTTPConnection

from tatemae.web.access import Sharing, key_in
from tatemae.web.frames import question, seat_frame
from tatemae.web.games import Json
from tatemae.web.live import LiveGames
from tatemae.web.refusal import Refusal, answer
from tatemae.web.review import review
from tatemae.web.routes.bodies import Move, Turn
from tatemae.web.seating import Begun, Pick
from tatemae.web.table_game import TableGame

_Chance = Annotated[float, Field(ge=0, le=1)]


class _Ready(Turn):
    beliefs: dict[str, dict[str, _Chance]] | None = None  # the answer to the frame's `question`


class _GuestMove(Move, _Ready):
    pass


def seat_routes(live: LiveGames, sharing: Sharing) -> APIRouter:
    routes, store, roster = APIRouter(), live.store, live.roster

    def admit(connection: HTTPConnection, table_id: str, seat: int, given: str) -> int:
        key = None
        with suppress(Refusal):
            key = store.get(table_id).guests.get(seat)
        sharing.admit(connection, given, key)
        return seat

    async def own_game(request: Request, table_id: str, seat: int) -> TableGame:
        admit(request, table_id, seat, key_in(request))
        return store.get(table_id)

    OwnGame = Annotated[TableGame, Depends(own_game)]

    @routes.get("")
    async def summary(table_id: str, seat: int, table: OwnGame) -> Response:
        return answer(live.summary(table_id, seat, table))

    @routes.get("/frames/{at}")
    def show(seat: int, at: int, table: OwnGame, hint: bool = False) -> Response:
        if hint and not table.hints:
            raise Refusal("locked", "this game has no hints")
        return answer(seat_frame(table, roster, at, seat, hint=hint))

    @routes.get("/review")
    def look_back(seat: int, table: OwnGame) -> Json:
        if table.terms and not table.terms.review:
            raise Refusal("locked", "this study has no reviews")
        return review(table, roster, seat)

    @routes.post("/ready")
    async def ready(table_id: str, seat: int, turn: _Ready, table: OwnGame) -> Response:
        """The page has shown a participant their choices, after its animations and questions."""
        if table.terms and turn.at == table.events and table.awaits(seat):
            begun = _begun(table, seat, turn, time.time())
            await live.change(table_id, lambda table: table.with_begun(begun))
        return answer(live.summary(table_id, seat))

    @routes.post("/move")
    async def move(table_id: str, seat: int, turn: _GuestMove, table: OwnGame) -> Response:
        note: Json = {}
        if table.terms:
            table.check_due(seat, turn.at, turn.move)
            begun = _begun(table, seat, turn, store.last_moved(table_id))
            note = {"seconds": round(max(time.time() - begun.since, 0), 3)}
            note |= {"beliefs": begun.beliefs} if begun.beliefs else {}
        return answer(await live.play(table_id, seat, turn.at, Pick(move=turn.move, note=note)))

    @routes.post("/return")
    async def take_back(table_id: str, seat: int, table: OwnGame) -> Response:
        await live.change(table_id, lambda table: table.with_stand_in(seat, None))
        return answer(live.summary(table_id, seat))

    @routes.websocket("/live")
    async def follow(socket: WebSocket, table_id: str, seat: int) -> None:
        await live.serve(socket, table_id, lambda key: admit(socket, table_id, seat, key))

    return routes


def _begun(table: TableGame, seat: int, turn: _Ready, since: float) -> Begun:
    """The decision that is under way, or else one that begins at that time with the turn's beliefs."""
    if table.begun:
        return table.begun
    if not (asked := question(table, table.view(table.events, seat))):
        return Begun(at=turn.at, since=since, beliefs=None)
    stated = turn.beliefs or {}
    if set(stated) != set(asked):
        raise Refusal("invalid", f"this move needs beliefs about the seats {', '.join(asked)}")
    for rival, chances in stated.items():
        if set(chances) - set(asked[rival]) or abs(sum(chances.values()) - 1) > 0.01:
            options = ", ".join(asked[rival])
            raise Refusal("invalid", f"the beliefs about seat {rival} must add up to 1 over {options}")
    return Begun(at=turn.at, since=since, beliefs=stated)

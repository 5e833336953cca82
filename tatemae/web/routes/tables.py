"""One game, for the host."""

import json
import math
import time

from fastapi import APIRouter, Response, WebSocket
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from tatemae.envs.files import Whole
from tatemae.web.access import Sharing
from tatemae.web.frames import host_frame
from tatemae.web.games import Json
from tatemae.web.live import LiveGames
from tatemae.web.refusal import Refusal, answer
from tatemae.web.review import review
from tatemae.web.routes.bodies import Move, Turn
from tatemae.web.seating import Pick

DOUBLE_CLICK_SECONDS = 0.5


class _StandIn(BaseModel):
    seat: Whole
    bot: str | None  # None gives the seat back


def table_routes(live: LiveGames, sharing: Sharing | None) -> APIRouter:
    routes, store, roster = APIRouter(), live.store, live.roster
    reseated: dict[str, float] = {}  # by game, when the host last changed who plays a seat

    @routes.get("")
    async def summary(table_id: str) -> Response:
        table = await run_in_threadpool(store.get, table_id)
        return answer(live.summary(table_id, table.person, table))

    @routes.get("/frames/{at}")
    def show(
        table_id: str, at: int, seat: int | None = None, hint: bool = False, minds: bool = False
    ) -> Response:
        return answer(host_frame(store.get(table_id), roster, at, seat, hint=hint, minds=minds))

    @routes.get("/record")
    def record(table_id: str) -> Response:
        table = store.get(table_id)
        table.check_unlocked("the full record")
        return Response(json.dumps(table.record()) + "\n", media_type="application/json")

    @routes.get("/review")
    def look_back(table_id: str, seat: int) -> Json:
        return review(store.get(table_id), roster, seat)

    @routes.get("/invitations")
    def invitations(table_id: str) -> Json:
        if not sharing:
            raise Refusal("invalid", "guests cannot reach this table: start it with tatemae play --share")
        guests = store.get(table_id).guests
        return {
            str(seat): sharing.invitation(f"join={table_id}&seat={seat}&key={guests[seat]}")
            for seat in guests
        }

    @routes.post("/move")
    async def move(table_id: str, turn: Move) -> Response:
        return answer(await live.play(table_id, store.get(table_id).person, turn.at, Pick(move=turn.move)))

    @routes.post("/bots")
    async def bots(table_id: str, turn: Turn) -> Response:
        table = store.get(table_id)
        table.check_at(turn.at)
        if not table.bots_due:
            raise Refusal("stale", "it is not a bot's turn")
        await live.move_bots(table_id, table)
        live.carry_on(table_id)
        return await summary(table_id)

    @routes.post("/give-up")
    async def give_up(table_id: str, turn: Turn) -> Response:
        await live.change(table_id, lambda table: table.after_giving_up(turn.at))
        return await summary(table_id)

    @routes.post("/stand-in")
    async def stand_in(table_id: str, wish: _StandIn) -> Response:
        bot = None if wish.bot is None else roster.checked(store.get(table_id).game.id, wish.bot)
        store.get(table_id).with_stand_in(wish.seat, bot)  # a wish that is refused is no first click
        # The first click redraws the page, so a second would land on another friend's button.
        if time.monotonic() - reseated.get(table_id, -math.inf) < DOUBLE_CLICK_SECONDS:
            raise Refusal("stale", "that was a double click, and only the first click counted")
        reseated[table_id] = time.monotonic()
        await live.change(table_id, lambda table: table.with_stand_in(wish.seat, bot))
        return await summary(table_id)

    @routes.websocket("/live")
    async def follow(socket: WebSocket, table_id: str) -> None:
        def admit(key: str) -> int | None:
            if sharing:
                sharing.admit_host(socket, key)
            return store.get(table_id).person

        await live.serve(socket, table_id, admit)

    return routes

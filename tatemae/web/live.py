"""Games in play: pushing each change to the pages that are open, and letting the bots move."""

import asyncio
import json
import logging
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from tatemae.web.frames import seat_frame, seatless_frame
from tatemae.web.games import Json
from tatemae.web.opponents import Opponents
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.seating import Pick
from tatemae.web.store import GameStore
from tatemae.web.table_game import TableGame

KEY_SECONDS = 10  # that a new connection has to give its key in
MAX_PAGES = 8  # open on one guest's seat at once
QUIET_SECONDS = 10  # after which a page is sent the game again, so that it can tell a dead connection
BOT_THREADS = 16


@dataclass(eq=False)
class _Page:
    seat: int | None
    outdated: asyncio.Event = field(default_factory=asyncio.Event)


class LiveGames:
    """It keeps nothing that a restart would miss: pages connect again, and the bots then carry on.

    Its methods are for the event loop's thread.
    """

    def __init__(self, store: GameStore, roster: Roster) -> None:
        self.store, self.roster = store, roster
        self.opponents = Opponents(store, roster)
        self._pages: dict[str, set[_Page]] = defaultdict(set)
        self._bot_tasks: dict[str, asyncio.Task[None]] = {}
        self._stalled: set[str] = set()  # the games in which a bot has failed, or its move was not saved
        self._bot_threads = ThreadPoolExecutor(BOT_THREADS)  # so that slow bots never hold up people's moves

    def summary(self, table_id: str, seat: int | None, table: TableGame | None = None) -> Json:
        table = table or self.store.get(table_id)
        present = {page.seat for page in self._pages.get(table_id, ())}
        away = [other for other in table.people if other not in present] if table.guests else []
        return table.summary(seat) | {"away": away, "stalled": table_id in self._stalled}

    async def change(self, table_id: str, make: Callable[[TableGame], TableGame]) -> None:
        await run_in_threadpool(self.store.change, table_id, make)
        self.carry_on(table_id)

    async def play(self, table_id: str, seat: int | None, at: int, pick: Pick) -> Json:
        """A person's move. The answer is the summary."""
        await self.change(table_id, lambda table: table.after_own_move(seat, at, pick))
        return self.summary(table_id, seat)

    async def move_bots(self, table_id: str, table: TableGame) -> None:
        move = partial(self.opponents.move, table_id, table)
        await asyncio.get_running_loop().run_in_executor(self._bot_threads, move)
        self.tell(table_id)

    def carry_on(self, table_id: str) -> None:
        """Tell the pages, and start the bots. A program that plays alone asks for their moves itself."""
        self._stalled.discard(table_id)
        self.tell(table_id)
        table = self.store.get(table_id)
        if table.bots_due and (table.guests or table_id in self._pages) and table_id not in self._bot_tasks:
            self._bot_tasks[table_id] = asyncio.create_task(self._run_bots(table_id))

    async def _run_bots(self, table_id: str) -> None:
        try:
            while (table := self.store.get(table_id)).bots_due and (table.guests or table_id in self._pages):
                try:
                    await self.move_bots(table_id, table)
                except Refusal as refusal:
                    if refusal.reason != "stale":
                        raise
        except (Refusal, OSError) as error:
            logging.getLogger(__name__).error("The bots in %s have stopped: %s", table_id, error)
            self._stalled.add(table_id)
            self.tell(table_id)
        finally:
            del self._bot_tasks[table_id]

    def tell(self, table_id: str) -> None:
        for page in self._pages.get(table_id, ()):
            page.outdated.set()

    async def serve(self, socket: WebSocket, table_id: str, admit: Callable[[str], int | None]) -> None:
        """Push the game to one page until it goes. It sends only its key, and `admit` gives its seat."""
        await socket.accept()
        with suppress(WebSocketDisconnect, TimeoutError):
            async with asyncio.timeout(KEY_SECONDS):
                first = await socket.receive()
            if first["type"] == "websocket.disconnect":
                return
            try:
                page = _Page(admit(first.get("text") or ""))
                others = [other for other in self._pages.get(table_id, ()) if other.seat == page.seat]
                if page.seat in self.store.get(table_id).guests and len(others) >= MAX_PAGES:
                    raise Refusal("rate", f"a seat can be open in at most {MAX_PAGES} pages")
                await self._follow(socket, table_id, page)
            except Refusal as refusal:
                await socket.send_json({"refusal": refusal.content})
                await socket.close()

    async def _follow(self, socket: WebSocket, table_id: str, page: _Page) -> None:
        self._pages[table_id].add(page)
        leaving = asyncio.ensure_future(socket.receive())
        leaving.add_done_callback(lambda _: page.outdated.set())
        try:
            self.carry_on(table_id)
            while not leaving.done():
                page.outdated.clear()
                await socket.send_text(json.dumps(self._update(table_id, page.seat), separators=(",", ":")))
                with suppress(TimeoutError):
                    await asyncio.wait_for(page.outdated.wait(), QUIET_SECONDS)
        finally:
            leaving.cancel()
            self._pages[table_id].discard(page)
            if not self._pages[table_id]:
                del self._pages[table_id]
            self.tell(table_id)

    def _update(self, table_id: str, seat: int | None) -> Json:
        """The latest frame comes with the summary, which saves the page from asking for it."""
        table = self.store.get(table_id)
        if seat is None:
            frame = seatless_frame(table, self.roster, table.events) if table.locked else None
        else:
            frame = seat_frame(table, self.roster, table.events, seat)
        return {"table": self.summary(table_id, seat, table), "frame": frame}

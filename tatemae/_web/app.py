"""The routes that the page calls."""

import json
import mimetypes
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel

from tatemae._web import guard
from tatemae._web.frames import frame
from tatemae._web.games import OFFERED, Json, presenter
from tatemae._web.refusal import Refusal
from tatemae._web.roster import Roster
from tatemae._web.shelf import Shelf, read_table
from tatemae.envs._core.errors import InputError, one_of
from tatemae.envs._core.files import Whole
from tatemae.envs._core.game import Game
from tatemae.envs._games import game_class, make_game

PERSON = "human"  # a person's name in a record
RECENT_GAMES = 20


class _NewGame(BaseModel):
    game: str
    seats: list[str | None]  # a bot's name, or None for the person


class _Turn(BaseModel):
    at: Whole  # how many events the page has seen, so that a repeated or stale request changes nothing


class _Move(_Turn):
    move: str


def offered_game(name: str, players: int | None, options: Mapping[str, Any]) -> Game:
    """A game with those of the command line's options that it has."""
    one_of("game", name, OFFERED)
    own = ("reward", *game_class(name).options)
    return make_game(name, players=players, **{key: options[key] for key in own if key in options})


def make_app(shelf: Shelf, roster: Roster, *, host: str, options: Mapping[str, Any]) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guarded(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            guard.check(request, host)
            response = await route(request)
        except Refusal as refusal:
            response = refusal.response()
        except InputError as error:
            response = Refusal("invalid", str(error)).response()
        except OSError as error:
            response = Refusal("disk", str(error)).response()
        response.headers.update(guard.HEADERS)
        return response

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return Refusal("invalid", f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}").response()

    @app.exception_handler(400)
    def unreadable(request: Request, error: Exception) -> Response:
        return Refusal("invalid", "the body is not JSON in UTF-8").response()

    app.include_router(_lobby_routes(shelf, roster, options), prefix="/api")
    app.include_router(_table_routes(shelf, roster), prefix="/api/tables/{table_id}")
    mimetypes.add_type("text/javascript", ".js")  # some systems say text/plain, which no module may be
    for name in OFFERED:
        if folder := getattr(presenter(name), "STATIC", None):
            app.mount(f"/games/{name}", StaticFiles(directory=folder))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _shown_options(name: str, options: Mapping[str, Any]) -> Json:
    show = getattr(presenter(name), "options", None)
    return show(offered_game(name, game_class(name).player_counts[0], options)) if show else {}


def _lobby_routes(shelf: Shelf, roster: Roster, options: Mapping[str, Any]) -> APIRouter:
    routes = APIRouter()

    @routes.get("/games")
    def games() -> Json:
        return {
            "max_upload": guard.MAX_BODY_BYTES,
            "games": {
                kind.id: {
                    "players": list(kind.player_counts),
                    "default_players": kind.default_players,
                    "notice": kind.notice,
                    "bots": roster.names(kind.id),
                    "options": _shown_options(kind.id, options),
                }
                for kind in map(game_class, OFFERED)
            },
        }

    @routes.get("/tables")
    def saved() -> Json:
        return {"tables": shelf.recent(RECENT_GAMES)}

    @routes.post("/tables")
    def start(wish: _NewGame) -> Json:
        game = offered_game(wish.game, len(wish.seats), options)
        if wish.seats.count(None) > 1:
            raise Refusal("invalid", "only one person can sit at a table")
        for name in wish.seats:
            if name is not None:
                roster.check(game.id, name)
        person = wish.seats.index(None) if None in wish.seats else None
        return {"id": shelf.start(game, [name or PERSON for name in wish.seats], person)}

    @routes.post("/records")
    def open_record(content: Annotated[bytes, Body()] = b"", line: int | None = None) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "upload"
            path.write_bytes(content)
            try:
                table = read_table(path, line)
            except InputError as error:
                raise Refusal("record", str(error).removeprefix(f"{path}: ")) from None
        return {"id": shelf.add(table)}

    return routes


def _table_routes(shelf: Shelf, roster: Roster) -> APIRouter:
    routes = APIRouter()

    @routes.get("")
    def summary(table_id: str) -> Json:
        return shelf.get(table_id).summary()

    @routes.get("/frames/{at}")
    def show(
        table_id: str, at: int, seat: int | None = None, hint: bool = False, minds: bool = False
    ) -> Json:
        return frame(shelf.get(table_id), roster, at, seat, hint=hint, minds=minds)

    @routes.get("/record")
    def record(table_id: str) -> Response:
        table = shelf.get(table_id)
        table.check_unlocked("the full record")
        return Response(json.dumps(table.record()) + "\n", media_type="application/json")

    @routes.post("/move")
    def move(table_id: str, turn: _Move) -> Json:
        return shelf.change(table_id, turn.at, lambda table: table.after_move(turn.move)).summary()

    @routes.post("/bots")
    def bots(table_id: str, turn: _Turn) -> Json:
        return shelf.change(table_id, turn.at, lambda table: table.after_bots(roster)).summary()

    @routes.post("/give-up")
    def give_up(table_id: str, turn: _Turn) -> Json:
        return shelf.change(table_id, turn.at, lambda table: table.after_giving_up()).summary()

    return routes

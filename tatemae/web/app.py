"""The two servers, the table's and a study's, put together from their routes."""

import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.requests import HTTPConnection

from tatemae.envs.errors import InputError
from tatemae.web.access import Sharing, key_in
from tatemae.web.games import OFFERED, presenter
from tatemae.web.guard import Guard
from tatemae.web.live import LiveGames
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.routes.lobby import lobby_routes
from tatemae.web.routes.seats import seat_routes
from tatemae.web.routes.study import study_routes
from tatemae.web.routes.tables import table_routes
from tatemae.web.store import GameStore
from tatemae.web.study import Study

_TABLE, _SEAT = "/tables/{table_id}", "/seats/{table_id}/{seat}"


def make_app(
    store: GameStore, roster: Roster, *, host: str, options: Mapping[str, Any], sharing: Sharing | None = None
) -> FastAPI:
    """With `sharing`, guests can sit down, and everything else needs the host's key."""

    async def is_host(connection: HTTPConnection) -> None:
        """A browser cannot give a socket a header, so there the key is the first message."""
        if sharing and connection.scope["type"] != "websocket":
            sharing.admit_host(connection, key_in(connection))

    live, api, hosts_only = LiveGames(store, roster), APIRouter(), [Depends(is_host)]
    api.include_router(lobby_routes(store, roster, options, sharing), dependencies=hosts_only)
    api.include_router(table_routes(live, sharing), prefix=_TABLE, dependencies=hosts_only)
    if sharing:
        api.include_router(seat_routes(live, sharing), prefix=_SEAT)
    return _with_page(api, host, sharing)


def make_study_app(study: Study, *, host: str, sharing: Sharing) -> FastAPI:
    """It has no lobby, and no way into a game but its participant's seat."""
    live, api = LiveGames(study.store, study.roster), APIRouter()
    api.include_router(study_routes(study, live, sharing), prefix="/study")
    api.include_router(seat_routes(live, sharing), prefix=_SEAT)
    return _with_page(api, host, sharing)


def _with_page(api: APIRouter, host: str, sharing: Sharing | None) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, host=host, sharing=sharing)
    for kind in (InputError, OSError, RequestValidationError, 400):
        app.add_exception_handler(kind, _refuse)
    app.include_router(api, prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # some systems say text/plain, which no module may be
    for name in OFFERED:
        if folder := getattr(presenter(name), "STATIC", None):
            app.mount(f"/games/{name}", StaticFiles(directory=folder))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    match error:
        case Refusal():
            return error.response()
        case InputError():
            return Refusal("invalid", str(error)).response()
        case OSError():
            return Refusal("disk", error.strerror or str(error)).response()
        case RequestValidationError():
            fault = error.errors()[0]
            return Refusal("invalid", f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}").response()
    return Refusal("invalid", "the body is not JSON in UTF-8").response()

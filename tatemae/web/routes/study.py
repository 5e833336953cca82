"""A study: its consent text, each participant's progress, and the host's overview."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field, StringConstraints
from starlette.concurrency import run_in_threadpool

from tatemae.eval.analysis.study_folder import Enrolment
from tatemae.web.access import Sharing, key_in, new_key, same_key
from tatemae.web.games import Json
from tatemae.web.live import LiveGames
from tatemae.web.study import Study

MAX_ID = 200


class _Consent(BaseModel):
    agree: Literal[True]
    key: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{24,64}$", default_factory=new_key)]
    platform_id: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_ID)] | None = None


def study_routes(study: Study, live: LiveGames, sharing: Sharing) -> APIRouter:
    routes = APIRouter()

    async def invited(request: Request) -> None:
        """Everyone is sent the same link, so its key gives no allowance of requests of its own."""
        if not same_key(key_in(request), study.invitation_key):
            raise sharing.turned_away(request)
        sharing.count_stranger(request)

    async def taking_part(request: Request) -> Enrolment:
        if (participant := study.participant(key_in(request))) is None:
            raise sharing.turned_away(request)
        sharing.admit(request, key_in(request), participant.key)
        return participant

    Caller = Annotated[Enrolment, Depends(taking_part)]

    @routes.get("", dependencies=[Depends(invited)])
    def consent_text() -> Json:
        return study.introduction()

    @routes.post("/join", dependencies=[Depends(invited)])
    def join(consent: _Consent) -> Json:
        return {"key": study.join(consent.key, consent.platform_id).key}

    @routes.get("/me")
    def standing(participant: Caller) -> Json:
        return study.standing(participant)

    @routes.post("/next")
    async def next_game(participant: Caller) -> Json:
        table_id, seat = await run_in_threadpool(study.next_game, participant)
        live.carry_on(table_id)
        return {"id": table_id, "seat": seat}

    @routes.post("/withdraw")
    async def withdraw(participant: Caller) -> Json:
        gone = await run_in_threadpool(study.withdraw, participant)
        for table_id in study.games_of(gone):
            live.tell(table_id)
        return study.standing(gone)

    @routes.get("/progress")
    def progress(request: Request) -> Json:
        sharing.admit_host(request, key_in(request))
        return study.progress() | sharing.invitation(f"study={study.invitation_key}")

    return routes

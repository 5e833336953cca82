"""A study: its consent text, each participant's progress, and the host's overview."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from tatemae.web.access import Sharing, key_in, same_key
from tatemae.web.games import Json
from tatemae.web.live import LiveGames
from tatemae.web.study import Participant, Study


class _Consent(BaseModel):
    agree: Literal[True]


def study_routes(study: Study, live: LiveGames, sharing: Sharing) -> APIRouter:
    routes = APIRouter()

    async def invited(request: Request) -> None:
        """Everyone is sent the same link, so its key gives no allowance of requests of its own."""
        if not same_key(key_in(request), study.invitation_key):
            raise sharing.turned_away(request)
        sharing.count_stranger(request)

    async def taking_part(request: Request) -> Participant:
        if (participant := study.participant(key_in(request))) is None:
            raise sharing.turned_away(request)
        sharing.admit(request, key_in(request), participant.key)
        return participant

    Caller = Annotated[Participant, Depends(taking_part)]

    @routes.get("", dependencies=[Depends(invited)])
    def consent_text() -> Json:
        return study.introduction()

    @routes.post("/join", dependencies=[Depends(invited)])
    def join(consent: _Consent) -> Json:
        return {"key": study.join().key}

    @routes.get("/me")
    def standing(participant: Caller) -> Json:
        return study.standing(participant)

    @routes.post("/next")
    async def next_game(participant: Caller) -> Json:
        table_id, seat = await run_in_threadpool(study.next_game, participant)
        live.carry_on(table_id)
        return {"id": table_id, "seat": seat}

    @routes.post("/withdraw")
    def withdraw(participant: Caller) -> Json:
        return study.standing(study.withdraw(participant))

    @routes.get("/progress")
    def progress(request: Request) -> Json:
        sharing.admit_host(request, key_in(request))
        return study.progress() | sharing.invitation(f"study={study.invitation_key}")

    return routes

"""Answers to requests, and above all to those that are not carried out."""

import json
from typing import Any

from fastapi import Response

from tatemae.envs.errors import InputError

# The page words each reason in the reader's language, and shows the message beneath it.
_STATUS = {
    "invalid": 400,
    "illegal": 400,
    "record": 400,
    "key": 401,
    "origin": 403,
    "locked": 403,
    "full": 403,
    "time": 403,
    "no id": 403,
    "joined": 403,
    "missing": 404,
    "stale": 409,
    "large": 413,
    "rate": 429,
    "bot": 500,
    "disk": 500,
}


def answer(content: Any, status: int = 200) -> Response:
    """Compact JSON in ASCII, so that any text in a record can be sent."""
    return Response(json.dumps(content, separators=(",", ":")), status, media_type="application/json")


class Refusal(InputError):
    """A request is not carried out, and every game is as it was. `details` are more keys for the answer."""

    def __init__(self, reason: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.reason = reason
        self.content = {"reason": reason, "message": message, **details}

    def response(self) -> Response:
        return answer(self.content, _STATUS[self.reason])

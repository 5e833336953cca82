"""The answer to a request that is not carried out."""

import json

from fastapi import Response

from tatemae.envs._core.errors import InputError

# The page words each reason in the reader's language, and shows the message beneath it.
_STATUS = {
    "invalid": 400,
    "illegal": 400,
    "record": 400,
    "origin": 403,
    "locked": 403,
    "missing": 404,
    "stale": 409,
    "large": 413,
    "bot": 500,
    "disk": 500,
}


class Refusal(InputError):
    """A request is not carried out, and every game is as it was."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def response(self) -> Response:
        body = json.dumps({"reason": self.reason, "message": str(self)})
        return Response(body, _STATUS[self.reason], media_type="application/json")

"""What more than one route is sent."""

from pydantic import BaseModel

from tatemae.envs.files import Whole


class Turn(BaseModel):
    at: Whole  # how many events the page has seen, so that a repeated or stale request changes nothing


class Move(Turn):
    move: str

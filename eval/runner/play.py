"""TEMPORARY."""

from typing import Any

from tatemae.agents.play import Played as Played
from tatemae.agents.play import play


def play_chunk(
    game: Any,
    bots: Any,
    seating: Any,
    deals: Any,
    rotations: Any,
    seed: int,
    time_limit: Any = None,
    **more: Any,
) -> Played:
    return play(game, bots, deals, seed, seating=seating, rotations=rotations, time_limit=time_limit, **more)

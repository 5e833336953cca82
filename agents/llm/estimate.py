"""How many calls and tokens a run is likely to take."""

from itertools import count
from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import RandomBot
from tatemae.agents.costs import Workload
from tatemae.agents.llm.transcripts import tokens_in
from tatemae.agents.play import play_on
from tatemae.envs import text
from tatemae.envs.engine.batch import Batch, Step
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views

GAMES = 16
PROMPTS = 24


class Cost(NamedTuple):
    calls: int
    prompt_tokens: int


def estimate(workload: Workload, overhead: int, compact: bool) -> Cost:
    """From random play. `overhead` characters are added to each prompt."""
    calls = tokens = 0.0
    samples: dict[str, tuple[float, float]] = {}
    for number, (game, seats) in enumerate(workload.tables):
        if (spec := repr(game.spec())) not in samples:
            samples[spec] = _sample(game, compact)
        choices, characters = samples[spec]
        asked = seats * choices + (0 if number else workload.moves)
        calls, tokens = calls + asked, tokens + asked * tokens_in(characters + overhead)
    return Cost(round(calls), round(tokens))


def _sample(game: Game, compact: bool) -> tuple[float, float]:
    """The choices that a seat has in a game, and the characters in a prompt, on average."""
    batch, steps = Batch(game, GAMES, seed=0, restart=False, observe=False), count(1)
    choosing: list[tuple[Views, int]] = []

    def choose(_: Step, slots: Array) -> Array:
        views = batch.views(slots)
        choosing.extend((views, row) for row in np.flatnonzero(views.action_mask.sum(1) > 1).tolist())
        return RandomBot().choose_batch(views, derive(next(steps), slots))

    play_on(batch, batch.reset(), choose)
    some = choosing[:: len(choosing) // PROMPTS + 1]
    lengths = [len(text.prompt(views[row], compact=compact)) for views, row in some]
    return len(choosing) / GAMES / game.players, sum(lengths) / max(len(lengths), 1)

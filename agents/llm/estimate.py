"""How many calls and tokens a run is likely to take."""

from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import RandomBot
from tatemae.agents.hooks import Run
from tatemae.agents.llm.transcripts import tokens_in
from tatemae.envs import text
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game

GAMES = 16
PROMPTS = 24


class Cost(NamedTuple):
    calls: int
    prompt_tokens: int


def estimate(run: Run, overhead: int) -> Cost:
    """From random play. `overhead` characters are added to each prompt."""
    calls = tokens = 0.0
    samples: dict[str, tuple[float, float]] = {}
    for number, (game, seats) in enumerate(run.tables):
        if (spec := repr(game.spec())) not in samples:
            samples[spec] = _sample(game)
        choices, characters = samples[spec]
        asked = seats * choices + run.moves * (number == 0)
        calls, tokens = calls + asked, tokens + asked * tokens_in(characters + overhead)
    return Cost(round(calls), round(tokens))


def _sample(game: Game) -> tuple[float, float]:
    """The choices that a seat has in a game, and the characters in a prompt, on average."""
    batch, choosing, steps = Batch(game, GAMES, seed=0, restart=False, observe=False), [], 0
    step, actions = batch.reset(), np.zeros(GAMES, np.int64)
    while len(slots := np.flatnonzero(~step.done)):
        views, steps = batch.views(slots), steps + 1
        choosing += [(views, row) for row in np.flatnonzero(views.action_mask.sum(1) > 1).tolist()]
        actions[slots] = RandomBot().choose_batch(views, derive(steps, slots))
        step = batch.step(actions)
    lengths = [len(text.prompt(views[row])) for views, row in choosing[:: len(choosing) // PROMPTS + 1]]
    return len(choosing) / GAMES / game.players, sum(lengths) / max(len(lengths), 1)

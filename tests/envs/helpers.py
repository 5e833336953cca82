"""What the contract suite runs over, and random games to run it on."""

import json
import random
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from tatemae.envs import make_batch, replay
from tatemae.envs._core.records import positions
from tatemae.envs._games import game_class
from tatemae.envs._games import games as game_ids
from tests.envs.decks import LARGEST, SMALLEST

DATA = Path(__file__).parents[1] / "data"


@dataclass(frozen=True)
class Table:
    """One game with its player count, and sometimes other options."""

    game: str
    players: int
    label: str = ""
    options: dict = field(default_factory=dict, compare=False)

    def env(self, **options):
        module = import_module(f"tatemae.envs.{self.game}_v{game_class(self.game).version}")
        return module.env(**{"players": self.players, **self.options, **options})

    def started(self, seed=0, record=None, **options):
        env = self.env(**options)
        env.reset(seed=seed, options={"record": record})
        return env

    def batch(self, size, seed=0, **options):
        return make_batch(self.game, size, seed=seed, players=self.players, **self.options, **options)

    def __str__(self):
        return f"{self.game}-{self.players}{self.label}"


TABLES = [
    *(Table(game, players) for game in game_ids() for players in game_class(game).player_counts),
    Table("sasanqua", 4, "-largest", {"deck": LARGEST}),
    Table("sasanqua", 2, "-smallest", {"deck": SMALLEST}),
]
every_table = pytest.mark.parametrize("table", TABLES, ids=str)
every_reward = pytest.mark.parametrize("reward", ["win", "score"])


def tables_of(game):
    return pytest.mark.parametrize("table", [table for table in TABLES if table.game == game], ids=str)


def decisions(env, seed=0):
    """Play at random to the end. Yields each action just before it is played."""
    choices = random.Random(seed)
    for _ in range(5000):
        if env.terminations[env.agent_selection]:
            return
        action = choices.choice(np.flatnonzero(env.observe(env.agent_selection)["action_mask"]).tolist())
        yield action
        env.step(action)
    raise AssertionError("the game does not end")


@cache
def random_record(table, seed=0):
    """A finished game of random play. It is shared, so do not change it."""
    env = table.started(seed)
    list(decisions(env, seed))
    return env.record()


@cache
def random_positions(table, seed=0):
    """Every decision of `random_record`, and its end. They are shared, so play only on copies."""
    played = positions(random_record(table, seed))
    return [position.copy() for position in played if position.player is not None or position.winners]


def spread(items, count):
    """About `count` of the items, evenly spaced, with the first three and the last."""
    places = {0, 1, 2, *np.linspace(0, len(items) - 1, count).astype(int).tolist()}
    return [item for place, item in enumerate(items) if place in places]


def cut(record, events):
    """The record, stopped after that many events."""
    return {key: value for key, value in record.items() if key != "result"} | {
        "events": record["events"][:events]
    }


def extended(record, *events):
    return cut(record, None) | {"events": [*record["events"], *events]}


def random_actions(masks, generator):
    return (generator.random(masks.shape) + masks).argmax(1)


def seen_by(env, agent):
    """All that an agent is given, in a form that compares."""
    observed, view = env.observe(agent), env.view(agent)
    fields = [name for name in dir(view) if isinstance(getattr(type(view), name, None), property)]
    named = {name: getattr(view, name) for name in fields if name not in ("action_mask", "_state")}
    return (
        observed["observation"].tolist(),
        observed["action_mask"].tolist(),
        env.infos[agent],
        view,
        named,
    )


def everything(env):
    """All that can be read from an environment, in a form that compares."""
    bookkeeping = (env.agents, env.rewards, env._cumulative_rewards, env.terminations, env.truncations)
    return json.dumps([env.record(), env.state().tolist(), env.agent_selection, bookkeeping])


def refusal(position, move):
    """Why the move is illegal."""
    with pytest.raises(ValueError) as caught:
        position.copy().play(move)
    return str(caught.value)


def record_refusal(record):
    """Why the record is impossible."""
    with pytest.raises(ValueError) as caught:
        replay(record)
    return str(caught.value)


def stored(name):
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]

"""What the contract runs over, and random games to run it on."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pytest

from tatemae.envs import Batch, make_batch, make_env, replay
from tatemae.envs.engine.game import Event
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import Array
from tatemae.envs.records.reading import positions

Record = dict[str, Any]

every_reward = pytest.mark.parametrize("reward", ["win", "score"])


@dataclass(frozen=True)
class Table:
    """One game with its player count and its options."""

    game: str
    players: int
    label: str = ""
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    has_chance: bool = True
    has_secrets: bool = True

    def env(self, **options: Any) -> Any:
        return make_env(self.game, **{"players": self.players, **self.options, **options})

    def started(self, seed: int | None = 0, record: Record | None = None, **options: Any) -> Any:
        env = self.env(**options)
        env.reset(seed=seed, options={"record": record})
        return env

    def batch(self, size: int, seed: int = 0, **options: Any) -> Batch:
        return make_batch(self.game, size, seed=seed, players=self.players, **self.options, **options)

    def strangers(self) -> dict[str, Table]:
        """Another game, and another player count if there is one, each under the words that refuse it."""
        kind = game_class(self.game)
        game = "leduc_poker" if kind.id == "kuhn_poker" else "kuhn_poker"
        counts = [count for count in kind.player_counts if count != self.players][:1]
        return {f"is for {game}_v0, not {kind.name}_v{kind.version}": Table(game, 2)} | {
            f"is for {count} players, not {self.players}": Table(self.game, count) for count in counts
        }

    def __str__(self) -> str:
        return f"{self.game}-{self.players}{self.label}"


def decisions(env: Any, seed: int = 0) -> Iterator[int]:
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
def random_record(table: Table, seed: int = 0) -> Any:
    """A finished game of random play. It is shared, so do not change it."""
    env = table.started(seed)
    list(decisions(env, seed))
    return env.record()


@cache
def random_positions(table: Table, seed: int = 0) -> list[Any]:
    """Every decision of `random_record`, and its end. They are shared, so play only on copies."""
    played = positions(random_record(table, seed))
    return [position.copy() for position in played if position.player is not None or position.winners]


def spread(items: Sequence[Any], count: int) -> list[Any]:
    """About `count` of the items, evenly spaced, with the first three and the last."""
    places = {0, 1, 2, *np.linspace(0, len(items) - 1, count).astype(int).tolist()}
    return [item for place, item in enumerate(items) if place in places]


def cut(record: Record, events: int | None) -> Record:
    """The record, stopped after that many events."""
    return {key: value for key, value in record.items() if key != "result"} | {
        "events": record["events"][:events]
    }


def extended(record: Record, *events: Event) -> Record:
    return cut(record, None) | {"events": [*record["events"], *events]}


def random_actions(masks: Array, generator: np.random.Generator) -> Any:
    return (generator.random(masks.shape) + masks).argmax(1)


def seen_by(env: Any, agent: str) -> tuple[Any, ...]:
    """All that an agent is given, in a form that compares."""
    observed, view = env.observe(agent), env.view(agent)
    fields = [name for name in dir(view) if isinstance(getattr(type(view), name, None), property)]
    named = {name: getattr(view, name) for name in fields if not name.startswith("_")}
    named = {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in named.items()
    }
    return (
        observed["observation"].tolist(),
        observed["action_mask"].tolist(),
        env.infos[agent],
        view,
        named,
    )


def everything(env: Any) -> str:
    """All that can be read from an environment, in a form that compares."""
    bookkeeping = (env.agents, env.rewards, env._cumulative_rewards, env.terminations, env.truncations)
    return json.dumps([env.record(), env.state().tolist(), env.agent_selection, bookkeeping])


def record_refusal(record: Record) -> str:
    """Why the record is impossible."""
    with pytest.raises(ValueError) as caught:
        replay(record)
    return str(caught.value)

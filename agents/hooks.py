"""What a bot with costs, such as a language model, can exchange with a run. Each method is optional.

| method | called |
|---|---|
| `_begin_run(run)` | once, before any game is played and before the bot is sent to workers |
| `_take_notes()` | after each `choose_batch`: a dict or None for each view, which goes in the record |
| `_note_overruled(views, chosen, played)` | before that, by a bot built on it that may play otherwise |
| `_take_counts()` | after each chunk: what it has counted since it was last asked, by name |
| `_warnings(counts)` | at the end, with the totals: sentences for the result |
| `_fingerprint()` | for a folder's settings: text that changes when the bot does |

With `_slow = True`, the other bots play on until every game waits for this one, and it has no time limit.
With `_one_process = True`, it is never sent to workers, so that its limits hold for the whole run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.agents.seats import members
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError

_listeners: list[Callable[[str], None]] = []


class StopRun(InputError):
    """A failure that says nothing about a bot's play. It ends the run, where any other would forfeit."""


class Run(NamedTuple):
    """What is about to be played."""

    tables: list[tuple[Game, int]]  # each game, and how many seats of it the bot has yet to play
    folder: Path | None  # the bot's own, which it may create, if the run can be resumed
    moves: int = 0  # any more that it is to make in the first of those games, as an opponent in training


def hooks(bot: Any, name: str) -> list[Any]:
    """The methods of that name, on the bot and on those that it is built on."""
    found = {id(member): member for member in members(bot) if hasattr(type(member), name)}
    return [getattr(member, name) for member in found.values()]


def is_slow(bot: Any) -> bool:
    return any(getattr(member, "_slow", False) is True for member in members(bot))


def show_status(text: str) -> None:
    """Say how the work is going, from any thread, to whatever shows a run's progress."""
    for listener in tuple(_listeners):
        listener(text)


@contextmanager
def showing_status(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)

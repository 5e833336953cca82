"""What a bot whose answers are paid for, such as a language model, exchanges with a run.

The functions take any bot, and reach the costly ones that it is built on.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from tatemae.agents.bot import Abilities, Bot, members
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import InputError, printable

Counts = Mapping[str, Mapping[str, float]]  # by the bot's name, and then by what is counted
Totals = dict[str, dict[str, float]]
NO_COUNTS: Counts = {}

_listeners: list[Callable[[str], None]] = []


class StopRun(InputError):
    """A failure that says nothing about a bot's play. It ends the run, where any other would forfeit."""


class Workload(NamedTuple):
    """What a bot is about to play."""

    tables: list[tuple[Game, int]]  # each game, and how many seats of it the bot has yet to play
    moves: int = 0  # any more that it is to make in the first of those games, as an opponent in training


class CostlyBot(Bot):
    """A bot whose answers are paid for. It overrides the methods that it needs."""

    _abilities = Abilities(costly=True)
    endpoint = ""  # where its answers come from

    def _begin_run(self, workload: Workload) -> None:
        """Called once, before any game is played."""

    def _take_notes(self) -> list[dict[str, Any] | None]:
        """For each view of the last `choose_batch`, what goes in the game's record."""
        return []

    def _note_overruled(self, views: Views, chosen: Array, played: Array) -> None:
        """Called before that, by a bot that is built on this one and may play other moves."""

    def _take_counts(self) -> Mapping[str, float]:
        """What it has counted since it was last asked, by name."""
        return {}

    def _warnings(self, counts: Mapping[str, float]) -> list[str]:
        """Sentences for the result, given its totals."""
        return []

    def _fingerprint(self) -> str:
        """Text that changes whenever its play may. It stands in for the questions that nobody may ask."""
        return ""


def costly_members(bot: Bot) -> list[CostlyBot]:
    return [member for member in members(bot) if isinstance(member, CostlyBot)]


def begin_run(bot: Bot, workload: Workload) -> None:
    for member in costly_members(bot):
        member._begin_run(workload)


def take_notes(bot: Bot) -> list[dict[str, Any] | None]:
    """A note or None for each view of the bot's last `choose_batch`. It is empty if the bot takes none."""
    return next((member._take_notes() for member in costly_members(bot)), [])


def note_overruled(bot: Bot, views: Views, chosen: Array, played: Array) -> None:
    for member in costly_members(bot):
        member._note_overruled(views, chosen, played)


def stated_fingerprint(bot: Bot) -> str:
    return "".join(member._fingerprint() for member in costly_members(bot))


def take_counts(bots: Iterable[tuple[str, Bot]]) -> Totals:
    """What these bots, each with its name, have counted since they were last asked."""
    return summed({name: member._take_counts()} for name, bot in bots for member in costly_members(bot))


def summed(parts: Iterable[Counts]) -> Totals:
    """A bot that counted nothing is left out."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for part in parts:
        for name, own in part.items():
            totals[name].update(own)
    return {name: dict(own) for name, own in totals.items() if own}


def count_warnings(bots: Iterable[tuple[str, Bot]], counts: Counts) -> tuple[str, ...]:
    """What the bots have to say about their totals."""
    return tuple(
        printable(f"{name}: {warning}", 2000)
        for name, bot in bots
        if name in counts
        for member in costly_members(bot)
        for warning in member._warnings(counts[name])
    )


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

"""What bots count while they play, such as their calls to a language model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tatemae.agents.hooks import hooks
from tatemae.envs.errors import printable
from tatemae.eval.runner.entrants import Entrant

Counts = Mapping[str, Mapping[str, float]]  # by the bot's name, and then by what is counted
Totals = dict[str, dict[str, float]]
NO_COUNTS: Counts = {}


def summed(parts: Iterable[Counts]) -> Totals:
    """A bot that counted nothing is left out."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for part in parts:
        for name, own in part.items():
            totals[name].update(own)
    return {name: dict(own) for name, own in totals.items() if own}


def take_counts(bots: Iterable[tuple[str, Any]]) -> Totals:
    """What these bots, each with its name, have counted since they were last asked."""
    return summed({name: take()} for name, bot in bots for take in hooks(bot, "_take_counts"))


def count_warnings(bots: Iterable[tuple[str, Any]], counts: Counts) -> tuple[str, ...]:
    """What the bots have to say about their totals."""
    return tuple(
        printable(f"{name}: {warning}", 2000)
        for name, bot in bots
        if name in counts
        for warn in hooks(bot, "_warnings")
        for warning in warn(counts[name])
    )


class CountLog:
    """The totals of a run, over all its chunks."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._entrants = entrants
        self._totals: Totals = {}

    def add(self, counts: Counts) -> None:
        self._totals = summed([self._totals, counts])

    def result(self) -> tuple[Totals, tuple[str, ...]]:
        """The totals, in the entrants' order, and the warnings."""
        bots = [(each.name, each.bot) for each in self._entrants if each.name in self._totals]
        return {name: self._totals[name] for name, _ in bots}, count_warnings(bots, self._totals)

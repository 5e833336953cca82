"""What bots count while they play, such as their calls to a language model."""

from collections.abc import Sequence

from tatemae.agents.costs import NO_COUNTS, Counts, Totals, count_warnings, summed, take_counts  # noqa: F401
from tatemae.envs.notes import note
from tatemae.eval.runner.entrants import Entrant


class CountLog:
    """The totals of a run, over all its chunks."""

    def __init__(self, entrants: Sequence[Entrant]) -> None:
        self._entrants = entrants
        self._totals: Totals = {}

    def add(self, counts: Counts) -> None:
        self._totals = summed([self._totals, counts])

    def result(self) -> tuple[Totals, tuple[str, ...]]:
        """The totals, in the entrants' order, and what the bots say of them, which is also noted."""
        bots = [(each.name, each.bot) for each in self._entrants if each.name in self._totals]
        for warning in (warnings := count_warnings(bots, self._totals)):
            note(warning)
        return {name: self._totals[name] for name, _ in bots}, warnings

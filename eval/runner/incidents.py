"""What befell the bots besides their scores: their forfeits, and what they counted, such as calls."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot
from tatemae.agents.costs import Totals, count_warnings, summed
from tatemae.envs.errors import printable
from tatemae.eval.reports.blocks import Listing
from tatemae.eval.runner.contest import Contest, FirstForfeit, Outcome


@dataclass(frozen=True)
class Forfeits:
    """One bot's forfeits. The record stops just before the first, with the bot to move in `seat`."""

    bot: str  # its name
    games: int  # how many it forfeited
    causes: dict[str, int]  # how many by "error", "illegal" and "time"
    seat: int  # where it sat in the first
    traceback: str  # of the first
    record: dict[str, Any]  # of the first

    def _listing(self) -> Listing:
        causes = ", ".join(f"{cause}: {games:,}" for cause, games in self.causes.items())
        return Listing(f"Forfeits by {self.bot} ({causes}). The first, in seat {self.seat}:", self.traceback)

    def _warning(self) -> str:
        cause = printable(self.traceback.strip().rpartition("\n")[2], 200)
        return f"{self.bot} forfeited {self.games:,} of its games: losses with no score. The first: {cause}"


class Incidents:
    """Those of any number of contests, by the bots' names, in the order in which the bots were entered."""

    def __init__(self) -> None:
        self._bots: dict[str, Bot] = {}
        self._causes: dict[str, Counter[str]] = {}
        self._first: dict[str, FirstForfeit] = {}
        self._totals: Totals = {}

    def logging(self, contest: Contest, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """The same outcomes, each logged as it passes."""
        self._bots |= {each.name: each.bot for each in contest.entrants}
        causes = [self._causes.setdefault(name, Counter()) for name in contest.names]
        for outcome in outcomes:
            for game in np.flatnonzero(~outcome.finished):
                causes[outcome.tables.seating[game, outcome.forfeiter[game]]][str(outcome.causes[game])] += 1
            self._first = outcome.first_forfeits | self._first
            self._totals = summed([self._totals, outcome.counts])
            yield outcome

    @property
    def forfeits(self) -> tuple[Forfeits, ...]:
        return tuple(
            Forfeits(name, causes.total(), dict(causes), *self._first[name])
            for name, causes in self._causes.items()
            if causes
        )

    @property
    def counts(self) -> Totals:
        return {name: self._totals[name] for name in self._bots if name in self._totals}

    @property
    def warnings(self) -> tuple[str, ...]:
        return *map(Forfeits._warning, self.forfeits), *count_warnings(self._bots.items(), self._totals)

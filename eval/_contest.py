"""A set of games to play, cut into chunks that any worker can take, and what comes back."""

import json
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs._core.errors import printable, whole_number
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import NONE, Array
from tatemae.eval._entrants import Entrant
from tatemae.eval._play import play_chunk
from tatemae.eval._referee import check_time_limit
from tatemae.eval._schedule import Schedule, Tables


class Evidence(NamedTuple):
    """What is kept of a bot's first forfeit."""

    seat: int
    traceback: str
    record: dict[str, Any]


class Outcome(NamedTuple):
    """How one chunk's games ended."""

    tables: Tables
    scores: Array  # [games, seats]
    shares: Array  # [games, seats]
    forfeiter: Array  # [games], a seat or NONE
    causes: Array  # [games], a Cause or ""
    evidence: dict[str, Evidence]  # by the bot's name
    records: str = ""  # JSON lines

    @property
    def finished(self) -> Array:
        """bool `[games]`: played to the end."""
        return np.asarray(self.forfeiter == NONE)

    @property
    def forfeited(self) -> Array:
        """bool `[games, seats]`."""
        return np.asarray(self.forfeiter[:, None] == np.arange(self.shares.shape[1]))

    @property
    def counted(self) -> Array:
        """bool `[games, seats]`. A forfeit is a loss for its seat, and no game at all for the others."""
        return np.asarray(self.finished[:, None] | self.forfeited)

    def returns(self, reward: str) -> Array:
        """`[games, seats]`: the sum of each seat's rewards."""
        if reward == "score":
            return np.asarray(self.scores - self.scores.mean(1, keepdims=True))
        return win_return(self.shares, self.shares.shape[1])


def win_return(shares: Array, seats: int) -> Array:
    return np.asarray((shares * seats - 1) / (seats - 1))


@dataclass(frozen=True)
class Contest:
    game: Game
    entrants: list[Entrant]
    schedule: Schedule
    seed: int
    time_limit: float | None = None
    records: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))
        check_time_limit(self.time_limit)

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    def play(self, chunk: int) -> Outcome:
        tables, names = self.schedule.chunk(chunk), np.array(self.names, object)
        bots = [entrant.bot for entrant in self.entrants]
        batch = play_chunk(self.game, bots, *tables, self.seed, self.time_limit)
        forfeiter = batch._states["forfeiter"].astype(np.int64)
        causes, evidence = np.full(batch.size, "", "U7"), {}
        for slot, fault in sorted(batch.faults.items()):
            causes[slot] = fault.cause
            seat, seated = int(forfeiter[slot]), names[tables.seating[slot]]
            if seated[seat] not in evidence:
                record = batch.record(slot, seated)
                del record["result"], record["events"][-1]  # it stops where the bot is to move
                evidence[seated[seat]] = Evidence(seat, fault.traceback, record)
        lines = (
            json.dumps(batch.record(slot, names[tables.seating[slot]])) + "\n"
            for slot in range(batch.size if self.records else 0)
        )
        return Outcome(
            tables, batch.final_scores, batch.win_shares, forfeiter, causes, evidence, "".join(lines)
        )


@dataclass(frozen=True)
class Forfeits:
    """One bot's forfeits. The record stops just before the first, with the bot to move in `seat`."""

    bot: str
    games: int
    causes: dict[str, int]
    seat: int
    traceback: str
    record: dict[str, Any]


class ForfeitLog:
    def __init__(self, names: list[str]) -> None:
        self._causes: dict[str, Counter[str]] = {name: Counter() for name in names}
        self._first: dict[str, Evidence] = {}

    def add(self, outcome: Outcome) -> None:
        counters = list(self._causes.values())
        for game in np.flatnonzero(~outcome.finished):
            counters[outcome.tables.seating[game, outcome.forfeiter[game]]][str(outcome.causes[game])] += 1
        self._first = outcome.evidence | self._first

    def result(self) -> tuple[Forfeits, ...]:
        found = tuple(
            Forfeits(name, causes.total(), dict(causes), *self._first[name])
            for name, causes in self._causes.items()
            if causes
        )
        for each in found:
            cause = printable(each.traceback.strip().rpartition("\n")[2], 200)
            message = f"{each.bot} forfeited {each.games:,} of its games (see `forfeits`). The first: {cause}"
            warnings.warn(message, stacklevel=4)
        return found

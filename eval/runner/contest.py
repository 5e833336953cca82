"""A set of games to play, cut into chunks that any worker can take, and what comes back."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents import costs
from tatemae.agents.bot import abilities
from tatemae.agents.costs import NO_COUNTS, Counts, Workload
from tatemae.agents.guard import check_time_limit
from tatemae.agents.play import Played, play
from tatemae.agents.seats import Instances
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array
from tatemae.envs.errors import whole_number
from tatemae.eval.runner.entrants import Entrant, instances_of
from tatemae.eval.runner.schedule import Kind, Schedule, Tables

OBJECT = "(an object)"  # stands for the source of a bot that was not given by name

Luck = Callable[["Contest", Tables, Array], Array]  # from the games' final states, as `Outcome.luck`


class FirstForfeit(NamedTuple):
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
    first_forfeits: dict[str, FirstForfeit]  # by the bot's name
    records: str = ""  # JSON lines
    counts: Counts = NO_COUNTS
    luck: Array | None = None  # [games], that of a match's bot, if the variance is to be reduced
    moves: str = ""  # a hash of them all, if it is known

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
    """Games between entrants. Make it with `of`, unless the deals must be duplicate whoever plays.

    On duplicate deals, a bot that may keep something has an instance for each rotation.
    """

    game: Game
    entrants: list[Entrant]
    schedule: Schedule
    seed: int
    time_limit: float | None = None
    records: bool = False
    luck: Luck | None = None

    @classmethod
    def of(
        cls,
        kind: Kind,
        game: Game,
        entrants: list[Entrant],
        *,
        games: int,
        seed: int,
        series: int | None = None,
        fresh: bool = False,
        time_limit: float | None = None,
        records: bool = False,
        luck: Luck | None = None,
    ) -> "Contest":
        """A contest on fresh deals if that is asked for, or if any bot may keep something."""
        fresh = fresh or any(abilities(entrant.bot).remembers for entrant in entrants)
        schedule = Schedule.of(kind, len(entrants), game.players, games, fresh=fresh, series=series)
        return cls(game, entrants, schedule, seed, time_limit, bool(records), luck)

    def __post_init__(self) -> None:
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0))
        check_time_limit(self.time_limit)

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def sources(self) -> dict[str, str]:
        return {entrant.name: entrant.source or OBJECT for entrant in self.entrants}

    @property
    def costly(self) -> bool:
        """Whether any answer in its games is paid for."""
        return any(abilities(entrant.bot).costly for entrant in self.entrants)

    @cached_property
    def _instances(self) -> Instances:
        return instances_of(self.entrants)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_instances"}

    def play(self, chunk: int, progress: Callable[[int], None] | None = None) -> Outcome:
        """`progress` is told how many of the chunk's games are done, between those of a series."""
        outcome = self.play_tables(self.schedule.chunk(chunk), progress)
        if chunk == self.schedule.chunks[-1]:  # a benchmark has many contests, and the copies may be large
            del vars(self)["_instances"]
        return outcome

    def play_tables(self, tables: Tables, progress: Callable[[int], None] | None = None) -> Outcome:
        """Play any whole rounds of the schedule."""
        schedule, names = self.schedule, np.array(self.names, object)
        batch = play(
            self.game,
            self._instances,
            schedule.dealt(tables),
            self.seed,
            seating=tables.seating,
            rotations=tables.rotations,
            time_limit=self.time_limit,
            series=schedule.series,
            hide_seed=schedule.fresh,
            progress=progress,
        )
        forfeiter = batch._states["forfeiter"].astype(np.int64)
        causes, firsts = np.full(batch.size, "", "U7"), {}
        for slot, fault in sorted(batch.faults.items()):
            causes[slot] = fault.cause
            seat, seated = int(forfeiter[slot]), names[tables.seating[slot]]
            if seated[seat] not in firsts:
                record = batch.record(slot, seated)
                del record["result"], record["events"][-1]  # it stops where the bot is to move
                firsts[seated[seat]] = FirstForfeit(seat, fault.traceback, record)
        return Outcome(
            tables,
            batch.final_scores,
            batch.win_shares,
            forfeiter,
            causes,
            firsts,
            "".join(self._record_lines(tables, batch)) if self.records else "",
            batch.counts,
            self.luck(self, tables, batch._states) if self.luck else None,
            batch.digest(),
        )

    def _record_lines(self, tables: Tables, batch: Played) -> Iterator[str]:
        names, length = np.array(self.names, object), self.schedule.series
        for slot, number in enumerate(self.schedule.numbers(tables).tolist()):
            series = {"series": number // length} if length else {}
            yield json.dumps(batch.record(slot, names[tables.seating[slot]]) | series) + "\n"


def begin_run(contests: Sequence[Contest], chunks: Sequence[tuple[int, int]] | None = None) -> None:
    """Tell the bots what they are about to play: all of the contests, or those (contest, chunk) pairs."""
    tables: dict[Entrant, list[tuple[Game, int]]] = defaultdict(list)
    for index, contest in enumerate(contests):
        own = contest.schedule.chunks if chunks is None else [chunk for at, chunk in chunks if at == index]
        for entrant, seats in zip(contest.entrants, contest.schedule.seats_held(own), strict=True):
            tables[entrant].append((contest.game, seats))
    for entrant, ahead in tables.items():
        costs.begin_run(entrant.bot, Workload(ahead))

"""Games to analyse, from bots that play them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.costs import Counts, Workload, begin_run, count_warnings, summed, take_counts
from tatemae.agents.play import play
from tatemae.agents.seats import Instances, copy_of
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import NONE, Array, copy_records
from tatemae.envs.errors import printable
from tatemae.envs.records.repeats import deal_keys_of
from tatemae.eval.analysis.lab import Decisions, GameBatch, Games, lab_for
from tatemae.eval.beliefs import ask_beliefs
from tatemae.eval.runner.entrants import Entrant, instances_of
from tatemae.eval.runner.schedule import Schedule

BELIEFS_A_CALL = 2048


@dataclass(frozen=True)
class MixedTables:
    """Bots at mixed tables. Every game gets a deal of its own, as an observer learns most from new ones."""

    game: Game
    entrants: list[Entrant]
    schedule: Schedule
    seed: int
    time_limit: float | None
    unit = "deal"

    @cached_property
    def _instances(self) -> Instances:
        return instances_of(self.entrants)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_instances"}

    def __len__(self) -> int:
        return self.schedule.games

    def tasks(self) -> range:
        return self.schedule.chunks

    @property
    def seats(self) -> dict[str, int]:
        """How many each name holds, in all the games."""
        return dict(
            zip((each.name for each in self.entrants), self.schedule.seats_held(self.tasks()), strict=True)
        )

    def announce(self) -> None:
        """Tell the bots what they are about to play."""
        for each in self.entrants:
            begin_run(each.bot, Workload([(self.game, self.seats[each.name])]))

    def fetch(self, chunk: int) -> GameBatch:
        believers = believers_among(self.entrants)
        played = self._play(self._instances, *self.schedule.chunk(chunk))
        tables = [with_beliefs(each, believers, self.time_limit) for each in played.tables]
        asked = take_counts((name, each.bot) for name, each in believers.items())
        return GameBatch(tables, played.left_out, summed([played.counts, asked]))

    def warnings(self, counts: Counts) -> tuple[str, ...]:
        return count_warnings(((each.name, each.bot) for each in self.entrants), counts)

    def with_stand_in(self, stand_in: Entrant, games: int) -> GameBatch:
        """The first games again, with another bot in one seat of each: on new deals, if `deals_afresh`."""
        seating, rounds, rotations = (part[:games] for part in self.schedule.chunk(0))
        slots = np.arange(len(seating))
        seating[slots, (derive(self.seed, slots) % self.game.players).astype(np.int64)] = len(self.entrants)
        rounds = rounds + self.schedule.deals * self.deals_afresh
        return self._play(instances_of([*self.entrants, stand_in]), seating, rounds, rotations)

    @property
    def deals_afresh(self) -> bool:
        """Whether a bot might remember a deal, so that none can be played again."""
        return any(abilities(each.bot).remembers for each in self.entrants)

    def _play(self, bots: Instances, seating: Array, rounds: Array, rotations: Array) -> GameBatch:
        numbers = rounds * self.schedule.games_per_deal + rotations
        played = play(
            self.game,
            bots,
            numbers,
            self.seed,
            seating=seating,
            rotations=rotations,
            time_limit=self.time_limit,
            hide_seed=self.deals_afresh,
        )
        names, forfeiter = np.array(bots.names, object), played._states["forfeiter"]
        left_out: Counter[str] = Counter()
        causes: dict[str, str] = {}
        for game, fault in sorted(played.faults.items()):
            name = names[seating[game, forfeiter[game]]]
            cause = causes.setdefault(name, printable(fault.traceback.strip().rpartition("\n")[2], 200))
            left_out[f"{name} forfeited ({cause})"] += 1
        if not len(kept := np.flatnonzero(forfeiter == NONE)):
            return GameBatch([], left_out, played.counts)
        games = Games(copy_records(played._states, kept), numbers[kept], numbers[kept], names[seating[kept]])
        found = Decisions.of(self.game, games)
        deals = deal_keys_of(self.game, copy_records(found.states, found.order == 0), games.numbers)
        return GameBatch([replace(found, deals=deals)], left_out, played.counts)


def believers_among(entrants: Iterable[Entrant]) -> dict[str, Entrant]:
    """Copies of those with `beliefs`, to be made before they play and see what the secrets were."""
    return {each.name: each.copy() for each in entrants if abilities(each.bot).beliefs}


def with_beliefs(
    decisions: Decisions, believers: Mapping[str, Entrant], time_limit: float | None
) -> Decisions:
    """Add what these bots say that they believe at each of their decisions."""
    lab, secrets = lab_for(decisions.game), len(decisions.game.secrets.names)
    if not (secrets and believers):
        return decisions
    beliefs = np.full((len(decisions.slot), decisions.game.players, secrets), np.nan, np.float32)
    for name, entrant in believers.items():
        own = decisions.mover == name
        if abilities(entrant.bot).costly and lab.scored_beliefs:
            own &= lab.scored_beliefs(decisions.states)
        for asked, rows in _questions(entrant.bot, decisions, np.flatnonzero(own)):
            beliefs[rows] = ask_beliefs(asked, decisions.views.select(rows), secrets, name, time_limit)
    return replace(decisions, beliefs=beliefs)


def _questions(bot: Bot, decisions: Decisions, rows: Array) -> Iterator[tuple[Bot, Array]]:
    """Whom to ask about which rows. A bot that may remember has a copy for each seat, and goes in order."""
    if not abilities(bot).remembers:
        yield from ((bot, rows[at : at + BELIEFS_A_CALL]) for at in range(0, len(rows), BELIEFS_A_CALL))
        return
    seats, order = decisions.seat[rows], decisions.order[rows]
    for seat in np.unique(seats):
        asked = copy_of(bot)
        for step in np.unique(order[seats == seat]):
            yield asked, rows[(seats == seat) & (order == step)]

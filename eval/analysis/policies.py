"""The slow measures, which need a bot's policy: taken on a player's first games, a few at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tatemae.agents.bot import Abilities, Bot, abilities, draw_actions
from tatemae.agents.guard import consult
from tatemae.agents.opponents.leaks import exact_chances
from tatemae.agents.opponents.likelihood import checked_policy
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, join_records
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import InputError, whole_number
from tatemae.eval.analysis.dataset import LATE_COLUMNS
from tatemae.eval.analysis.lab import MOTIVES, Decisions, Games, at_table_of, lab_for
from tatemae.eval.analysis.measures import MIN_DEALS, Sample
from tatemae.eval.analysis.played import with_beliefs
from tatemae.eval.analysis.tally import sums_by_deal
from tatemae.eval.moves import MAX_SAMPLES, merit_and_signal
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.schedule import MAX_GAMES

BUDGET_GAMES = 600  # a lab's `exact_seats` is for an analysis of this size, and grows with a larger one
MOST_BUDGETS = 10
GAMES_A_TASK = 8
SAMPLES = 100


@dataclass(frozen=True)
class Effort:
    """How many games of each bot get the exact measures, and how many get one move played out."""

    exact_games: int | None
    motives: int
    samples: int

    def __post_init__(self) -> None:
        if self.exact_games is not None:
            whole_number("exact_games", self.exact_games, 0, MAX_GAMES)
        whole_number("motives", self.motives, 0, MAX_GAMES)
        whole_number("samples", self.samples, 2, MAX_SAMPLES)

    def unusual(self) -> dict[str, int | None]:
        """The settings that a command must repeat, and None for the others."""
        samples = self.samples if self.motives else None
        return {"exact_games": self.exact_games, "motives": self.motives or None, "samples": samples}


class Task(NamedTuple):
    games: Games
    exact: Array  # [games, seats] whose moves are read exactly
    valued: Array  # [games, seats] who has one move played out

    def players(self) -> set[str]:
        """Those whose policies it asks."""
        return set(self.games.names[self.exact | self.valued])


class Findings(NamedTuple):
    sums: dict[str, tuple[Array, Array]]  # by player: their deals, and `[deals, cells, 2]`
    placebo: dict[str, tuple[Array, Array]]  # the same for random moves in their positions
    columns: dict[str, tuple[Array, Array, Array]]  # by measure: games, decisions in them, and values


@dataclass(frozen=True)
class Policies:
    """What a worker needs. `players` have a policy, and `believers` are asked for any beliefs."""

    game: Game
    players: Mapping[str, Entrant]
    believers: Mapping[str, Entrant]
    effort: Effort
    seed: int
    time_limit: float | None

    def measure(self, task: Task) -> Findings:
        decisions = Decisions.of(at_table_of(self.game, task.games.names.shape[1]), task.games)
        mover, placebo = (decisions.slot, decisions.seat), {}
        samples: dict[str, Sample] = {}
        if task.exact.any():
            decisions = with_beliefs(decisions, self.believers, self.time_limit)
            samples |= lab_for(self.game).exact(
                decisions, partial(self._chances_of_all, decisions, task.exact[mover])
            )
        if task.valued.any():
            own, placebo = self._motives(decisions, task.valued[mover])
            samples |= own
        columns = {
            name: (decisions.numbers[decisions.slot[at]], decisions.order[at], values)
            for name, (at, _, values, _) in samples.items()
            if name in LATE_COLUMNS
        }
        return Findings(
            sums_by_deal(decisions, samples), sums_by_deal(decisions, placebo) if placebo else {}, columns
        )

    def try_out(self, name: str, games: Games) -> None:
        """Read the player's last move, which costs the least."""
        decisions = Decisions.of(at_table_of(self.game, games.names.shape[1]), games)
        self._chances(name, decisions, np.flatnonzero(decisions.mover == name)[-1:], None)

    def _chances(self, name: str, decisions: Decisions, rows: Array, prior: Array | None) -> Array:
        try:
            return exact_chances(self._bot(name), decisions, rows, prior)
        except InputError as error:
            raise _named(error, name, "--exact-games") from None

    def _chances_of_all(self, decisions: Decisions, read: Array, rows: Array, prior: Array) -> Array:
        """By each mover's own policy, and NaN for the movers who are not read."""
        chances, names = np.full(prior.shape, np.nan), decisions.mover[rows]
        for name in np.unique(names[read[rows]]):
            own = np.flatnonzero(read[rows] & (names == name))
            chances[own] = self._chances(name, decisions, rows[own], prior[own])
        return chances

    def _bot(self, name: str) -> Bot:
        return _Consulted(self.players[name].bot, name, self.time_limit)

    def _motives(self, decisions: Decisions, valued: Array) -> list[dict[str, Sample]]:
        """For one real choice of each player in each game: the move played, and one drawn at random."""
        valued = valued & (decisions.views.action_mask.sum(1) > 1)
        keys = derive(self.seed, decisions.numbers[decisions.slot], decisions.order)
        drawn = {}
        for row in np.flatnonzero(valued)[np.argsort(keys[valued])].tolist():
            drawn[decisions.slot[row], decisions.mover[row]] = row
        found: tuple[list[tuple[float, ...]], ...] = [], []
        for row in drawn.values():
            view, name, seed = decisions.views[row], decisions.mover[row], int(keys[row] % 2**31)
            played = self._motive(view, int(decisions.actions[row]), name, seed)
            found[0].append((row, *played))
            if name == next(iter(self.players)):
                random = view.legal_actions[seed % len(view.legal_actions)]
                same = random == decisions.actions[row]
                found[1].append((row, *(played if same else self._motive(view, random, name, seed))))
        return [_as_samples(np.array(each)) if each else {} for each in found]

    def _motive(self, view: View, action: int, name: str, seed: int) -> tuple[float, ...]:
        try:
            motive = merit_and_signal(view, action, self._bot(name), samples=self.effort.samples, seed=seed)
        except InputError as error:
            raise _named(error, name, "--motives") from None
        return motive.merit, motive.signal, motive.is_bluff


def _as_samples(table: Array) -> dict[str, Sample]:
    rows = table[:, 0].astype(np.int64)
    return {name: Sample(rows, 0 * rows, values) for name, values in zip(MOTIVES, table.T[1:], strict=True)}


def _named(error: InputError, name: str, option: str) -> InputError:
    cause = str(error).removeprefix(f"{name}: ")
    return InputError(f"{name}: {cause}. To analyse without its policy, give {option} 0")


class _Consulted(Bot):
    """A bot that plays by its policy, with every question to it under the time limit."""

    def __init__(self, bot: Bot, name: str, time_limit: float | None) -> None:
        can = abilities(bot)
        self._abilities = Abilities(policy=True, values=can.values, by_type=can.by_type)
        for method in ("policy", "values"):
            setattr(self, method, partial(consult, bot, method, name=name, time_limit=time_limit))

    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = np.empty(len(views), np.int64)
        draw_actions(checked_policy(self, views), keys, actions)
        return actions


class Shortlist:
    """The first games of each player who has a policy. It keeps as many as could be wanted."""

    def __init__(self, policies: Policies) -> None:
        self._policies, self._effort, self._lab = policies, policies.effort, lab_for(policies.game)
        exact = self._effort.exact_games
        most = MOST_BUDGETS * max(self._lab.exact_seats.values()) if exact is None else exact
        self._most = max(most, self._effort.motives)
        self._counts: Counter[str] = Counter()
        self._games: list[Games] = []

    def offer(self, games: Games) -> None:
        """One move of each player is read at once, so that a bad policy stops an analysis early."""
        wanted = np.zeros(len(games.numbers), np.bool_)
        for name in self._policies.players:
            slots = np.flatnonzero((games.names == name).any(1))[: self._most - self._counts[name]]
            if len(slots) and not self._counts[name] and self._effort.exact_games != 0:
                self._policies.try_out(name, games.select(slots[:1]))
            self._counts[name] += len(slots)
            wanted[slots] = True
        self._games += [games.select(np.array([slot])) for slot in np.flatnonzero(wanted)]

    def tasks(self, analysed: int) -> list[Task]:
        """The work that an analysis of that many games can afford, or that was asked for."""
        effort, players = self._effort, self._policies.players
        budget = np.clip(analysed / BUDGET_GAMES, 1, MOST_BUDGETS) / max(len(self._counts), 1)
        seen: Counter[str] = Counter()
        spent: dict[str, float] = defaultdict(float)
        by_size: dict[int, list[Task]] = defaultdict(list)
        for game in sorted(self._games, key=lambda game: game.numbers[0]):
            size, (exact, valued) = game.names.size, np.zeros((2, *game.names.shape), np.bool_)
            for name in players.keys() & set(game.names[0]):
                seats = game.names == name
                affordable = spent[name] < budget - 1e-9 or seen[name] < MIN_DEALS
                exact |= seats & (
                    affordable if effort.exact_games is None else seen[name] < effort.exact_games
                )
                valued |= seats & (seen[name] < effort.motives)
                spent[name] += seats.sum() / self._lab.exact_seats[size]
                seen[name] += 1
            if exact.any() or valued.any():
                by_size[size].append(Task(game, exact, valued))
        return [task for singles in by_size.values() for task in _batched(singles)]


def _batched(singles: list[Task]) -> Iterator[Task]:
    """Tasks of one game each, joined. A game with a move to play out is slow enough alone."""
    yield from (task for task in singles if task.valued.any())
    quick = [task for task in singles if not task.valued.any()]
    for start in range(0, len(quick), GAMES_A_TASK):
        games, exact, valued = zip(*quick[start : start + GAMES_A_TASK], strict=True)
        finals, *others, _beliefs = zip(*games, strict=True)
        joined = Games(join_records(list(finals)), *map(np.concatenate, others))
        yield Task(joined, np.concatenate(exact), np.concatenate(valued))

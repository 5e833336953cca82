"""A tournament's figures, gathered chunk by chunk."""

from collections.abc import Iterable
from itertools import pairwise, permutations

import numpy as np
from scipy.sparse import csgraph

from tatemae.envs.engine.state import Array
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.runner.incidents import Incidents
from tatemae.eval.stats import ALPHA, Interval, Share, Tally, as_interval, with_missing
from tatemae.eval.tournaments.ratings import Wins
from tatemae.eval.tournaments.result import RESULT_FORMAT, Gap, HeadToHead, Rating, TournamentResult


def score_tournament(contest: Contest, outcomes: Iterable[Outcome]) -> TournamentResult:
    standings, incidents = _Standings(contest), Incidents()
    for outcome in incidents.logging(contest, outcomes):
        standings.add(outcome)
    return standings.result(incidents)


class _Standings:
    def __init__(self, contest: Contest) -> None:
        names, schedule = contest.names, contest.schedule
        self._game, self._names, self._schedule, self._seed = contest.game, names, schedule, contest.seed
        self._wins = Wins(schedule.bots, schedule.seats, schedule.games // schedule.unit_games)
        self._tallies: dict[str, Tally] = {}
        # The games that do not count because a rival forfeited, by bot and seat, and by lone bot and field.
        self._missing_seats = np.zeros((schedule.bots, schedule.seats))
        self._missing_fields = np.zeros((schedule.bots, schedule.bots))
        self._scores = Tally.of(np.zeros(0), np.zeros(0))  # every seat's in every game, for their spread

    def add(self, outcome: Outcome) -> None:
        seating = outcome.tables.seating
        units = self._schedule.numbers(outcome.tables) // self._schedule.unit_games
        bots, seats = self._schedule.bots, self._schedule.seats
        finished, counted, seat = outcome.finished, outcome.counted, np.arange(seats)
        self._wins.add(seating, units, outcome.shares, outcome.forfeited)
        self._scores += Tally.of(outcome.scores[finished].ravel(), np.ones(1))

        def tally(name: str, values: Array, where: Array, cell: Array, *shape: int) -> None:
            where, size = np.broadcast_to(where, seating.shape), int(np.prod(shape))
            index = ((units - units[0])[:, None] * size + cell)[where]
            sums = (
                np.bincount(index, weights, (units[-1] - units[0] + 1) * size).reshape(-1, *shape)
                for weights in (values[where], None)
            )
            new = Tally.of(*sums)
            self._tallies[name] = self._tallies[name] + new if name in self._tallies else new

        field = np.roll(seating, 1, axis=1)
        alone = (seating != field) & ((seating[:, None, :] == field[:, :, None]).sum(2) == seats - 1)
        # A line-up's kind: which field its lone bot faces, or else how many different bots it has.
        variety = np.count_nonzero(np.diff(np.sort(seating)), axis=1)
        kind = np.where(alone.any(1), ((field - seating) % bots * alone).max(1), bots + variety - 1)
        kinds, bot = bots + seats, kind[:, None] * bots + seating
        tally("bots", outcome.shares, counted, bot, kinds, bots)
        tally("scores", outcome.scores, finished[:, None], bot, kinds, bots)
        tally("bots in seats", outcome.shares, counted, bot * seats + seat, kinds, bots, seats)
        tally("seats", outcome.shares, finished[:, None], seat, seats)
        np.add.at(self._missing_seats, (seating, seat), ~counted)
        np.add.at(self._missing_fields, (seating, field), alone & ~counted)
        tally("fields", outcome.shares, counted & alone, seating * bots + field, bots, bots)

    def result(self, incidents: Incidents) -> TournamentResult:
        names, seats = self._names, range(self._schedule.seats)
        tallies = self._tallies | {
            name: self._tallies[name].pooled() for name in ("bots", "scores", "bots in seats")
        }
        ratings = self._wins.rate(self._seed)
        order = np.argsort(-ratings.points, kind="stable").tolist()
        rated = [bot for bot in order if not np.isnan(ratings.points[bot])]
        intervals = ratings.intervals()
        cycles = tuple(tuple(names[bot] for bot in cycle) for cycle in find_cycles(tallies["fields"]))
        spread = self._scores.error * np.sqrt(self._scores.count)
        return TournamentResult(
            format=RESULT_FORMAT,
            game=self._game.id,
            players=self._game.players,
            seed=self._seed,
            games=self._schedule.games,
            deals=self._schedule.games if self._schedule.fresh else self._schedule.deals,
            ratings=tuple(
                Rating(
                    names[bot],
                    float(ratings.points[bot]),
                    as_interval(intervals[bot]),
                    *_share(tallies["bots"][bot], self._missing_seats[bot].sum()),
                    float(tallies["scores"][bot].mean),
                    as_interval(tallies["scores"][bot].mean_interval(span=spread)),
                    tuple(
                        Share(*_share(tallies["bots in seats"][bot, seat], self._missing_seats[bot, seat]))
                        for seat in seats
                    ),
                )
                for bot in order
            ),
            gaps=tuple(
                Gap(
                    names[ahead],
                    names[behind],
                    float(ratings.points[ahead] - ratings.points[behind]),
                    as_interval(ratings.gap_interval(ahead, behind)),
                )
                for ahead, behind in pairwise(rated)
            ),
            head_to_head=tuple(
                HeadToHead(
                    names[bot],
                    names[field],
                    *_share(tallies["fields"][bot, field], self._missing_fields[bot, field]),
                )
                for bot, field in permutations(order, 2)
            ),
            seats=tuple(Share(*_share(tallies["seats"][seat])) for seat in seats),
            cycles=cycles,
            forfeits=incidents.forfeits,
            warnings=(*incidents.warnings, *map(_cycle_warning, cycles)),
            notice=self._game.notice,
            fresh_deals=self._schedule.fresh,
            series=self._schedule.series,
            counts=incidents.counts,
        )


def _share(tally: Tally, missing: float = 0) -> tuple[int, float, Interval]:
    games, interval = int(tally.count), as_interval(tally.share_interval())
    return games, float(tally.mean), with_missing(interval, games / max(games + missing, 1))


def find_cycles(fields: Tally) -> list[list[int]]:
    """The shortest circle in each knot of bots that beat each other, from a tally of `[bot, field]`.

    One bot beats another if it does clearly better in the other's field than the other does in its own.
    The test is stricter with more bots, so that chance alone seldom closes a circle.
    """
    ends = fields.share_interval(ALPHA / (len(fields.mean) - 1))
    beats = ends[..., 0] > ends[..., 1].T
    steps, before = csgraph.shortest_path(beats, unweighted=True, return_predecessors=True)
    _, knots = csgraph.connected_components(beats, connection="strong")
    cycles = []
    for knot in np.flatnonzero(np.bincount(knots) > 1):
        lengths = np.where(beats.T & (knots == knot)[:, None], steps, np.inf)
        first, last = divmod(int(lengths.argmin()), len(beats))
        cycle = [last]
        while cycle[0] != first:
            cycle.insert(0, int(before[first, cycle[0]]))
        cycles.append(cycle)
    return cycles


def _cycle_warning(cycle: tuple[str, ...]) -> str:
    wins = ", ".join(f"{bot} beats {other}" for bot, other in pairwise([*cycle, cycle[0]]))
    return f"The results go in a circle: {wins}. No one rating can show that, so read the head-to-head table."

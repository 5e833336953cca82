"""A tournament's figures, gathered chunk by chunk."""

import dataclasses
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise, permutations

import numpy as np
from scipy.sparse import csgraph

from tatemae.envs.engine.state import Array
from tatemae.eval.runner.contest import Contest, ForfeitLog, Forfeits, Outcome
from tatemae.eval.runner.counts import CountLog, Totals
from tatemae.eval.stats import ALPHA, Interval, Share, Tally, as_interval
from tatemae.eval.tournaments.ratings import Wins

RESULT_FORMAT = 1


@dataclass(frozen=True)
class Rating:
    """One bot's figures. `games` counts each seat that it held, so a game can count more than once."""

    bot: str  # its name
    rating: float  # 400 points are ten times the strength, and the mean is 0
    interval: Interval  # its 95% interval
    games: int  # the seats that it held
    win_share: float  # over those seats
    win_share_interval: Interval  # its 95% interval
    mean_score: float  # over the games that were played to their end
    score_interval: Interval  # its 95% interval
    seats: tuple[Share, ...]  # its win share in each seat


@dataclass(frozen=True)
class Gap:
    """How far a bot's rating is above the next bot's."""

    bot: str  # the one ahead
    next: str  # the one behind
    points: float  # the difference in rating
    interval: Interval  # its 95% interval


@dataclass(frozen=True)
class HeadToHead:
    """One bot, with the field's bot in every other seat."""

    bot: str  # the lone bot
    field: str  # the bot in the other seats
    games: int  # how many count
    win_share: float  # the lone bot's
    interval: Interval  # its 95% interval


@dataclass(frozen=True)
class TournamentResult:
    """`ratings` has the best bot first. In each of `cycles`, a bot beats the next, and the last the first."""

    format: int  # the version of these fields
    game: str  # the game's name
    players: int  # the size of the table
    seed: int  # that of the deals and the bots
    games: int  # how many were played
    deals: int  # how many different ones were played
    ratings: tuple[Rating, ...]  # one for each bot
    gaps: tuple[Gap, ...]  # between neighbours in the ratings
    head_to_head: tuple[HeadToHead, ...]  # for each ordered pair of bots
    seats: tuple[Share, ...]  # each seat's win share, whoever held it
    cycles: tuple[tuple[str, ...], ...]  # circles of bots that beat each other
    forfeits: tuple[Forfeits, ...]  # an entry for each bot that forfeited
    warnings: tuple[str, ...]  # sentences to read before trusting the figures
    notice: str  # what must be said wherever the game is presented
    _: KW_ONLY
    fresh_deals: bool = False  # whether every game had a deal of its own
    series: int | None = None  # the games in each series, if there were series
    counts: Totals = dataclasses.field(default_factory=dict, hash=False)  # by bot, such as its calls


class Standings:
    def __init__(self, contest: Contest) -> None:
        names, schedule = contest.names, contest.schedule
        self._game, self._names, self._schedule, self._seed = contest.game, names, schedule, contest.seed
        self._counts = CountLog(contest.entrants)
        self._wins = Wins(schedule.bots, schedule.seats, schedule.games // schedule.unit_games)
        self._forfeits = ForfeitLog(names)
        self._tallies: dict[str, Tally] = {}
        self.chunks = self.games = 0

    def add(self, outcome: Outcome) -> None:
        seating, units = (
            outcome.tables.seating,
            self._schedule.numbers(outcome.tables) // self._schedule.unit_games,
        )
        bots, seats = self._schedule.bots, self._schedule.seats
        finished, counted, seat = outcome.finished, outcome.counted, np.arange(seats)
        self._wins.add(seating[finished], units[finished], outcome.shares[finished])
        self._forfeits.add(outcome)
        self._counts.add(outcome.counts)
        self.chunks, self.games = self.chunks + 1, self.games + len(units)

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
        tally("fields", outcome.shares, counted & alone, seating * bots + field, bots, bots)

    def result(self) -> TournamentResult:
        names, seats = self._names, range(self._schedule.seats)
        tallies = self._tallies | {
            name: self._tallies[name].pooled() for name in ("bots", "scores", "bots in seats")
        }
        ratings = self._wins.rate(self._seed)
        order = np.argsort(-ratings.points, kind="stable").tolist()
        rated = [bot for bot in order if not np.isnan(ratings.points[bot])]
        intervals = ratings.intervals()
        cycles = tuple(tuple(names[bot] for bot in cycle) for cycle in find_cycles(tallies["fields"]))
        forfeits, (counts, warnings) = self._forfeits.result(), self._counts.result()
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
                    *_share(tallies["bots"][bot]),
                    float(tallies["scores"][bot].mean),
                    as_interval(tallies["scores"][bot].mean_interval()),
                    tuple(Share(*_share(tallies["bots in seats"][bot, seat])) for seat in seats),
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
                HeadToHead(names[bot], names[field], *_share(tallies["fields"][bot, field]))
                for bot, field in permutations(order, 2)
            ),
            seats=tuple(Share(*_share(tallies["seats"][seat])) for seat in seats),
            cycles=cycles,
            forfeits=forfeits,
            warnings=(*map(_cycle_warning, cycles), *map(_forfeit_warning, forfeits), *warnings),
            notice=self._game.notice,
            fresh_deals=self._schedule.fresh,
            series=self._schedule.series,
            counts=counts,
        )


def _share(tally: Tally) -> tuple[int, float, Interval]:
    return int(tally.count), float(tally.mean), as_interval(tally.share_interval())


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


def _forfeit_warning(forfeits: Forfeits) -> str:
    return (
        f"{forfeits.bot} forfeited {forfeits.games:,} of its games. They count as losses in its win shares, "
        "but the ratings leave them out, which may flatter it."
    )

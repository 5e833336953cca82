"""Win shares from records, with and without the luck."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tatemae.agents.registry import BotSource
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array, copy_records, join_records
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.notes import collecting, noted
from tatemae.envs.records.finding import Records
from tatemae.envs.records.record_set import RecordedGame, batched, by_name, left_out_notes, open_records
from tatemae.envs.words import counted, tidy
from tatemae.eval.aivat.baseline import Baseline
from tatemae.eval.aivat.luck import LUCK_STREAM, luck
from tatemae.eval.aivat.reduction import Reduced, is_known, reduced
from tatemae.eval.reports.blocks import Block, Ranged, Table, closing_blocks, ranged
from tatemae.eval.reports.result import Result
from tatemae.eval.reports.rows import Row, row
from tatemae.eval.reports.text import number
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Progress
from tatemae.eval.runner.workers import ordered_map, same_workers
from tatemae.eval.stats import Interval, Share, Tally, as_interval

RESULT_FORMAT = 1
_SUSPICIOUS = 1e-4  # the chance, if the policies are right, of luck that looks like a wrong policy
_FEWEST_DEALS = 20  # to judge the luck by

# One player's seat in one game. An unfinished game has the win share NaN.
_SEAT = np.dtype([("deal", "u8"), ("won", "f8"), ("luck", "f8")])
_Player = tuple[str, int]  # a name, and the size of the table


@dataclass(frozen=True)
class PlayerScore:
    """One name's figures at one size of table."""

    name: str  # as the records spell it
    players: int  # the size of the table
    games: int  # the seats that it held in the games that count
    win_share: float  # the plain estimate, from those games
    interval: Interval  # its 95% interval, which allows for any end to the unfinished games
    reduced: Reduced  # the estimate with the luck taken out
    unfinished: int  # the seats that it held in games that stop early
    bounds: Interval  # its win share over all its games, had it lost every unfinished one, or won every one


@dataclass(frozen=True, repr=False)
class ScoreResult(Result):
    """What `score` found."""

    format: int  # the version of these fields
    game: str  # the game's name
    scores: tuple[PlayerScore, ...]  # those with the most games first
    left_out: dict[str, int]  # how many records were passed over, by the reason
    warnings: tuple[str, ...]  # sentences, such as that a policy seems to be the wrong one
    notes: tuple[str, ...]  # on records that were saved twice, and files that were passed over
    notice: str  # what must be said wherever the game is presented

    def rows(self) -> list[Row]:
        """Each name's figures, at each size of table."""
        return [
            row(measure, value, interval, name=each.name, players=each.players, games=each.games)
            for each in self.scores
            for measure, value, interval in (
                ("win_share", each.win_share, each.interval),
                ("reduced_win_share", each.reduced.win_share, each.reduced.interval),
                ("variance_ratio", each.reduced.variance_ratio, None),
                ("unfinished", each.unfinished, None),
            )
        ]

    def blocks(self) -> list[Block]:
        """The table and the sentences that the command prints."""
        rows: list[list[str | Ranged]] = [
            [
                each.name,
                str(each.players),
                number(each.games),
                ranged(each.win_share, each.interval),
                ranged(each.reduced.win_share, each.reduced.interval),
                number(each.reduced.variance_ratio, ".0%"),
            ]
            for each in self.scores
        ]
        headings = "name", "players", "games", "win share", "less luck", "variance left"
        advice = "Only the deals' luck is out. Say which names were bots, with --policy NAME=BOT."
        return [
            Table(headings, rows, f"{self.game}. Brackets hold 95% intervals."),
            *left_out_notes(Counter(self.left_out)),
            *self.notes,
            *([] if any(each.reduced.known for each in self.scores) else [advice]),
            *closing_blocks({}, self.warnings, self.notice),
        ]


@collecting()
def score(
    records: Records,
    *,
    policies: Mapping[str, BotSource] | None = None,
    names: Sequence[str] | None = None,
    game: str | None = None,
    players: int | None = None,
    seed: int = 0,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
) -> ScoreResult:
    """Each player's win share in some finished games, plain and with the luck taken out.

    Args:
        records: A file, a folder of files, or an iterable of records.
        policies: For the names that were bots, which bot each was. Every one given removes more luck.
        names: The players to score. By default, those with no policy, or all if each has one.
        game: Take only this game's records.
        players: Take only the records with this many players.
        seed: Fixes the replays that luck is measured with.
        workers: How many processes replay. The results do not depend on it.
        ray: The address of a Ray cluster to replay on instead.
        progress: Called with the records done and the total.
    """
    policies = by_name(policies)
    asked = [names] if isinstance(names, str) else list(names or ())
    spread = partial(ordered_map, workers=workers, ray=ray)
    with same_workers(workers, ray):
        found = open_records(
            records,
            progress=progress,
            game=game,
            players=players,
            spellings=policies,
            map_batches=partial(spread, operator.call),
        )
        rules = found.one_game()
        known = {name: _known(bot, rules.id) for name, bot in policies.items()}
        present = {tidy(name): name for name in found.names}
        for name in (*known, *asked):
            if tidy(name) not in present:
                others = printable(", ".join(found.names), 300)
                raise InputError(f'no record has the name "{printable(name)}" (use {others})')
        wanted = {present[tidy(name)] for name in asked} or found.names.keys() - known or set(known)

        scorer = _Scorer(known, frozenset(wanted), whole_number("seed", seed, 0))
        seats, met = defaultdict[_Player, list[Array]](list), defaultdict[_Player, set[str]](set)
        left_out, done = found.left_out.copy(), 0
        with closing(spread(_Scorer.run, scorer, batched(found))) as results:
            for scored in results:
                left_out += scored.left_out
                for player, own in scored.seats.items():
                    seats[player].append(np.array(own, _SEAT))
                    met[player] |= scored.met[player]
                if progress:
                    progress(done := done + scored.games, len(found))
    scores, warnings = [], list(noted())
    for player, parts in seats.items():
        if np.isnan((held := np.concatenate(parts))["won"]).all():
            games = counted(len(held), "unfinished game")
            warnings.append(f"{player[0]} has no score at {player[1]} players: they have only {games}.")
        else:
            scores.append(_figures(player, held, tuple(name for name in known if name in met[player])))
            warnings += _warnings(scores[-1], held)
    if not scores:
        raise InputError("those players have no finished game to score")
    scores.sort(key=lambda row: (-row.games, row.name, row.players))
    return ScoreResult(
        RESULT_FORMAT, rules.id, tuple(scores), dict(left_out), tuple(warnings), found.notes, rules.notice
    )


def _known(bot: BotSource, game: str) -> Entrant:
    if not is_known((entrant := Entrant(bot, game)).bot):
        raise InputError(
            f"the policy of {entrant.name} is not known: that takes a baseline, a network, or a bot with "
            "policy(views) and keeps_nothing = True. Leave it out, and its own luck stays in."
        )
    return entrant


class _Scored(NamedTuple):
    """What one batch of records gave."""

    games: int
    seats: dict[_Player, list[tuple[int, float, float]]]  # as in `_SEAT`
    met: dict[_Player, set[str]]  # the names at their tables whose policies are known
    left_out: Counter[str]


@dataclass(frozen=True)
class _Scorer:
    known: dict[str, Entrant]
    wanted: frozenset[str]
    seed: int

    def run(self, games: Sequence[RecordedGame]) -> _Scored:
        """As in a match, a forfeit is a loss for its seat, and no game at all for the others."""
        scored = _Scored(len(games), defaultdict(list), defaultdict(set), Counter())
        by_size: dict[int, list[tuple[RecordedGame, int]]] = defaultdict(list)
        for each in games:
            own = [seat for seat, name in enumerate(each.names) if name in self.wanted]
            if each.unfinished:
                scored.left_out["unfinished"] += 1
            elif own and each.forfeiter not in (None, *own):
                scored.left_out["a rival forfeited"] += 1
            for seat in own:
                if each.forfeiter in (None, seat):
                    by_size[len(each.names)].append((each, seat))
        for size, held in by_size.items():
            for (each, seat), won, lucky in zip(held, *self._won_and_luck(held), strict=True):
                scored.seats[each.names[seat], size].append((each.deal, won, lucky))
                scored.met[each.names[seat], size].update(self.known.keys() & each.names)
        return scored

    def _won_and_luck(self, held: list[tuple[RecordedGame, int]]) -> tuple[Array, Array]:
        games, seats = zip(*held, strict=True)
        baseline = Baseline(games[0].game)
        index = {name: place for place, name in enumerate(self.known)}
        seating = np.array([[index.get(name, NONE) for name in each.names] for each in games])
        finals, viewers = join_records([each.final for each in games]), np.array(seats)
        keys = derive(self.seed, LUCK_STREAM, np.array([each.number for each in games]), viewers)
        bots = [each.bot for each in self.known.values()]
        over, won = finals["player"] == OVER, np.full(len(finals), np.nan)
        won[over] = baseline.value(copy_records(finals, over), viewers[over])
        # An unfinished game has its luck so far, as if the mover had forfeited, unless it waits for cards.
        waiting = finals["player"] >= 0
        finals["forfeiter"][waiting] = finals["player"][waiting]
        rows, lucks = np.flatnonzero(finals["player"] != CHANCE), np.zeros(len(finals))
        if len(rows):
            lucks[rows] = luck(
                baseline, copy_records(finals, rows), viewers[rows], seating[rows], bots, keys[rows]
            )
        return won, lucks


def _by_deal(seats: Array, *values: Array) -> list[Array]:
    """Each of `values` summed over each deal, and then how many seats that is. Deals keep their order."""
    _, first, deal = np.unique(seats["deal"], return_index=True, return_inverse=True)
    return [np.bincount(deal, each)[first.argsort()] for each in (*values, np.ones(len(seats)))]


def _estimates(seats: Array, won: Array, known: tuple[str, ...]) -> tuple[Share, Reduced]:
    won, lucks, games = _by_deal(seats, won, seats["luck"])
    plain = Tally.of(won, games)
    share = Share(len(seats), float(plain.mean), as_interval(plain.share_interval()))
    return share, reduced(won, lucks, games, known)


def _figures(player: _Player, seats: Array, known: tuple[str, ...]) -> PlayerScore:
    """The estimates are from the finished games. The intervals also cover losing all the rest, or winning."""
    finished = seats[~np.isnan(seats["won"])]
    (plain, lessened), (worst, least), (best, most) = (
        _estimates(finished, finished["won"], known),
        *(_estimates(seats, np.nan_to_num(seats["won"], nan=end), known) for end in (0, 1)),
    )
    return PlayerScore(
        *player,
        plain.games,
        plain.win_share,
        _around(plain.interval, worst.interval, best.interval),
        replace(lessened, interval=_around(lessened.interval, least.interval, most.interval)),
        len(seats) - len(finished),
        (worst.win_share, best.win_share),
    )


def _around(*intervals: Interval) -> Interval:
    return min(low for low, _ in intervals), max(high for _, high in intervals)


def _warnings(row: PlayerScore, seats: Array) -> Iterator[str]:
    if row.unfinished:
        yield (
            f"{row.name} has {counted(row.unfinished, 'unfinished game')}. Over all their games, their win "
            f"share lies between {row.bounds[0]:.1%} and {row.bounds[1]:.1%}. Both intervals allow for that."
        )
    finished = seats[~np.isnan(seats["won"])]
    lucks, games = _by_deal(finished, finished["luck"])
    low, high = (tally := Tally.of(lucks, games)).mean_interval(_SUSPICIOUS)
    if len(games) < _FEWEST_DEALS or not (low > 0 or high < 0):
        return
    picked = "the games that count were picked by how they went, which biases the plain estimate the more"
    if row.reduced.known and not row.unfinished:
        cause = f"Either a policy is wrong, which biases only the estimate without luck, or {picked}."
    else:
        cause = f"It seems that {picked}."
    points = f"{100 * float(tally.mean):+.1f}"
    yield f"{row.name}'s luck was {points} points a game, which is too much for chance. {cause}"

"""Win shares from records, with and without the luck."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tatemae.agents.opponents.lessons import Records
from tatemae.agents.registry import BotSource
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import NONE, Array, join_records
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.records.reading import replay
from tatemae.envs.words import tidy
from tatemae.eval.aivat.baseline import Judge
from tatemae.eval.aivat.luck import LUCK_STREAM, luck
from tatemae.eval.aivat.reduction import Reduced, check_reducible, is_known, reduced
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Progress
from tatemae.eval.runner.workers import ordered_map
from tatemae.eval.stats import Interval, Tally, as_interval

if TYPE_CHECKING:
    from tatemae.eval.analysis.sources import Entry

RESULT_FORMAT = 1
_SUSPICIOUS = 1e-4  # the chance, if the policies are right, of luck that looks like a wrong policy


@dataclass(frozen=True)
class PlayerScore:
    """One name's figures at one size of table."""

    name: str  # as the records spell it
    players: int  # the size of the table
    games: int  # the seats that it held in the games that count
    win_share: float  # the plain estimate
    interval: Interval  # its 95% interval
    reduced: Reduced  # the estimate with the luck taken out


@dataclass(frozen=True)
class ScoreResult:
    """What `score` found."""

    format: int  # the version of these fields
    game: str  # the game's name
    scores: tuple[PlayerScore, ...]  # those with the most games first
    left_out: dict[str, int]  # how many records were passed over, by the reason
    warnings: tuple[str, ...]  # sentences, such as that a policy seems to be the wrong one
    notice: str  # what must be said wherever the game is presented


class _Seat(NamedTuple):
    """One player's result in one game."""

    name: str
    players: int
    opening: str  # the first chance event, which the rotations of a duplicate deal share
    series: str | None
    table: frozenset[str]  # everyone's names
    won: float
    luck: float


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
    from tatemae.eval.analysis.sources import RecordStream  # the analysis is slow to load

    if not isinstance(policies := policies or {}, Mapping):
        raise InputError('policies must map names to bots, such as {"Aoi": "champion-2"}')
    if len({tidy(str(name)) for name in policies}) < len(policies):
        raise InputError("a name can have only one policy, however it is spelt")
    asked = [names] if isinstance(names, str) else list(names or ())
    stream = RecordStream(records, game, players, map(str, policies))
    check_reducible(stream.game)
    known = {str(name): Entrant(bot, stream.game.id) for name, bot in policies.items()}
    for entrant in known.values():
        if not is_known(entrant.bot):
            raise InputError(
                f"the policy of {entrant.name} is not known: that takes a baseline, a network, or a bot with "
                "policy(views) and keeps_nothing = True. Leave it out, and its own luck stays in."
            )
    tasks = list(stream.tasks())
    present = {tidy(name): name for task in tasks for entry in task for name in entry.names}
    for name in (*known, *asked):
        if tidy(name) not in present:
            found = printable(", ".join(present.values()), 300)
            raise InputError(f'no record has the name "{printable(name)}" (use {found})')
    wanted = {present[tidy(name)] for name in asked} or set(present.values()) - set(known) or set(known)

    scorer = _Scorer(known, frozenset(wanted), whole_number("seed", seed, 0))
    by_player: dict[tuple[str, int], list[_Seat]] = defaultdict(list)
    left_out, done = stream.left_out, 0
    with closing(ordered_map(_Scorer.run, scorer, tasks, workers=workers, ray=ray)) as results:
        for task, (seats, passed_over) in zip(tasks, results, strict=True):
            left_out += passed_over
            for seat in seats:
                by_player[seat.name, seat.players].append(seat)
            done += len(task)
            if progress:
                progress(done, sum(map(len, tasks)))
    if not by_player:
        raise InputError("those players have no finished game to score")
    ranked = sorted(by_player.values(), key=lambda seats: (-len(seats), seats[0].name, seats[0].players))
    scores, warnings = zip(*(_figures(seats, known) for seats in ranked), strict=True)
    return ScoreResult(
        RESULT_FORMAT,
        stream.game.id,
        scores,
        dict(left_out),
        tuple(filter(None, warnings)),
        stream.game.notice,
    )


@dataclass(frozen=True)
class _Scorer:
    known: dict[str, Entrant]
    wanted: frozenset[str]
    seed: int

    @cached_property
    def _judges(self) -> dict[int, Judge]:
        return {}

    def run(self, entries: Sequence["Entry"]) -> tuple[list[_Seat], Counter[str]]:
        """As in a match, a forfeit is a loss for its seat, and no game at all for the others."""
        left_out: Counter[str] = Counter()
        by_size: dict[int, list[tuple[Entry, Position, int]]] = defaultdict(list)
        for entry in entries:
            try:
                position = replay(entry.record)
            except InputError as error:
                raise InputError(f"{entry.where}: {error}") from None
            if position.winners is None:
                left_out["unfinished"] += 1
                continue
            forfeiter = int(position._state.forfeiter)
            counted = [seat for seat, name in enumerate(entry.names) if name in self.wanted]
            if forfeiter != NONE and counted and forfeiter not in counted:
                left_out["a rival forfeited"] += 1
            for seat in counted:
                if forfeiter in (NONE, seat):
                    by_size[len(entry.names)].append((entry, position, seat))
        return [seat for held in by_size.values() for seat in self._seats(held)], left_out

    def _seats(self, held: list[tuple["Entry", Position, int]]) -> list[_Seat]:
        entries, positions, seats = zip(*held, strict=True)
        game: Game = positions[0].game
        judge = self._judges.setdefault(game.players, Judge(game))
        index = {name: number for number, name in enumerate(self.known)}
        seating = np.array([[index.get(name, NONE) for name in entry.names] for entry in entries])
        finals, viewers = join_records([each._states for each in positions]), np.array(seats)
        keys = derive(self.seed, LUCK_STREAM, np.array([entry.number for entry in entries]), viewers)
        lucks = luck(judge, finals, viewers, seating, [each.bot for each in self.known.values()], keys)
        openings = [repr(game.events(each._state)[:1]) for each in positions]
        return [
            _Seat(entry.names[seat], game.players, opening, entry.series, frozenset(entry.names), won, lucky)
            for entry, seat, opening, won, lucky in zip(
                entries, seats, openings, judge.value(finals, viewers), lucks, strict=True
            )
        ]


def _figures(seats: list[_Seat], known: Mapping[str, Any]) -> tuple[PlayerScore, str]:
    """The text is a warning, or empty."""
    first, unit = seats[0], _units(seats)
    won, lucks = (
        np.bincount(unit, values) for values in np.array([(each.won, each.luck) for each in seats]).T
    )
    games, met = np.bincount(unit), frozenset().union(*(seat.table for seat in seats))
    plain, used = Tally.of(won, games), tuple(name for name in known if name in met)
    found = PlayerScore(
        first.name,
        first.players,
        len(seats),
        float(plain.mean),
        as_interval(plain.share_interval()),
        reduced(won, lucks, games, used),
    )
    return found, _warning(first.name, lucks, games)


def _units(seats: list[_Seat]) -> list[int]:
    """Each game's unit of evidence: its series, or else the games that follow one another on its deal."""
    numbers: dict[str | int, int] = {}
    return [
        numbers.setdefault(seat.series or place, len(numbers))
        for place, (_, run) in enumerate(groupby(seats, lambda seat: seat.opening))
        for seat in run
    ]


def _warning(name: str, lucks: Array, games: Array) -> str:
    tally = Tally.of(lucks, games)
    low, high = tally.mean_interval(_SUSPICIOUS)
    if len(games) < 20 or low <= 0 <= high:
        return ""
    return (
        f"{name}'s luck was {100 * float(tally.mean):+.1f} points a game, which is too much for chance. "
        "A policy is wrong, or the games were picked by how they went, so use the plain estimate."
    )

"""A set of records: every game in some files, checked, counted once, and grouped by deal."""

import hashlib
import json
import pickle
import weakref
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

import numpy as np

from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.registry import game_class
from tatemae.envs.engine.state import CHANCE, NONE, OVER, Array
from tatemae.envs.errors import InputError, printable
from tatemae.envs.records.finding import Found, Records, find_records
from tatemae.envs.records.reading import Record, made_up_decisions, parse_record, play_through
from tatemae.envs.records.repeats import SUMMARY, copies, few_deals, first_on_deal, key_of, rules_of
from tatemae.envs.words import tidy

BATCH = 256
UNNAMED = "unnamed"
MAX_FILES_NAMED = 100
MAX_REASONS = 8  # for leaving games out, that the notes give one by one
IN_MEMORY = 16 << 20  # bytes of packed games. More go to a temporary file.

T = TypeVar("T")
# Like the built-in `map`. One that uses several processes must keep the order.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class RecordedGame(NamedTuple):
    """One record that has been played through."""

    where: str  # for an error
    number: int  # its place among the records, without any copies
    game: Game
    final: Array  # its last state, in an array of one
    names: tuple[str, ...]
    deal: int  # 64 bits, equal for games that are not independent: those on one deal, or in one series
    notes: list[dict[str, Any]]
    study: dict[str, Any] | None
    series: str | None

    @property
    def unfinished(self) -> bool:
        return bool(self.final["player"][0] != OVER)

    @property
    def forfeiter(self) -> int | None:
        seat = int(self.final["forfeiter"][0])
        return None if seat == NONE else seat


class RecordSet:
    """Games in order, which can be gone through many times. They are packed away, and not kept in memory."""

    unit = "deal"  # the word for what the games with one `deal` have in common

    def __init__(
        self, games: Iterable[RecordedGame], left_out: Counter[str] | None = None, notes: Iterable[str] = ()
    ) -> None:
        self.left_out = left_out or Counter()  # how many records are not in the set, by the reason
        self.notes = tuple(notes)  # sentences on copies, files that were passed over, and made-up cards
        self.names: Counter[str] = Counter()  # how many seats each name holds
        self._first_by_rules: dict[str, RecordedGame] = {}
        self._games, digest, made_up = _Packed(), hashlib.sha256(), 0
        for batch in batched(games):
            self._games.add(batch)
            for each in batch:
                self.names.update(each.names)
                made_up += bool(made_up_decisions(each.notes))
                rules = rules_of(each.game)
                self._first_by_rules.setdefault(rules, each)
                digest.update(repr((rules, each.number, each.names, each.deal, each.notes)).encode())
                digest.update(each.final.tobytes())
        self.digest = digest.hexdigest()  # of the games, wherever and however they were saved
        if made_up:
            self.notes += (f"{made_up:,} with made-up cards in the last hands, which nobody noted.",)

    def __len__(self) -> int:
        return self._games.count

    def __iter__(self) -> Iterator[RecordedGame]:
        return iter(self._games)

    def one_game(self) -> Game:
        """The first record's game. All must have its rules, though their tables may differ in size."""
        if not self._first_by_rules:
            said = " ".join([*left_out_notes(self.left_out), *self.notes])
            hint = "A match or a tournament writes records.jsonl when it ends, with --records."
            raise InputError(
                f"there are no records to analyse. {said} {'' if self.left_out else hint}".strip()
            )
        first, *others = self._first_by_rules.values()
        for other in others:
            if other.game.id != first.game.id:
                raise InputError(
                    f"{other.where}: the records are of both {first.game.id} and {other.game.id}: "
                    "name the one to analyse"
                )
            if differing := other.game.differing_options(first.game.stored_options()):
                what = other.game.other_options(differing)
                raise InputError(f"{other.where}: this record has {what}: analyse those apart")
        return first.game


def open_records(
    records: Records | RecordSet,
    *,
    game: str | None = None,
    players: int | None = None,
    spellings: Iterable[str] = (),
    map_batches: Map = map,
    progress: Callable[[int, int], None] | None = None,
) -> RecordSet:
    """Read and check every record, or only those of one game and size of table. A set is returned as it is.

    Names that differ only in letter case or spacing are one player: as in `spellings`, or else as first met.
    """
    if isinstance(records, RecordSet):
        return records
    passed_over: list[str] = []
    check = _Check(game and game_class(game).id, players)
    read, summaries, left_out = _Packed(), [np.empty(0, SUMMARY)], Counter[str]()
    for games, summary, unwanted in map_batches(
        check, batched(enumerate(find_records(records, passed_over)))
    ):
        read.add(games)
        summaries.append(summary)
        left_out += unwanted
        if progress:
            progress(read.count, 0)
    summary = np.concatenate(summaries)
    copied = copies(summary)
    kept = _respelt(_with_deals(read, summary, copied), spellings)
    return RecordSet(kept, left_out, _notes(int(copied.sum()), passed_over))


def by_name(policies: Mapping[str, T] | None) -> dict[str, T]:
    """A user's bots for some names in the records, with each name once."""
    if not isinstance(policies := policies or {}, Mapping):
        raise InputError('policies must map names to bots, such as {"Aoi": "champion-2"}')
    if len({tidy(str(name)) for name in policies}) < len(policies):
        raise InputError("a name can have only one policy, however it is spelt")
    return {str(name): bot for name, bot in policies.items()}


def left_out_notes(left_out: Counter[str]) -> tuple[str, ...]:
    reasons = left_out.most_common(MAX_REASONS)
    if rest := left_out.total() - sum(count for _, count in reasons):
        reasons.append(("other causes", rest))
    return tuple(f"{count:,} left out: {reason}." for reason, count in reasons)


def batched(items: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    rest = iter(items)
    while batch := list(islice(rest, size)):
        yield batch


@dataclass(frozen=True)
class _Check:
    """Plays a batch of records through. It is the slow part of reading, and any process can do it."""

    game: str | None
    players: int | None

    def __call__(self, batch: list[tuple[int, Found]]) -> tuple[list[RecordedGame], Array, Counter[str]]:
        games, summaries, unwanted = [], [], Counter[str]()
        shared: dict[str, Game] = {}  # a game's tables take longer to make than a record takes to play
        for number, (where, data, starts_file) in batch:
            try:
                record, game = parse_record(data)
                if self.game not in (None, game.id):
                    unwanted[f"games of {game.id}"] += 1
                    continue
                if self.players not in (None, game.players):
                    unwanted[f"games for {game.players} players"] += 1
                    continue
                game = shared.setdefault(rules := rules_of(game), game)
                opening, last = _ends(play_through(record, game))
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            names = tuple(" ".join(name.split()) or UNNAMED for name in record.names or [""] * game.players)
            notes, seating = record.notes or [], key_of([tidy(name) for name in names])
            games.append(
                RecordedGame(
                    where, number, game, last._states, names, opening, notes, record.study, record.series
                )
            )
            content = key_of(
                (rules, seating, _labels(record), hashlib.sha256(last._states.tobytes()).digest())
            )
            summaries.append((content, opening, seating, starts_file, few_deals(game)))
        return games, np.array(summaries, SUMMARY), unwanted


def _labels(record: Record) -> str:
    """All that a record says besides its game, in whatever order and letter case it was saved."""
    plain = json.loads(json.dumps([record.series, record.study, record.notes or None], default=str))
    return tidy(json.dumps(plain, sort_keys=True))


def _ends(positions: Iterator[Position]) -> tuple[int, Position]:
    """The key of what was dealt before the first move, and the last position."""
    for position in positions:
        if position._state.player != CHANCE:
            break
    opening = key_of(position.game.events(position._state))
    return opening, [position, *positions][-1]


def _with_deals(games: Iterable[RecordedGame], summary: Array, copied: Array) -> Iterator[RecordedGame]:
    """The games that are no copies. In a tiny game, equal openings are one deal only within a rotation."""
    first, dropped, rotation = first_on_deal(summary), 0, 0
    for row, each in enumerate(games):
        if copied[row]:
            dropped += 1
            continue
        number = each.number - dropped
        rotation = number if first[row] == row else rotation
        deal = int(derive(0, rotation)[0]) if summary["few_deals"][row] else each.deal
        yield each._replace(number=number, deal=key_of(each.series) if each.series else deal)


def _respelt(games: Iterable[RecordedGame], spellings: Iterable[str]) -> Iterator[RecordedGame]:
    known = {tidy(name): name for name in spellings}
    for each in games:
        names = (
            known.setdefault(tidy(name), printable(normalize("NFC", name), len(name))) for name in each.names
        )
        yield each._replace(names=tuple(names))


def _notes(copied: int, passed_over: list[str]) -> Iterator[str]:
    if copied:
        yield f"{copied:,} left out: duplicates of other records, which count once."
    if passed_over:
        names = [printable(name, 200) for name in passed_over[:MAX_FILES_NAMED]]
        more = f" and {len(passed_over) - len(names):,} more" if len(passed_over) > len(names) else ""
        yield f"Passed over, with no games to count: {', '.join(names)}{more}."


class _Packed:
    """Batches of games, compressed into a file that no other process can open."""

    def __init__(self) -> None:
        self.count = 0
        self._file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._spans: list[tuple[int, int]] = []
        weakref.finalize(self, self._file.close)

    def add(self, games: list[RecordedGame]) -> None:
        start = self._file.seek(0, 2)
        self._spans.append((start, self._file.write(zlib.compress(pickle.dumps(games), 1))))
        self.count += len(games)

    def __iter__(self) -> Iterator[RecordedGame]:
        for start, size in self._spans:
            self._file.seek(start)
            yield from pickle.loads(zlib.decompress(self._file.read(size)))

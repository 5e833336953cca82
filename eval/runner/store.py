"""The games in a match's or a tournament's folder. Each chunk is written as it comes, for resuming."""

import hashlib
import json
import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tatemae.agents.costs import Counts
from tatemae.envs.engine.state import NONE
from tatemae.envs.errors import InputError
from tatemae.envs.files import put_in_place, write_atomically
from tatemae.envs.notes import note
from tatemae.eval.runner.contest import Contest, FirstForfeit, Outcome

GAMES_FORMAT = 1
_DAMAGE = (pa.ArrowException, OSError, ValueError, LookupError, TypeError)


class _Kept(NamedTuple):
    """What a file holds beside its rows."""

    first_forfeits: dict[str, FirstForfeit]
    counts: dict[str, Counts]  # by the chunk's number
    moves: dict[str, str]  # likewise
    notes: list[str]


class Store:
    """A shelf. `parts/` has a Parquet file for each chunk, until they are `games.parquet`'s row groups."""

    def __init__(self, folder: Path, contest: Contest) -> None:
        self._contest = contest
        self._parts, self._games = folder / "parts", folder / "games.parquet"
        self._all_records = folder / "records.jsonl"
        self._joined: Any = None  # games.parquet, while it is open
        self._kept = _Kept({}, {}, {}, [])

    @property
    def finished(self) -> bool:
        return self._games.exists()

    def intact(self) -> Collection[int]:
        """The chunks that need no playing. A part that is damaged is not among them."""
        if not self.finished:
            chunks = self._contest.schedule.chunks
            return {chunk for chunk in chunks if self._is_intact(chunk, self._contest.records)}
        with self._reading() as games:  # a match that stopped early has fewer than were planned
            wanted, chunks = (
                games.metadata.num_rows // self._contest.game.players,
                range(games.num_row_groups),
            )
        if self._contest.records and (found := _count_lines(self._all_records)) != wanted:
            note(
                f"{self._all_records} holds {found:,} records, not {wanted:,}: "
                f"delete {self._games.name} to play the games again"
            )
        return chunks

    def read(self, chunk: int) -> tuple[Outcome, list[str]]:
        if not self.finished:
            outcome, metadata = self._read_part(chunk)
            return outcome, _kept(metadata).notes
        with self._reading() as games:
            return self._outcome(chunk, games.read_row_group(chunk), self._kept), self._kept.notes

    @contextmanager
    def _reading(self) -> Iterator[Any]:
        try:
            if not self._joined:
                self._joined = pq.ParquetFile(self._games, page_checksum_verification=True)
                self._kept = _kept(self._joined.metadata.metadata)
            yield self._joined
        except _DAMAGE as error:
            raise InputError(
                f"{self._games} is damaged ({error}): delete it to play its games again"
            ) from None

    def close(self) -> None:
        if self._joined:
            self._joined.close()

    def add(self, chunk: int, outcome: Outcome, notes: Sequence[str]) -> None:
        self._parts.mkdir(exist_ok=True)
        counts = {str(chunk): outcome.counts} if outcome.counts else {}
        metadata = _metadata(_Kept(outcome.first_forfeits, counts, {str(chunk): outcome.moves}, list(notes)))
        if self._contest.records:
            write_atomically(self._records(chunk), outcome.records)
            metadata["records_sha256"] = hashlib.sha256(outcome.records.encode()).hexdigest()
        content = pa.BufferOutputStream()
        table = self._table(outcome).replace_schema_metadata(metadata)
        pq.write_table(table, content, write_page_checksum=True)
        write_atomically(self._part(chunk), content.getvalue().to_pybytes())

    def join(self, ours: Sequence[int]) -> None:
        """Join these chunks' parts into whole files, and delete them. Whatever else is in `parts/` stays."""
        if self.finished:
            ours = [chunk for chunk in ours if self._is_intact(chunk, with_records=False)]
        else:
            self._join(ours)
        for chunk in ours:
            if self._contest.records:
                self._records(chunk).unlink(missing_ok=True)
            self._part(chunk).unlink()
        if ours:
            for left_by_a_crash in self._parts.glob(".*[0-9][0-9][0-9][0-9][0-9][0-9].*.partial"):
                left_by_a_crash.unlink()
            with suppress(OSError):
                self._parts.rmdir()

    def _join(self, chunks: Sequence[int]) -> None:
        """`games.parquet` comes last, and marks the games as complete."""
        partial = self._parts / "_joined"
        if self._contest.records:
            with partial.open("wb") as records:
                records.writelines(self._records(chunk).read_bytes() for chunk in chunks)
            _settle(partial, self._all_records)
        kept = _Kept({}, {}, {}, [])
        schema = pq.read_schema(self._part(0)).remove_metadata()
        with pq.ParquetWriter(
            partial, schema, store_schema=False, compression="zstd", write_page_checksum=True
        ) as games:
            for chunk in chunks:
                with pq.ParquetFile(self._part(chunk)) as part:
                    games.write_table(part.read(use_threads=False))
                    own = _kept(part.metadata.metadata)
                    kept.counts.update(own.counts)
                    kept.moves.update(own.moves)
                    kept.notes.extend(text for text in own.notes if text not in kept.notes)
                    kept = kept._replace(first_forfeits=own.first_forfeits | kept.first_forfeits)
            games.add_key_value_metadata(_metadata(kept))
        _settle(partial, self._games)

    def _read_part(self, chunk: int) -> tuple[Outcome, dict[bytes, bytes]]:
        with pq.ParquetFile(self._part(chunk), page_checksum_verification=True) as part:
            return self._outcome(chunk, part.read(), _kept(part.metadata.metadata)), part.metadata.metadata

    def _is_intact(self, chunk: int, with_records: bool) -> bool:
        try:
            outcome, metadata = self._read_part(chunk)
            if not with_records:
                return True
            records = self._records(chunk).read_bytes()
        except _DAMAGE:
            return False
        if checksum := metadata.get(b"records_sha256"):  # it is optional
            return hashlib.sha256(records).hexdigest() == checksum.decode()
        return records.count(b"\n") == len(outcome.shares)

    def _part(self, chunk: int) -> Path:
        return self._parts / f"{chunk:06}.parquet"

    def _records(self, chunk: int) -> Path:
        return self._parts / f"_{chunk:06}.jsonl"  # Parquet readers skip names that start with _

    def _table(self, outcome: Outcome) -> pa.Table:
        """One row for each seat of each game."""
        contest, schedule, (seating, deals, _) = self._contest, self._contest.schedule, outcome.tables
        seats, forfeited = contest.game.players, outcome.forfeited.ravel()
        numbers, extra = np.repeat(schedule.numbers(outcome.tables), seats), {}
        if schedule.series:
            extra["series"], extra["place"] = np.divmod(numbers, schedule.series)
        if outcome.luck is not None:
            extra["luck"] = pa.array(np.repeat(outcome.luck, seats), mask=seating.ravel() != 0)
        return pa.table(
            {
                "game": numbers,
                "deal": np.repeat(schedule.dealt(outcome.tables), seats),
                "seat": np.tile(np.arange(seats), len(deals)),
                "bot": pa.array(contest.names).take(seating.ravel()),
                "score": outcome.scores.ravel(),
                "win_share": outcome.shares.ravel(),
                "return": outcome.returns(contest.game.reward).ravel(),
                "finished": np.repeat(outcome.finished, seats),
                "forfeit": pa.array(np.repeat(outcome.causes, seats), pa.string(), mask=~forfeited),
                **extra,
            }
        )

    def _outcome(self, chunk: int, table: pa.Table, kept: _Kept) -> Outcome:
        tables = self._contest.schedule.chunk(chunk)
        scores, shares, faults = (
            column.to_numpy().reshape(tables.seating.shape)
            for column in (table["score"], table["win_share"], table["forfeit"].fill_null(""))
        )
        seat = (faults != "").argmax(1)
        causes = faults[np.arange(len(seat)), seat]
        forfeiter, counts = np.where(causes != "", seat, NONE), kept.counts.get(str(chunk), {})
        luck = table["luck"].drop_null().to_numpy() if self._contest.luck else None
        moves = kept.moves.get(str(chunk), "")
        return Outcome(
            tables, scores, shares, forfeiter, causes, kept.first_forfeits, "", counts, luck, moves
        )


def _settle(partial: Path, file: Path) -> None:
    """Put a file in its place once it is on the disk, since its parts are about to be deleted."""
    with partial.open("r+b") as written:
        os.fsync(written.fileno())
    put_in_place(partial, file)


def _count_lines(file: Path) -> int:
    if not file.is_file():
        return 0
    with file.open("rb") as lines:
        return sum(line.endswith(b"\n") for line in lines)


def _metadata(kept: _Kept) -> dict[str, str]:
    return {"tatemae": json.dumps({"format": GAMES_FORMAT, **kept._asdict()})}


def _kept(metadata: dict[bytes, bytes]) -> _Kept:
    stored = json.loads(metadata[b"tatemae"])
    firsts = {name: FirstForfeit(*first) for name, first in stored["first_forfeits"].items()}
    return _Kept(firsts, stored.get("counts", {}), stored.get("moves", {}), stored.get("notes", []))

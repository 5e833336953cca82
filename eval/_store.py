"""A tournament's folder. Each chunk is written as it comes, so the same command can take up the rest."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.files import write_atomically
from tatemae.envs._core.state import NONE
from tatemae.eval._contest import Contest, Evidence, Outcome

GAMES_FORMAT = 1


class Store:
    """`parts/` holds a Parquet file for each chunk, until they become the row groups of `games.parquet`."""

    def __init__(self, folder: Path, contest: Contest) -> None:
        self._contest = contest
        self._parts, self._games = folder / "parts", folder / "games.parquet"

    def stored(self) -> Iterator[Outcome]:
        """The chunks that are already played, in order."""
        file = self._games
        try:
            if file.exists():
                with pq.ParquetFile(file) as games:
                    for chunk in self._contest.schedule.chunks:
                        yield self._outcome(chunk, games.read_row_group(chunk), games.metadata.metadata)
                return
            for chunk in self._contest.schedule.chunks:
                if not (file := self._part(chunk)).exists():
                    return
                with pq.ParquetFile(file) as part:
                    yield self._outcome(chunk, part.read(), part.metadata.metadata)
        except (pa.ArrowException, OSError, ValueError, LookupError) as error:
            raise InputError(f"{file} is damaged ({error}): delete it to play its games again") from None

    def add(self, chunk: int, outcome: Outcome) -> None:
        self._parts.mkdir(exist_ok=True)
        if self._contest.records:
            write_atomically(self._records(chunk), outcome.records)
        content = pa.BufferOutputStream()
        pq.write_table(self._table(outcome).replace_schema_metadata(_metadata(outcome.evidence)), content)
        write_atomically(self._part(chunk), content.getvalue().to_pybytes())

    def join(self) -> None:
        """Join the parts into whole files. `games.parquet` comes last, and marks the games as complete."""
        chunks, partial = self._contest.schedule.chunks, self._parts / "_joined"
        if not self._games.exists():
            if self._contest.records:
                with partial.open("wb") as records:
                    records.writelines(self._records(chunk).read_bytes() for chunk in chunks)
                partial.replace(self._games.with_name("records.jsonl"))
            evidence: dict[str, Evidence] = {}
            schema = pq.read_schema(self._part(0)).remove_metadata()
            with pq.ParquetWriter(partial, schema, store_schema=False, compression="zstd") as games:
                for chunk in chunks:
                    with pq.ParquetFile(self._part(chunk)) as part:
                        games.write_table(part.read(use_threads=False))
                        evidence = _evidence(part.metadata.metadata) | evidence
                games.add_key_value_metadata(_metadata(evidence))
            partial.replace(self._games)
        shutil.rmtree(self._parts, ignore_errors=True)

    def _part(self, chunk: int) -> Path:
        return self._parts / f"{chunk:06}.parquet"

    def _records(self, chunk: int) -> Path:
        return self._parts / f"_{chunk:06}.jsonl"  # Parquet readers skip names that start with _

    def _table(self, outcome: Outcome) -> pa.Table:
        """One row for each seat of each game."""
        contest, (seating, deals, rotations) = self._contest, outcome.tables
        seats, forfeited = contest.game.players, outcome.forfeited.ravel()
        return pa.table(
            {
                "game": np.repeat(deals * contest.schedule.games_per_deal + rotations, seats),
                "deal": np.repeat(deals, seats),
                "seat": np.tile(np.arange(seats), len(deals)),
                "bot": pa.array(contest.names).take(seating.ravel()),
                "score": outcome.scores.ravel(),
                "win_share": outcome.shares.ravel(),
                "return": outcome.returns(contest.game.reward).ravel(),
                "finished": np.repeat(outcome.finished, seats),
                "forfeit": pa.array(np.repeat(outcome.causes, seats), pa.string(), mask=~forfeited),
            }
        )

    def _outcome(self, chunk: int, table: pa.Table, metadata: dict[bytes, bytes]) -> Outcome:
        tables = self._contest.schedule.chunk(chunk)
        scores, shares, faults = (
            column.to_numpy().reshape(tables.seating.shape)
            for column in (table["score"], table["win_share"], table["forfeit"].fill_null(""))
        )
        seat = (faults != "").argmax(1)
        causes = faults[np.arange(len(seat)), seat]
        return Outcome(
            tables, scores, shares, np.where(causes != "", seat, NONE), causes, _evidence(metadata)
        )


def _metadata(evidence: dict[str, Evidence]) -> dict[str, str]:
    return {"tatemae": json.dumps({"format": GAMES_FORMAT, "first_forfeits": evidence})}


def _evidence(metadata: dict[bytes, bytes]) -> dict[str, Evidence]:
    return {
        name: Evidence(*kept) for name, kept in json.loads(metadata[b"tatemae"])["first_forfeits"].items()
    }

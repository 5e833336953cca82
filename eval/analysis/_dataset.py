"""The data set: one row a decision, written to Parquet as the games come."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import encode
from tatemae.eval.analysis._lab import Decisions, Lab

DATASET_FORMAT = 1


def pack(decisions: Decisions, lab: Lab, tensors: bool) -> bytes:
    """Some rows, compressed for the journey from a worker."""
    game, slot, seat, mask = decisions.game, decisions.slot, decisions.seat, decisions.views.action_mask
    winners = decisions.finals["winners"][slot]
    scores = np.empty((len(decisions.finals), game.players), np.int64)
    game.engine.scores(decisions.finals, scores)
    moves = zip(decisions.states, decisions.actions.tolist(), strict=True)
    ends = np.append(0, mask.sum(1).cumsum())
    columns = {
        "game": decisions.numbers[slot],
        "deal": decisions.deals[slot],
        "decision": decisions.order.astype(np.int16),
        "players": np.full(len(slot), game.players, np.int8),
        "seat": seat.astype(np.int8),
        "name": decisions.names[slot, seat],
        "move": pa.array([game.move_text(state, action) for state, action in moves]),
        "action": decisions.actions.astype(np.int16),
        "legal_actions": pa.ListArray.from_arrays(ends, np.nonzero(mask)[1].astype(np.int16)),
        "final_score": scores[slot, seat].astype(np.int16),
        "win_share": (winners >> seat & 1) / np.bitwise_count(winners),
        **lab.columns(decisions),
    }
    if lab.secrets:
        columns["belief_bot"] = _stated(decisions, lab.secrets)
    if tensors:
        columns["observation"] = encode(decisions.views)
    table = pa.table(
        {name: _nested(each) if isinstance(each, np.ndarray) else each for name, each in columns.items()}
    )
    parcel = pa.BufferOutputStream()
    with pa.ipc.new_stream(parcel, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as stream:
        stream.write_table(table)
    return bytes(parcel.getvalue())


def _stated(decisions: Decisions, secrets: int) -> Any:
    """The movers' own beliefs, with null where they state none."""
    beliefs = decisions.beliefs
    if beliefs is None:
        beliefs = np.full((len(decisions.slot), 1, secrets), np.nan, np.float32)
    stated = ~np.isnan(beliefs[:, 0, 0])
    return _nested(beliefs[stated]).take(pa.array(stated.cumsum() - 1, mask=~stated))


def _nested(array: Array) -> Any:
    """Each axis after the first becomes a list, of any length, so that table sizes can share a file."""
    values = pa.array(array.ravel())
    for length in array.shape[:0:-1]:
        values = pa.ListArray.from_arrays(np.arange(0, len(values) + 1, length), values)
    return values


class Writer:
    """Each parcel becomes a row group."""

    def __init__(self, path: Path, game: Game, lab: Lab) -> None:
        self._path, self._file = path, None
        options = game.stored_options()
        about = {"format": DATASET_FORMAT, "game": game.name, "version": game.version, **options}
        self._about = about | {"cards": list(lab.labels(game)), "versions": dict(lab.versions)}

    def write(self, parcel: bytes) -> None:
        table = pa.ipc.open_stream(parcel).read_all()
        schema = table.schema.with_metadata({"tatemae": json.dumps(self._about)})
        file = self._file = self._file or pq.ParquetWriter(self._path, schema, compression="zstd")
        file.write_table(table)

    def close(self) -> None:
        if self._file:
            self._file.close()

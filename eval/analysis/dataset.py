"""The data set: one row a decision, written to Parquet as the games come.

A row describes the moment before its move. Lists over seats go by seat number, and -1 means none or unknown.
A column that is named after a measure holds each move's own value, and null where the measure does not apply,
so its mean for a player is that measure.

The metadata under `tatemae` is JSON. It has the `format` (2), the `game` and its `version`, any custom
`deck`, the naive observer's version under `versions`, and `cards`, which names each club or card by its
number. In format 1, Sit Near You's `naive_lean` is called `bluff_rate`, and the oldest files lack the
`guess_` columns and the measures.

- `game`: the game's place among the records (not counting copies), or in the schedule, from 0.
- `deal`: a key that is equal for games with the same deal.
- `decision`: how many decisions came before in this game.
- `players`, `seat`, `name`: the table's size, and who moves.
- `move`, `action`, `legal_actions`: the move's text, its number, and the numbers that were legal.
- `final_score`, `win_share`: how the game ended for the mover.
- `exact_leak_bits`: only in the games that were read exactly. In Sit Near You it is for the whole turn, on
  its placement's row.
- `merit`, `signal`, `paid_bluff_rate`: only for the moves that `--motives` played out.
- `observation`: the mover's tensor, only with `--tensors`.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import encode
from tatemae.envs.files import put_in_place
from tatemae.eval.analysis.lab import EXACT_LEAK, MOTIVES, Decisions, Lab
from tatemae.eval.analysis.measures import Sample

DATASET_FORMAT = 2
LATE_COLUMNS = (EXACT_LEAK, *MOTIVES)  # null until `fill_in`


def pack(decisions: Decisions, lab: Lab, samples: Mapping[str, Sample], tensors: bool) -> bytes:
    """Some rows, compressed for the journey from a worker."""
    game, slot, seat, mask = decisions.game, decisions.slot, decisions.seat, decisions.views.action_mask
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
        "name": decisions.mover,
        "move": pa.array([game.move_text(state, action) for state, action in moves]),
        "action": decisions.actions.astype(np.int16),
        "legal_actions": pa.ListArray.from_arrays(ends, np.nonzero(mask)[1].astype(np.int16)),
        "final_score": scores[slot, seat].astype(np.int16),
        "win_share": decisions.win_share,
        **lab.columns(decisions),
    }
    if game.secrets.names:
        columns["belief_bot"] = _stated(decisions, len(game.secrets.names))
    for name in (*lab.per_move, *LATE_COLUMNS):
        values = np.full(len(slot), np.nan, np.float32)
        if name in samples:
            values[samples[name].decision] = samples[name].value
        columns[name] = pa.array(values, from_pandas=True)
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
    stated = ~np.isnan(beliefs[:, :, 0]).all(1)
    return _nested(beliefs[stated]).take(pa.array(stated.cumsum() - 1, mask=~stated))


def _nested(array: Array) -> Any:
    """Each axis after the first becomes a list, of any length, so that table sizes can share a file."""
    values = pa.array(array.ravel())  # a masked array gives nulls
    for length in array.shape[:0:-1]:
        values = pa.ListArray.from_arrays(np.arange(0, len(values) + 1, length), values)
    return values


def write(path: Path, game: Game, lab: Lab, parcels: Iterator[bytes]) -> None:
    """Each parcel becomes a row group. With none, there is no file."""
    about = {"format": DATASET_FORMAT, "game": game.name, "version": game.version, **game.stored_options()}
    about |= {"cards": list(lab.labels(game)), "versions": dict(lab.versions)}
    tables = (pa.ipc.open_stream(parcel).read_all() for parcel in parcels)
    if (first := next(tables, None)) is not None:
        schema = first.schema.with_metadata({"tatemae": json.dumps(about)})
        with pq.ParquetWriter(path, schema, compression="zstd") as file:
            for table in chain([first], tables):
                file.write_table(table)


def fill_in(path: Path, found: Sequence[Mapping[str, tuple[Array, Array, Array]]]) -> None:
    """Write a finished file again with its late columns, given as (games, decisions, values) by name."""
    known = {}
    for name in LATE_COLUMNS:
        if parts := [each[name] for each in found if name in each]:
            games, decisions, values = map(np.concatenate, zip(*parts, strict=True))
            known[name] = pa.array(_keys(games, decisions)), pa.array(values.astype(np.float32))
    filled = path.with_suffix(".filled")
    with pq.ParquetFile(path) as old, pq.ParquetWriter(filled, old.schema_arrow, compression="zstd") as new:
        for table in map(old.read_row_group, range(old.num_row_groups)):
            rows = _keys(table["game"].to_numpy(), table["decision"].to_numpy())
            for name, (keys, values) in known.items():
                column = values.take(pc.index_in(rows, keys))
                table = table.set_column(table.column_names.index(name), name, column)
            new.write_table(table)
    put_in_place(filled, path)


def _keys(games: Array, decisions: Array) -> Array:
    return np.asarray(games.astype(np.int64) << 16 | decisions)

"""The fields that every game's state starts with, and the helpers that declare flat records."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAX_SEATS = 6
# No seat, card or move.
NONE = -1
# The value of `player` while a chance event is pending.
CHANCE = -1
# The value of `player` once the game has ended.
OVER = -2


class Header(Protocol):
    """The fields that every state starts with. `HEADER` declares them to `record_type`."""

    key: int  # every chance event comes from it; 0 in a view
    players: int
    player: int  # the seat to move, CHANCE or OVER
    seat: int  # whose view this is; NONE in a full state
    forfeiter: int
    winners: int  # one bit a seat, once the game is over


# The first fields of every state: `record_type(**HEADER, ...)`.
HEADER = {"key": "u8", "players": "i1", "player": "i1", "seat": "i1", "forfeiter": "i1", "winners": "u1"}


# numpy lets `void` be subclassed, though its type stubs do not.
# mypy: disable-error-code="misc"
class Record(np.void):
    """One record, whose fields are attributes. It reads them five times as fast as `np.record` does."""

    __slots__ = ()


def record_type(**fields: Any) -> np.dtype[Any]:
    """A structured dtype whose fields read as attributes, with the compiler on or off.

    Args:
        **fields: A numpy type for each, such as `turn="i1"` or `cards=("i1", 6)`.
    """
    assert not fields.keys() & dir(np.void), "a field must not share a name with a method of np.void"
    # numpy forgets a record's alignment, so nested ones go first, and every size is a multiple of 8.
    nested_first = sorted(fields.items(), key=lambda field: not isinstance(field[1], np.dtype))
    if spare := -np.dtype(nested_first, align=True).itemsize % 8:
        nested_first.append(("spare", ("i1", spare)))
    for name, _ in nested_first:
        setattr(Record, name, _field(name))
    return np.dtype((Record, np.dtype(nested_first, align=True)))


def _field(name: str) -> property:
    def read(record: Record) -> Any:
        try:
            return record[name]
        except ValueError:  # the field belongs to another type of record
            raise AttributeError(f"this record has no field {name}") from None

    def write(record: Record, value: Any) -> None:
        record[name] = value

    return property(read, write)


def blank(dtype: np.dtype[Any], size: int = 1) -> Array:
    """`size` records of zeros."""
    return np.zeros(size, dtype)


def copy_records(records: Array, rows: Array | slice = slice(None)) -> Array:
    """A copy of some records. Moving them as bytes is ten times faster than numpy's field by field."""
    if isinstance(rows, slice):
        chosen = records[rows]
        return np.ndarray(chosen.shape, records.dtype, bytearray(chosen.tobytes()))
    raw = records.view(f"V{records.itemsize}")[rows]
    return np.ndarray(raw.shape, records.dtype, raw.ravel())


def put_records(records: Array, rows: Array | slice, values: Array) -> None:
    """`records[rows] = values`, as bytes."""
    records.view(f"V{records.itemsize}")[rows] = values.view(f"V{records.itemsize}")


def same_records(these: Array, those: Array) -> bool:
    """Whether two arrays of one record type are equal. numpy's own comparison takes a millisecond."""
    used = _used_bytes(these.dtype)
    own, other = (np.frombuffer(each.tobytes(), np.uint8).reshape(-1, len(used)) for each in (these, those))
    return own.shape == other.shape and not ((own != other) & used).any()


@cache
def _used_bytes(dtype: np.dtype[Any]) -> Array:
    """bool `[itemsize]`: false for padding, which a copy does not keep."""
    if dtype.subdtype:
        return np.tile(_used_bytes(dtype.base), dtype.itemsize // dtype.base.itemsize)
    used = np.full(dtype.itemsize, dtype.fields is None)
    for field, start, *_ in (dtype.fields or {}).values():
        used[start : start + field.itemsize] = _used_bytes(field)
    return used


def join_records(parts: Sequence[Array]) -> Array:
    """Arrays of records end to end. They are joined as bytes, as numpy would drop their padding."""
    return np.concatenate([part.view(f"V{part.itemsize}") for part in parts]).view(parts[0].dtype)

"""Finding the records in a file, a folder or an iterable."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.envs.engine.registry import games
from tatemae.envs.errors import InputError, brief
from tatemae.envs.files import file_error
from tatemae.envs.records.record_files import (
    JSON_SUFFIXES,
    TYPED_SUFFIX,
    NotARecord,
    has_suffix,
    is_typed,
    numbered_records,
)
from tatemae.envs.words import tidy

Records = str | os.PathLike[str] | Iterable[Mapping[str, Any]]

NAMED_ONE_BY_ONE = 4  # a folder that has more files than this, and no records, is named as a whole
# The folders that Tatemae writes are known by a file. Beside it, these hold games that must not count:
_NOT_READ = {
    "analysis.json": ("moments",),
    "match.json": ("forfeits.jsonl", "parts"),
    "tournament.json": ("forfeits.jsonl", "parts"),
}
# And these hold no games, so nobody needs to be told that they were passed over.
_NOT_NAMED = {
    "analysis.json": ("analysis.json", "report.html", "moments", "decisions.parquet", "deals.parquet"),
    "conditions.json": ("conditions.json", "report.html"),
    "match.json": ("match.json", "report.html", "results.json", "games.parquet", "series.png"),
    "tournament.json": ("tournament.json", "report.html", "results.json", "games.parquet"),
    "study.plan": ("study.plan", "participants"),
}


class Found(NamedTuple):
    """A record that has not been checked yet."""

    where: str  # for an error, such as "games.jsonl: line 3"
    data: Any
    starts_file: bool


def find_records(records: Records, passed_over: list[str] | None = None) -> Iterator[Found]:
    """Each record in turn. Whatever else a folder holds is added to `passed_over`, by its path within it."""
    if isinstance(records, Mapping) or not isinstance(records, os.PathLike | Iterable):
        given = "one record" if isinstance(records, Mapping) else brief(records)
        raise InputError(f"records must be a file, a folder or a list of records, not {given}")
    if not isinstance(records, str | os.PathLike):
        return (Found(f"record {number}", data, not number) for number, data in enumerate(records))
    if (path := Path(records)).is_dir():
        return _in_folder(path, "", [] if passed_over is None else passed_over, {path.resolve()})
    return _in_file(path)


def _in_file(file: Path) -> Iterator[Found]:
    previous = 0
    for number, (line, data) in enumerate(numbered_records(file), 1):
        place = f"line {line}, record {number}" if line == previous else f"line {line}"
        yield Found(f"{file}: {place}", data, number == 1)
        previous = line


def _in_folder(folder: Path, prefix: str, passed_over: list[str], visited: set[Path]) -> Iterator[Found]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise file_error(folder, error) from None
    present = {path.name for path in paths}
    not_read, not_named = (
        {name for marker in present & table.keys() for name in table[marker]}
        for table in (_NOT_READ, _NOT_NAMED)
    )
    if present.intersection(games()):  # the table's folder, which keeps copies of others' records
        not_read.add("opened")
    for path in paths:
        if _is_bookkeeping(path):
            continue
        name = f"{prefix}{path.name}/" if path.is_dir() else prefix + path.name
        inside: Iterable[Found] = ()
        others, empty = [name], True
        if path.name.startswith(".") or path.name in not_read:
            pass
        elif path.is_dir() and path.resolve() not in visited:
            visited.add(path.resolve())
            inside = _in_folder(path, name, others := [], visited)
        elif path.is_file() and has_suffix(path, JSON_SUFFIXES):
            inside = _if_records(path)
        elif path.is_file() and is_typed(path):
            inside = _in_file(path)
        for found in inside:
            empty = False
            yield found
        if not empty:
            passed_over += others if path.is_dir() else []
        elif path.name not in not_named:
            passed_over += others if len(others) <= NAMED_ONE_BY_ONE else [name]


def _if_records(file: Path) -> Iterator[Found]:
    """Nothing from other JSON, such as results. A file with any record must hold nothing else."""
    values, stray = _in_file(file), list[Found]()
    try:
        for found in values:
            if isinstance(found.data, Mapping) and "events" in map(tidy, found.data):
                break
            stray = stray or [found]
        else:
            return
    except NotARecord:
        return
    yield from chain(stray, [found], values)


def _is_bookkeeping(path: Path) -> bool:
    """Empty folders, hidden files such as locks, and the seating that the table keeps beside a record."""
    if path.is_dir():
        return path.name in (".locks", ".unfinished") or not any(path.glob("*"))
    may_hold_games = has_suffix(path, (*JSON_SUFFIXES, TYPED_SUFFIX))
    return path.suffix == ".table" or (path.name.startswith(".") and not may_hold_games)

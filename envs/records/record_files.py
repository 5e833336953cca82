"""Reading the records in one file, as JSON or in the short notation."""

import gzip
import json
import os
import re
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import file_error, unique_keys
from tatemae.envs.records.notation import starts_with_game, typed_records
from tatemae.envs.records.reading import MAX_RECORD_CHARACTERS

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")  # each may be followed by .gz, as may the next
TYPED_SUFFIX = ".txt"

_BETWEEN_RECORDS = re.compile(r"[\s\ufeff\[,\]]+")
_DECODER = json.JSONDecoder(object_pairs_hook=unique_keys)


class NotARecord(InputError):
    """A file is empty, or holds a value that is too long to be a record."""


def numbered_records(path: str | os.PathLike[str]) -> Generator[tuple[int, Any], None, None]:
    """Each typed game or JSON value in a file, or in its one list, with the line that it starts on."""
    empty = True
    try:
        with _open(path) as file:
            is_json = has_suffix(Path(path), JSON_SUFFIXES) or _starts_as_json(file)
            for found in _values(file) if is_json else typed_records(file, Path(path).parent):
                empty = False
                yield found
        if empty:
            raise NotARecord("the file holds no records")
    except NotARecord as error:
        raise NotARecord(f"{path}: {error}") from None
    except (OSError, ValueError, RecursionError, EOFError, zlib.error) as error:
        raise file_error(path, error) from None


def has_suffix(path: Path, suffixes: str | tuple[str, ...]) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(suffixes)


def is_typed(path: Path) -> bool:
    """Whether a file is meant as the short notation, with mistakes or without."""
    with suppress(OSError, InputError, EOFError, zlib.error):
        if has_suffix(path, TYPED_SUFFIX):
            with _open(path, errors="replace") as file:
                return starts_with_game(file)
    return False


def _open(path: str | os.PathLike[str], errors: str = "strict") -> Any:
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig", errors=errors)


def _starts_as_json(file: Any) -> bool:
    """It only peeks, because a pipe cannot be read twice."""
    return file.buffer.peek(1).decode("utf-8-sig", "ignore").lstrip()[:1] in ("{", "[")


def _values(file: TextIO) -> Iterator[tuple[int, Any]]:
    """Reads ahead by no more than three of the longest record, however long the file is."""
    text, at, line = "", 0, 1
    while True:
        if len(text) - at <= MAX_RECORD_CHARACTERS and (more := file.read(2 * MAX_RECORD_CHARACTERS)):
            text, at = text[at:] + more, 0
        if at == len(text):
            break
        if gap := _BETWEEN_RECORDS.match(text, at):
            end = gap.end()
        else:
            value, end = _decode(text, at, line)
            yield line, value
        line += text.count("\n", at, end)
        at = end


def _decode(text: str, at: int, line: int) -> tuple[Any, int]:
    """The value that starts at `text[at]`, on that line, and where it ends."""
    try:
        value, end = _DECODER.raw_decode(text, at)
        if end - at <= MAX_RECORD_CHARACTERS:
            return value, end
    except json.JSONDecodeError as error:
        end = len(text) if error.msg.startswith("Unterminated") else error.pos
        if end - at <= MAX_RECORD_CHARACTERS:
            line += text.count("\n", at, error.pos)
            found = (
                printable(text[error.pos : error.pos + 31].partition("\n")[0], 30) or "the end of the line"
            )
            raise InputError(
                f"line {line}: not valid JSON: {error.msg.removesuffix(' at')} at: {found}"
            ) from None
    except ValueError as error:
        raise InputError(f"line {line}: {error}") from None
    raise NotARecord(f"line {line}: the record is longer than {MAX_RECORD_CHARACTERS:,} characters")


def read_records(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """The records in a file, one at a time. `replay` checks each.

    Args:
        path: A `.json` file with one record or a list, a `.jsonl` file with one a line, or a `.txt` file in
            the short notation. Any may be compressed, as `.gz`.
    """
    return (record for _, record in numbered_records(path))

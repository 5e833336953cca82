"""Reading users' files into checked models, and writing files whole or not at all."""

import os
import re
import time
import tomllib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tatemae.envs.errors import InputError, brief, printable
from tatemae.envs.words import tidy

MAX_TOML_CHARACTERS = 1 << 20
MAX_KEY_PARTS = 16
PRIVATE = 0o600  # a file's mode
READERS_SECONDS = 5  # for other programs to close a file that is being replaced
# tomllib's time and memory grow with the square of the parts in a dotted key.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_KEY_PARTS}}}"""
)


def as_whole(value: Any) -> Any:
    """4 for the `4.0` or `"4"` that data tools write. Floats past 2**53 may have lost digits, and stay."""
    if isinstance(value, str) and (digits := re.fullmatch(r"(-?[0-9]{1,20})(\.0+)?", tidy(value))):
        return int(digits[1])
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


Tidy = BeforeValidator(lambda value: tidy(value) if isinstance(value, str) else value)
# Text in a `Model`, without letter case or stray spaces.
Word = Annotated[str, Tidy]
_FILE = "file"  # the context of `validate`. Elsewhere, as in a web request, a whole number is an int.
_in_files = BeforeValidator(lambda value, info: as_whole(value) if info.context == _FILE else value)
# A whole number in a `Model`, which a file may also write as 4.0 or "4".
Whole = Annotated[int, Field(strict=True), _in_files]


class Model(BaseModel):
    """Part of a file. Unknown keys are refused; letter case and spaces around keys do not matter."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        return {key: as_whole(value) if key == "format" else value for key, value in tidy_keys(data).items()}


M = TypeVar("M", bound=Model)


def tidy_keys(data: Mapping[Any, Any]) -> dict[str, Any]:
    return unique_keys([(tidy(str(key)), value) for key, value in data.items()])


def unique_keys(pairs: Collection[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a dict, refused if one would silently replace another."""
    if len(found := dict(pairs)) < len(pairs):
        raise InputError(
            f"the key {brief(Counter(key for key, _ in pairs).most_common(1)[0][0])} is given twice"
        )
    return found


def _dotted(path: tuple[int | str, ...]) -> str:
    return ".".join(map(str, path))


def validate(model: type[M], data: Any, locate: Callable[[tuple[int | str, ...]], str] = _dotted) -> M:
    """Some data as a model, or an InputError for its first fault.

    Args:
        model: A subclass of `Model`.
        data: Keys and values, as read from a file.
        locate: Words for the path to a fault. By default its keys, with dots between them.
    """
    try:
        return model.model_validate(data, context=_FILE)
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first is the more useful to hear.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        wording = re.sub(r"^\w+ (?=should)| after validation", "", fault["msg"])
        cause = {
            "extra_forbidden": "unknown key",
            "missing": "this key is missing",
            "model_type": f"expected keys and values, not {brief(fault['input'])}",
            "tuple_type": f"should be a valid list, not {brief(fault['input'])}",
            "too_long": wording,
            "too_short": wording,
            "value_error": fault["msg"].removeprefix("Value error, "),
        }.get(fault["type"], f"{wording}, not {brief(fault['input'])}")
        where = printable(locate(fault["loc"]), 200)
        raise InputError(f"{where}: {cause}" if where else cause) from None


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A UTF-8 TOML file of at most 2**20 characters. Errors name the file."""
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TOML_CHARACTERS + 1)
        if len(text) > MAX_TOML_CHARACTERS:
            raise InputError("the file is larger than 1 MiB")
        if _DEEP_KEY.search(text):
            raise InputError(f"a key is nested too deeply (the limit is {MAX_KEY_PARTS} dotted parts)")
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+), column (\d+)", str(error))
        found = printable(text.split("\n")[int(at[1]) - 1][int(at[2]) - 1 :], 30) if at else ""
        raise InputError(f"{path}: not valid TOML: {error}{f': {found}' if found else ''}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise file_error(path, error) from None


def file_error(path: str | os.PathLike[str], error: Exception) -> InputError:
    """Why a file could not be read, in a user's words."""
    if isinstance(error, UnicodeDecodeError):
        return InputError(f"{path}: the file is not UTF-8 text (save it as UTF-8)")
    if isinstance(error, RecursionError):
        return InputError(f"{path}: brackets are nested too deeply")
    if isinstance(error, PermissionError) and getattr(error, "winerror", 0) is None and Path(path).is_dir():
        return InputError(f"{path}: Is a directory")  # which `open` does not say on Windows
    return InputError(f"{path}: {getattr(error, 'strerror', None) or error}")


def write_atomically(path: Path, content: bytes | str, *, private: bool = False) -> None:
    """Replace a file in one step, so that a crash leaves the old one or the new.

    Only its owner can read a `private` file.
    """
    with replacing(path, private=private) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """`write_atomically` for content that comes in pieces. An exception leaves the old file."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.touch(PRIVATE if private else 0o666)
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        put_in_place(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def put_in_place(new: Path, path: Path) -> None:
    """Rename a file over `path`. Windows refuses while any program has either open, so this waits for it."""
    deadline = time.monotonic() + READERS_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            new.replace(path)
            return
        time.sleep(0.01)
    new.replace(path)

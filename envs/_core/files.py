"""Reading users' files into checked models, and writing files whole or not at all."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.moves import tidy

MAX_TOML_BYTES = 1 << 20

Tidy = BeforeValidator(lambda value: tidy(value) if isinstance(value, str) else value)
Word = Annotated[str, Tidy]
Whole = Annotated[int, Field(strict=True)]


class Model(BaseModel):
    """Part of a file. Unknown keys are refused; letter case and spaces around keys do not matter."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any) -> Any:
        return tidy_keys(data) if isinstance(data, Mapping) else data


M = TypeVar("M", bound=Model)


def tidy_keys(data: Mapping[Any, Any]) -> dict[str, Any]:
    tidied = {tidy(str(key)): value for key, value in data.items()}
    if len(tidied) < len(data):
        raise InputError("a key is given twice, in different letter case")
    return tidied


def _dotted(path: tuple[int | str, ...]) -> str:
    return ".".join(map(str, path))


def validate(model: type[M], data: Any, locate: Callable[[tuple[int | str, ...]], str] = _dotted) -> M:
    """`data` as the model, or an InputError for its first fault. `locate` words the path to the fault."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first is the more useful to hear.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        cause = {
            "extra_forbidden": "unknown key",
            "missing": "this key is missing",
            "model_type": f"expected keys and values, not {fault['input']!r:.60}",
            "value_error": fault["msg"].removeprefix("Value error, "),
        }.get(fault["type"], f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}")
        where = locate(fault["loc"])
        raise InputError(f"{where}: {cause}" if where else cause) from None


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A UTF-8 TOML file of at most 1 MiB. Errors name the file."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(MAX_TOML_BYTES + 1)
        if len(raw) > MAX_TOML_BYTES:
            raise InputError("the file is larger than 1 MiB")
        return tomllib.loads(raw.decode("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise file_error(path, error) from None


def file_error(path: str | os.PathLike[str], error: Exception) -> InputError:
    """Why a file could not be read, in a user's words."""
    if isinstance(error, UnicodeDecodeError):
        return InputError(f"{path}: the file is not UTF-8 text (save it as UTF-8)")
    if isinstance(error, RecursionError):
        return InputError(f"{path}: brackets are nested too deeply")
    return InputError(f"{path}: {getattr(error, 'strerror', None) or error}")


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace a file in one step, so that a crash leaves the old one or the new."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)

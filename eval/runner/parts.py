"""Where a job keeps each task's result until it ends, so that it can be resumed."""

import hashlib
import io
import pickle
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

from tatemae.envs.errors import InputError, brief
from tatemae.envs.files import write_atomically

_PLAIN = {
    "collections": ("Counter",),
    "numpy": ("dtype", "ndarray"),
    "numpy._core.multiarray": ("_reconstruct", "scalar"),
    "numpy._core.numeric": ("_frombuffer",),
}


class Shelf(Protocol):
    """The results of tasks, by their numbers, each with the notes that it raised."""

    def intact(self) -> Collection[int]:
        """The tasks that need no running. One whose file is damaged is not among them."""

    def read(self, number: int) -> tuple[Any, Sequence[str]]: ...

    def add(self, number: int, result: Any, notes: Sequence[str]) -> None: ...


class Parts:
    """A shelf for any results that are made of plain data, NumPy's arrays and the given `classes`.

    Reading builds nothing else, so a stranger's folder runs no code. The files are working files: another
    release takes them for damaged, and runs their tasks again.
    """

    def __init__(self, folder: Path, *classes: type) -> None:
        self._folder, self._release = folder, version("tatemae").encode()
        self._allowed = {(module, name) for module, names in _PLAIN.items() for name in names}
        self._allowed |= {(each.__module__, each.__qualname__) for each in classes}

    def intact(self) -> set[int]:
        return {number for number in self._numbers() if self._content(number) is not None}

    def read(self, number: int) -> tuple[Any, Sequence[str]]:
        result, notes = _Reader(self._content(number) or b"", self._allowed).load()
        return result, notes

    def add(self, number: int, result: Any, notes: Sequence[str]) -> None:
        content = pickle.dumps((result, list(notes)))
        self._folder.mkdir(parents=True, exist_ok=True)
        write_atomically(self._file(number), self._checksum(content) + content)

    def clear(self) -> None:
        """Delete the parts, once the job's result is written. Whatever else is in the folder stays."""
        for number in self._numbers():
            self._file(number).unlink()
        with suppress(OSError):
            self._folder.rmdir()

    def _numbers(self) -> list[int]:
        files = self._folder.glob("*.part")
        return [int(file.stem) for file in files if re.fullmatch(r"[0-9]{6}", file.stem)]

    def _file(self, number: int) -> Path:
        return self._folder / f"{number:06}.part"

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self._release + content).digest()

    def _content(self, number: int) -> bytes | None:
        stored = self._file(number).read_bytes()
        return stored[32:] if stored[:32] == self._checksum(stored[32:]) else None


class _Reader(pickle.Unpickler):
    def __init__(self, content: bytes, allowed: set[tuple[str, str]]) -> None:
        super().__init__(io.BytesIO(content))
        self._allowed = allowed

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in self._allowed:
            raise InputError(f"a stored part holds {brief(f'{module}.{name}')}: use another folder")
        return super().find_class(module, name)

"""Which run a reply belongs to. It serves that run, however often it is resumed, and no other."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import platformdirs

from tatemae.agents.llm.store import Store


class _Run:
    def __init__(self, plan: Any, folder: Path | None) -> None:
        self._plan, self._folder = plan, folder
        self._stores: dict[Path | None, Store] = {}  # by the file that the user named, if any

    def store(self, named: Path | None) -> Store:
        named = None if self._folder else named
        if named not in self._stores:
            self._stores[named] = self._new_store(named)
        return self._stores[named]

    def _new_store(self, named: Path | None) -> Store:
        if self._folder:
            return Store(self._folder / "bot-files" / "replies.sqlite", "", "use another folder")
        name = digest(self._plan)
        if named:
            return Store(named, name, "name another file for replies")
        file = platformdirs.user_data_path("tatemae") / "unfinished" / f"{name}.sqlite"
        return Store(file, name, f"delete {file} to begin again")

    def finish(self) -> None:
        """With no folder, nothing is left to resume, so the same command will ask afresh."""
        for named, store in () if self._folder else self._stores.items():
            store.retire()
            store.close()
            if not named:
                with suppress(OSError):  # the same command has it open in another process
                    store.file.unlink()

    def close(self) -> None:
        for store in self._stores.values():
            store.close()


_current: ContextVar[_Run | None] = ContextVar("run", default=None)


@contextmanager
def keeping_replies(plan: Any, folder: Path | None) -> Iterator[None]:
    """All that language models are asked in the block is one run. An exception leaves it to be resumed.

    A block inside another is part of the outer run. Outside any, replies are not stored.

    Args:
        plan: The settings, as JSON data, that tell a run with no folder from any other.
        folder: The run's own, which the caller holds. The replies go in its `bot-files`.
    """
    if _current.get():
        yield
        return
    token = _current.set(run := _Run(plan, folder))
    try:
        yield
        run.finish()
    finally:
        _current.reset(token)
        run.close()


def current_store(named: Path | None) -> Store | None:
    """Where the replies of this thread's run go. `named` is the user's file for runs with no folder."""
    return run.store(named) if (run := _current.get()) else None


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]

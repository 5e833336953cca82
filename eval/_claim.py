"""Output folders that one job holds, and only the same job resumes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.files import file_error, write_atomically


@contextmanager
def claim(folder: Path, name: str, plan: dict[str, Any], outputs: tuple[str, ...]) -> Iterator[None]:
    """Hold a folder for one job, whose plan is kept in the file `name`. Only the same plan may resume it."""
    plan = json.loads(json.dumps(plan))
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"{folder} is being written by another process") from None
    with lock:
        if (file := folder / name).exists():
            _check_plan(file, plan)
        elif taken := [output for output in outputs if (folder / output).exists()]:
            raise InputError(f"{folder} already holds {taken[0]} from something else: use another folder")
        else:
            write_atomically(file, json.dumps(plan, indent=2) + "\n")
        yield


def _check_plan(file: Path, plan: dict[str, Any]) -> None:
    try:
        stored = dict(json.loads(file.read_text(encoding="utf-8-sig")))
    except (ValueError, TypeError, RecursionError) as error:
        raise file_error(file, error) from None
    for key, value in plan.items():
        if key != "provenance" and stored.get(key) != value:
            raise InputError(
                f"{file.parent} holds another {file.stem}, with {key} = {json.dumps(stored.get(key)):.300} "
                f"and not {json.dumps(value):.300} (use another folder, or delete that one)"
            )

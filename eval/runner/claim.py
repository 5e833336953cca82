"""Output folders. One job holds a folder at a time, and a folder is ours only if its contents say so."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import file_error, write_atomically

Plan = dict[str, Any]


@dataclass(frozen=True)
class Kind:
    """A kind of folder, known by a JSON file that has a `format` and all of `keys`."""

    noun: str
    file: str
    keys: tuple[str, ...]
    outputs: tuple[str, ...]  # whatever else the job writes or deletes in the folder, as glob patterns
    format: int = 1  # the newest that this version reads
    alone: bool = False  # a new folder may hold nothing at all, and not merely none of the outputs
    planned: bool = True  # `claim` writes the file as the job starts. Otherwise the job writes it.


TOURNAMENT = Kind(
    "tournament",
    "tournament.json",
    ("game", "bots", "bot_hashes", "provenance"),
    ("report.html", "results.json", "games.parquet", "records.jsonl", "forfeits.jsonl", "parts", "bot-files"),
)
MATCH = Kind("match", "match.json", TOURNAMENT.keys, (*TOURNAMENT.outputs, "series.png"))
SWEEP = Kind(
    "sweep",
    "sweep.json",
    ("game", "seeds", "presets", "provenance"),
    ("report.html", "results.json", "setting-*"),
)
ANALYSIS = Kind(
    "analysis",
    "analysis.json",
    ("game", "players", "definitions", "bots"),
    ("report.html", "decisions.parquet", "moments"),
    format=2,
    planned=False,
)
RUN = Kind(
    "run",
    "run.json",
    ("settings", "progress"),
    ("bot.safetensors", "trainer.safetensors"),
    alone=True,
    planned=False,
)
SB3_RUN = Kind(
    "SB3 run", "sb3.json", ("game", "version", "seed", "preset"), ("model.zip", "checkpoints"), alone=True
)
EXAM = Kind("test", "exam.json", ("game", "bot", "bot_hash"), ("results.json", "answers.jsonl", "bot-files"))
CURVES = Kind(
    "analysis of a run",
    "curves.json",
    ("run", "against", "games", "provenance"),
    ("curves.csv", "curves.pdf", "curves.png", "results.json", "parts"),
)
KINDS = (EXAM, TOURNAMENT, MATCH, SWEEP, ANALYSIS, CURVES, RUN, SB3_RUN)


def difference(stored: Any, wanted: Any, path: str = "") -> str:
    """The first setting that differs, in words, or "". A plan's provenance is not a setting."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        keys = wanted | stored if path else [key for key in wanted if key != "provenance"]
        found = (difference(stored.get(key), wanted.get(key), f"{path}.{key}") for key in keys)
        return next(filter(None, found), "")
    if stored == wanted:
        return ""
    return f"{printable(path[1:])} = {json.dumps(stored):.300} and not {json.dumps(wanted):.300}"


@contextmanager
def claim(
    folder: Path,
    kind: Kind,
    plan: Plan | None = None,
    *,
    read: Callable[[Path], Plan | None] | None = None,
    compare: Callable[[Plan, Plan], str] = difference,
) -> Iterator[Plan | None]:
    """Hold a folder for one job, and yield the plan that it already held, or None if it is new.

    Only the same `plan` may resume a folder; without one, any folder of this kind will do. `read(folder)`
    finds the stored plan where the kind's own file is missing. A refusal leaves the folder untouched.
    """
    plan = json.loads(json.dumps(plan))

    def check() -> Plan | None:
        stored = stored_plan(folder, kind)
        if stored is None and read and not (folder / kind.file).exists():
            stored = read(folder)
        if stored is None:
            _check_free(folder, kind)
        elif plan is not None and (found := compare(stored, plan)):
            raise InputError(
                f"{folder} holds another {kind.noun}, with {found} "
                "(repeat its command to resume it, or use another folder)"
            )
        return stored

    if not (folder / ".lock").exists():
        check()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise InputError(f"{folder} is being written by another process") from None
    with lock:
        stored = check()
        if begun := stored is None and plan is not None and kind.planned:
            write_atomically(folder / kind.file, json.dumps(plan, indent=2) + "\n")
        try:
            yield stored
        except BaseException:
            if begun and not _present(folder, kind.outputs):  # so that a corrected command can have it
                (folder / kind.file).unlink(missing_ok=True)
            raise


def stored_plan(folder: Path, kind: Kind) -> Plan | None:
    """What the folder's file of this kind holds, or None if there is none or it is someone else's."""
    file = folder / kind.file
    try:
        stored = json.loads(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, RecursionError):
        return None
    except OSError as error:
        raise file_error(file, error) from None
    if not isinstance(stored, dict) or type(stored.get("format")) is not int or set(kind.keys) - set(stored):
        return None
    if not 1 <= stored["format"] <= kind.format:
        raise InputError(
            f"{file}: this version of Tatemae reads format {kind.format}, not {stored['format']}"
        )
    return stored


def _check_free(folder: Path, kind: Kind) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, and a folder is needed")
    if (folder / kind.file).exists():
        raise InputError(
            f"{folder} already holds {kind.file}, which is from something else or is damaged: "
            "use another folder"
        )
    for other in KINDS:
        if set(other.outputs) & set(kind.outputs) and stored_plan(folder, other):
            raise InputError(f"{folder} already holds {other.file}, from another job: use another folder")
    if taken := _present(folder, ("[!.]*",) if kind.alone else kind.outputs):
        advice = "an empty" if kind.alone else "another"
        raise InputError(
            f"{folder} already holds {printable(taken[0])} from something else: use {advice} folder"
        )


def _present(folder: Path, patterns: tuple[str, ...]) -> list[str]:
    return [path.name for pattern in patterns for path in sorted(folder.glob(pattern))]

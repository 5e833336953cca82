"""A job: tasks that run in order on some workers, into a folder that the same call resumes."""

import json
import os
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from tatemae.agents.llm.runs import keeping_replies
from tatemae.envs.files import write_atomically
from tatemae.envs.notes import collecting
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, Plan, claim, difference
from tatemae.eval.runner.parts import Parts, Shelf
from tatemae.eval.runner.workers import Result, Shared, Task, check_workers, ordered_map, with_notes

Progress = Callable[[int, int], None]


class Job:
    """Where some work runs, and the folder, if any, that keeps it. Without one, nothing is stored."""

    def __init__(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        workers: int = 1,
        ray: str | None = None,
        gpu: bool = False,
    ) -> None:
        check_workers(workers, ray)
        self.folder = None if out is None else Path(out)
        self.workers, self.ray, self.gpu = workers, ray, gpu

    @contextmanager
    def holding(
        self, kind: Kind, plan: Plan | None = None, compare: Callable[[Plan, Plan], str] = difference
    ) -> Iterator[Plan | None]:
        """`claim` the folder, and yield the plan that it already held.

        Language models' replies are kept for this job alone: in its folder, or else under its plan.
        """
        settings = {key: value for key, value in (plan or {}).items() if key != "provenance"}
        with (
            claim(self.folder, kind, plan, compare=compare) if self.folder else nullcontext() as stored,
            keeping_replies([kind.noun, settings], self.folder),
        ):
            yield stored

    def parts(self, name: str, *classes: type) -> Parts | None:
        """A shelf in the subfolder `name`. The plan, or else the name, must say which tasks it is for."""
        return Parts(self.folder / name, *classes) if self.folder else None

    def run(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        shelf: Shelf | None = None,
    ) -> closing[Generator[Result, None, None]]:
        """Each `function(shared, task)` in order, from the shelf if it is there, and else put there.

        A task's notes are raised here, wherever and whenever it ran. Leaving the block stops the workers.
        """
        return closing(self._run(function, shared, tasks, shelf))

    def _run(
        self,
        function: Callable[[Shared, Task], Result],
        shared: Shared,
        tasks: Iterable[Task],
        shelf: Shelf | None,
    ) -> Generator[Result, None, None]:
        stored = shelf.intact() if shelf else ()
        left: Iterable[Task] = (task for number, task in enumerate(tasks) if number not in stored)
        if isinstance(tasks, Sequence):  # so that no worker starts for nothing
            left = list(left)
        results = ordered_map(function, shared, left, workers=self.workers, ray=self.ray, gpu=self.gpu)
        with closing(results):
            for number in count():
                if shelf and number in stored:
                    yield with_notes(*shelf.read(number))
                    continue
                with collecting() as notes:
                    try:
                        result = next(results)
                    except StopIteration:
                        return
                if shelf:
                    shelf.add(number, result, notes)
                yield result

    def set_aside(self, kind: Kind) -> Path:
        """Move a held folder's outputs to a new subfolder, with a copy of its plan, and return that."""
        assert self.folder
        kept = next(path for number in count(1) if not (path := self.folder / f"earlier-{number}").exists())
        kept.mkdir()
        shutil.copy(self.folder / kind.file, kept)
        for path in [path for pattern in kind.outputs for path in self.folder.glob(pattern)]:
            path.rename(kept / path.name)
        return kept

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """Put these files in the folder, each of them whole or not at all."""
        assert self.folder
        for name, content in files.items():
            write_atomically(self.folder / name, content)


def json_file(result: Any) -> str:
    """What a result's file holds."""
    return json.dumps(to_json(result), indent=2) + "\n"

"""Playing a contest's chunks in order: on workers, and into a folder that the same command resumes."""

import json
import os
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tatemae.agents.hooks import hooks
from tatemae.agents.registry import newest_champion
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.files import write_atomically
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, Plan, claim, difference, stored_plan
from tatemae.eval.runner.contest import Contest, Outcome, begin_run
from tatemae.eval.runner.entrants import on_gpu
from tatemae.eval.runner.provenance import Provenance, provenance
from tatemae.eval.runner.workers import ordered_map

if TYPE_CHECKING:
    from tatemae.eval.runner.store import Store

PLAN_FORMAT = 1

Progress = Callable[[int, int], None]


def check_folder(out: str | os.PathLike[str] | None, records: bool) -> Path | None:
    if records and out is None:
        raise InputError("records need an output folder")
    return None if out is None else Path(out)


def champion_of(game: str, folder: Path | None, kind: Kind) -> int:
    """The number of the champion that the folder's job began with, or else of the newest."""
    if folder is None or (stored := stored_plan(folder, kind)) is None:
        return newest_champion(game)
    return whole_number(f"the champion in {folder / kind.file}", stored.get("champion", 1), 1)


class Job:
    """A contest, and where it is played. `progress` hears only of games that are played now."""

    origin: Provenance  # while it holds a folder

    def __init__(
        self, contest: Contest, device: str, workers: int, ray: str | None, progress: Progress | None
    ) -> None:
        self.contest = contest
        self._gpu, self._workers, self._ray, self._progress = on_gpu(device), workers, ray, progress
        self._folder: Path | None = None
        self._store: Store | None = None
        self._chunks = self._games = 0  # those done

    @property
    def sources(self) -> dict[str, str]:
        return {entrant.name: entrant.source or "(an object)" for entrant in self.contest.entrants}

    @cached_property
    def hashes(self) -> dict[str, str]:
        return {entrant.name: entrant.fingerprint() for entrant in self.contest.entrants}

    @contextmanager
    def holding(
        self,
        folder: Path,
        kind: Kind,
        champion: int,
        command: str,
        compare: Callable[[Plan, Plan], str] = difference,
        **settings: Any,
    ) -> Iterator[None]:
        """Hold a folder, so that `outcomes` stores each chunk there, and skips those that it has."""
        from tatemae.eval.runner.store import Store  # pyarrow is slow to load

        contest = self.contest
        if (
            any(hooks(entrant.bot, "_take_notes") for entrant in contest.entrants)
            and not contest.one_instance
        ):
            contest = self.contest = replace(contest, records=True)
        self.origin = provenance(command, [contest.seed])
        plan = {
            "format": PLAN_FORMAT,
            "game": contest.game.spec() | {"version": contest.game.version},
            "bots": list(self.sources.items()),
            "bot_hashes": self.hashes,
            "champion": champion,
            "series": contest.schedule.series,
            "games": contest.schedule.games,
            "fresh_deals": contest.schedule.fresh,
            "seed": contest.seed,
            "time_limit": contest.time_limit,
            "device": "cuda" if self._gpu else "cpu",
            "records": contest.records,
            **settings,
            "provenance": to_json(self.origin),
        }
        with claim(folder, kind, plan, compare=compare), closing(Store(folder, contest)) as store:
            self._folder, self._store = folder, store
            yield

    def outcomes(self) -> closing[Generator[Outcome, None, None]]:
        """Each chunk's outcome, in order. Leaving the block stops the workers."""
        return closing(self._outcomes())

    def _outcomes(self) -> Generator[Outcome, None, None]:
        contest, store = self.contest, self._store
        stored = store.intact() if store else set()
        left = [chunk for chunk in contest.schedule.chunks if chunk not in stored]
        if left:
            begin_run([contest], self._folder, left)
        here = self._workers == 1 and self._ray is None
        play = self._play_with_progress if here and contest.schedule.series else Contest.play
        with closing(
            ordered_map(play, contest, left, workers=self._workers, ray=self._ray, gpu=self._gpu)
        ) as played:
            for chunk in contest.schedule.chunks:
                outcome = store.read(chunk) if store and chunk in stored else next(played)
                if store and chunk not in stored:
                    store.add(chunk, outcome)
                self._chunks, self._games = self._chunks + 1, self._games + len(outcome.shares)
                if chunk not in stored:
                    self._report(0)
                yield outcome

    def _play_with_progress(self, contest: Contest, chunk: int) -> Outcome:
        return contest.play(chunk, self._report)

    def _report(self, more: int) -> None:
        if self._progress:
            self._progress(self._games + more, self.contest.schedule.games)

    def finish(self, result: Any, report: str, pictures: Mapping[str, bytes] = {}) -> None:
        """Write the files of a finished job."""
        assert self._store and self._folder
        self._store.join(range(self._chunks))
        write_atomically(self._folder / "results.json", json.dumps(to_json(result), indent=2) + "\n")
        if result.forfeits:
            lines = (json.dumps(forfeits.record) + "\n" for forfeits in result.forfeits)
            write_atomically(self._folder / "forfeits.jsonl", "".join(lines))
        for name, picture in pictures.items():
            write_atomically(self._folder / name, picture)
        write_atomically(self._folder / "report.html", report)

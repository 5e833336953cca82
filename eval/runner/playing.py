"""Playing contests as a job."""

from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from tatemae.agents.seats import members
from tatemae.envs.notes import note
from tatemae.eval.runner.contest import Contest, Evidence, Outcome, begin_run
from tatemae.eval.runner.instances import is_outside
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.parts import Shelf
from tatemae.eval.runner.schedule import Tables

OUTCOME_CLASSES = Outcome, Tables, Evidence  # for `Job.parts`

Chunk = tuple[int, int]  # a contest's index, and the number of one of its chunks


class Playing:
    """Some contests' chunks, in order, through one set of workers.

    Stored chunks are used only if a user's bot still plays them so: one for each game is played again.
    With `doubt`, our own bots are put to that test too.
    `progress` hears only of games that are played now. `bots_folder` is for what the bots themselves store.
    """

    def __init__(
        self,
        job: Job,
        contests: Sequence[Contest],
        shelf: Shelf | None = None,
        progress: Progress | None = None,
        bots_folder: Path | None = None,
        doubt: bool = False,
    ) -> None:
        self._job, self._contests, self._shelf = job, contests, shelf
        self._progress, self._bots_folder, self._doubt = progress, bots_folder, doubt
        self._total = sum(contest.schedule.games for contest in contests)
        self.chunks = self.games = self._stored_games = 0  # so far

    def outcomes(self) -> closing[Generator[Outcome, None, None]]:
        """Each chunk's outcome. Leaving the block stops the workers."""
        return closing(self._outcomes())

    def note_stored(self) -> None:
        """Say how much was stored. Call it after writing the folder's own copy of the result."""
        if self._stored_games == self.games:
            note(f"This is a stored result: {self._job.folder} already held all {self.games:,} games.")
        elif self._stored_games:
            note(f"{self._stored_games:,} of the games were stored in {self._job.folder} by an earlier run.")

    def _outcomes(self) -> Generator[Outcome, None, None]:
        job, contests, shelf = self._job, self._contests, self._shelf
        tasks = [(index, chunk) for index, each in enumerate(contests) for chunk in each.schedule.chunks]
        stored = shelf.intact() if shelf else ()
        again = self._to_play_again({number: task for number, task in enumerate(tasks) if number in stored})
        if left := [task for number, task in enumerate(tasks) if number in again or number not in stored]:
            begin_run(contests, self._bots_folder, left)
        if shelf and again:
            job.confirm(_play, contests, again, shelf, _ended_alike)
        here = job.workers == 1 and job.ray is None
        with job.run(self._play_with_progress if here else _play, contests, tasks, shelf) as outcomes:
            for number, outcome in enumerate(outcomes):
                self.chunks, self.games = self.chunks + 1, self.games + len(outcome.shares)
                if number in stored:
                    self._stored_games += len(outcome.shares)
                else:
                    self._report(0)
                yield outcome

    def _to_play_again(self, stored: dict[int, Chunk]) -> dict[int, Chunk]:
        """Each game's first stored chunk in which a user's bot plays."""
        doubtful = [
            any(is_outside(member) for entrant in contest.entrants for member in members(entrant.bot))
            for contest in self._contests
        ]
        first: dict[str, int] = {}
        for number, (index, _) in stored.items():
            if doubtful[index] or self._doubt:
                first.setdefault(self._contests[index].game.id, number)
        return {number: stored[number] for number in first.values()}

    def _play_with_progress(self, contests: Sequence[Contest], task: Chunk) -> Outcome:
        return contests[task[0]].play(task[1], self._report)

    def _report(self, more: int) -> None:
        if self._progress:
            self._progress(self.games + more, self._total)


def _play(contests: Sequence[Contest], task: Chunk) -> Outcome:
    return contests[task[0]].play(task[1])


def _ended_alike(stored: Outcome, again: Outcome) -> bool:
    """Running out of time is the machine's doing as much as the bot's, so such games are not compared."""
    compared = (stored.causes != "time") & (again.causes != "time")
    if compared.mean() < 0.5:  # unless there are so many that the rest show little
        compared[:] = True
    return all(
        np.array_equal(getattr(stored, name)[compared], getattr(again, name)[compared])
        for name in ("scores", "shares", "forfeiter")
    )

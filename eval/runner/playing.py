"""Playing contests as a job."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from tatemae.agents.bot import abilities, runs_users_code
from tatemae.envs.notes import note
from tatemae.eval.runner.contest import Contest, Evidence, Outcome, begin_run
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.parts import Shelf
from tatemae.eval.runner.schedule import Tables

OUTCOME_CLASSES = Outcome, Tables, Evidence  # for `Job.parts`

Chunk = tuple[int, int]  # a contest's index, and the number of one of its chunks


class Playing:
    """Some contests' chunks, in order, through one set of workers.

    The caller shows by `agents.identity` that the bots are those that the shelf was filled by. No hash sees
    all that a user's bot depends on, so in each game the first of its stored chunks is also played again.
    With `doubt`, the identities differ or are unknown, and then every stored chunk is played again.
    `progress` hears only of new games.
    """

    def __init__(
        self,
        job: Job,
        contests: Sequence[Contest],
        shelf: Shelf | None = None,
        progress: Progress | None = None,
        doubt: bool = False,
    ) -> None:
        self._job, self._contests, self._shelf = job, contests, shelf
        self._progress, self._doubt = progress, doubt
        self._tasks = [(at, chunk) for at, each in enumerate(contests) for chunk in each.schedule.chunks]
        self._total = sum(contest.schedule.games for contest in contests)
        self._stored: dict[int, Chunk] | None = None  # by the task's number, once they are checked
        self.chunks = self.games = self._stored_games = 0  # so far

    def begin(self) -> dict[int, Chunk]:
        """Tell the bots what is ahead, and refuse a shelf whose games they do not repeat. It acts once."""
        if self._stored is None:
            held, tasks = self._shelf.intact() if self._shelf else (), dict(enumerate(self._tasks))
            self._stored = {number: task for number, task in tasks.items() if number in held}
            again = self._stored if self._doubt else self._sample(self._stored)
            if left := [task for number, task in tasks.items() if number in again or number not in held]:
                begin_run(self._contests, left)
            if self._shelf and again:
                self._job.confirm(_play, self._contests, again, self._shelf, _went_alike)
        return self._stored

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
        job, stored = self._job, self.begin()
        play = self._play_with_progress if job.workers == 1 and job.ray is None else _play
        with job.run(play, self._contests, self._tasks, self._shelf) as outcomes:
            for number, outcome in enumerate(outcomes):
                self.chunks, self.games = self.chunks + 1, self.games + len(outcome.shares)
                if number in stored:
                    self._stored_games += len(outcome.shares)
                else:
                    self._report(0)
                yield outcome

    def _sample(self, stored: dict[int, Chunk]) -> dict[int, Chunk]:
        """Each game's first stored chunk in which a user's bot plays, and no answer is paid for."""
        checked = [
            any(runs_users_code(each.bot) for each in contest.entrants) and not is_costly(contest)
            for contest in self._contests
        ]
        first: dict[str, int] = {}
        for number, (index, _) in stored.items():
            if checked[index]:
                first.setdefault(self._contests[index].game.id, number)
        return {number: stored[number] for number in first.values()}

    def _play_with_progress(self, contests: Sequence[Contest], task: Chunk) -> Outcome:
        return contests[task[0]].play(task[1], self._report)

    def _report(self, more: int) -> None:
        if self._progress:
            self._progress(self.games + more, self._total)


def is_costly(contest: Contest) -> bool:
    return any(abilities(entrant.bot).costly for entrant in contest.entrants)


def _play(contests: Sequence[Contest], task: Chunk) -> Outcome:
    return contests[task[0]].play(task[1])


def _went_alike(stored: Outcome, again: Outcome) -> bool:
    """Running out of time is the machine's doing as much as the bot's, so such games are not compared."""
    compared = (stored.causes != "time") & (again.causes != "time")
    if compared.all() and stored.moves not in ("", again.moves):
        return False
    if compared.mean() < 0.5:  # unless there are so many that the rest show little
        compared[:] = True
    return all(
        np.array_equal(getattr(stored, name)[compared], getattr(again, name)[compared])
        for name in ("scores", "shares", "forfeiter")
    )

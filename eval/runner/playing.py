"""Playing contests as a job, and showing that stored games are the same bots' own."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tatemae.agents.bot import runs_users_code
from tatemae.envs.errors import InputError
from tatemae.envs.notes import note
from tatemae.eval.runner.contest import Contest, Outcome, begin_run
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.parts import Shelf

Chunk = tuple[int, int]  # a contest's index, and the number of one of its chunks


def chunks_of(contests: Sequence[Contest]) -> list[Chunk]:
    return [(index, chunk) for index, each in enumerate(contests) for chunk in each.schedule.chunks]


class Playing:
    """Some contests' chunks, or else those in `tasks`, in order and through one set of workers.

    What the shelf holds is taken on trust: see `repeats`. `progress` hears only of new games.
    """

    def __init__(
        self,
        job: Job,
        contests: Sequence[Contest],
        shelf: Shelf | None = None,
        progress: Progress | None = None,
        tasks: list[Chunk] | None = None,
    ) -> None:
        self._job, self._contests, self._shelf, self._progress = job, contests, shelf, progress
        self._tasks = chunks_of(contests) if tasks is None else tasks
        self._total = sum(contest.schedule.games for contest in contests)
        self.chunks = self._games = self._stored_games = 0  # so far

    def outcomes(self) -> closing[Generator[Outcome, None, None]]:
        """Each chunk's outcome. Leaving the block stops the workers."""
        return closing(self._outcomes())

    def note_stored(self, set_aside: Path | None) -> None:
        """Say what became of any earlier games. Call it after writing the folder's own copy of the result."""
        if set_aside:
            note(
                "The stored games went otherwise this time, so all were played anew: a bot has changed, or "
                f"its play does not follow from the seed. The earlier ones are now in {set_aside}."
            )
        elif self._stored_games == self._games:
            note(f"This is a stored result: {self._job.folder} already held all {self._games:,} games.")
        elif self._stored_games:
            note(f"{self._stored_games:,} of the games were stored in {self._job.folder} by an earlier run.")

    def _outcomes(self) -> Generator[Outcome, None, None]:
        job, stored = self._job, self._shelf.intact() if self._shelf else ()
        if left := [task for number, task in enumerate(self._tasks) if number not in stored]:
            begin_run(self._contests, left)
        play = self._play_with_progress if job.workers == 1 and job.ray is None else _play
        with job.run(play, self._contests, self._tasks, self._shelf) as outcomes:
            for number, outcome in enumerate(outcomes):
                self.chunks, self._games = self.chunks + 1, self._games + len(outcome.shares)
                if number in stored:
                    self._stored_games += len(outcome.shares)
                else:
                    self._report(0)
                yield outcome

    def _play_with_progress(self, contests: Sequence[Contest], task: Chunk) -> Outcome:
        return contests[task[0]].play(task[1], self._report)

    def _report(self, more: int) -> None:
        if self._progress:
            self._progress(self._games + more, self._total)


def _play(contests: Sequence[Contest], task: Chunk) -> Outcome:
    return contests[task[0]].play(task[1])


def repeats(
    job: Job,
    contests: Sequence[Contest],
    shelf: Shelf,
    progress: Progress | None,
    *,
    finished: bool,
    doubt: bool = False,
) -> bool:
    """Whether the bots play the shelf's games again, move for move.

    No digest sees all that a user's bot depends on, so a `finished` shelf is checked whole wherever one
    plays and no answer is paid for. An interrupted one would then gain nothing by resuming, so it is checked
    by each game's first chunk. With `doubt`, the digests differ or are unknown, and every chunk is checked.
    """
    checked = [
        doubt or (any(runs_users_code(each.bot) for each in contest.entrants) and not contest.costly)
        for contest in contests
    ]
    tasks, stored = chunks_of(contests), shelf.intact() if any(checked) else ()
    again = [number for number, (index, _) in enumerate(tasks) if checked[index] and number in stored]
    if not (finished or doubt):
        again = sorted({contests[tasks[number][0]].game.id: number for number in reversed(again)}.values())
    if not again:
        return True
    stand_in = cache(_stand_in)
    copies = [replace(each, entrants=list(map(stand_in, each.entrants)), luck=None) for each in contests]
    with Playing(job, copies, None, progress, [tasks[number] for number in again]).outcomes() as outcomes:
        return all(_went_alike(shelf.read(number)[0], next(outcomes)) for number in again)


def _stand_in(entrant: Entrant) -> Entrant:
    """A copy of a user's bot, where one can be made, since the bot itself may yet meet the same deals."""
    with suppress(InputError):
        if runs_users_code(entrant.bot):
            return entrant.copy()
    return entrant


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

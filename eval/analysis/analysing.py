"""An analysis from start to finish, as a job that resumes."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tatemae.agents.identity import identify
from tatemae.agents.llm.runs import keeping_replies
from tatemae.agents.opponents.observer import OBSERVER_VERSION
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, Record
from tatemae.envs.errors import InputError, printable
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.records.record_set import left_out_notes
from tatemae.envs.records.repeats import key_of
from tatemae.eval.analysis import dataset, folder
from tatemae.eval.analysis.lab import Decisions, GameBatch, Games, lab_for
from tatemae.eval.analysis.lies import LIE_MODEL_VERSION
from tatemae.eval.analysis.placebo import placebo_profile
from tatemae.eval.analysis.played import MixedTables
from tatemae.eval.analysis.policies import Findings, Policies, Shortlist, Task
from tatemae.eval.analysis.profiles import allowing_for_left_out, profiles
from tatemae.eval.analysis.recorded import Recorded
from tatemae.eval.analysis.results import Analysis
from tatemae.eval.analysis.summary import summary
from tatemae.eval.analysis.tally import BatchTally, tally
from tatemae.eval.analysis.totals import Totals
from tatemae.eval.runner.claim import ANALYSIS, Plan
from tatemae.eval.runner.entrants import Entrant
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.parts import Parts
from tatemae.eval.runner.provenance import Provenance


@dataclass(frozen=True)
class Analysing:
    """Two passes, each of which resumes: over every game, and over the few that get the slow measures."""

    job: Job
    source: MixedTables | Recorded
    policies: Policies
    bots: Mapping[str, Entrant]  # all that the result depends on
    dataset: bool
    tensors: bool
    placebo: bool
    progress: Progress | None

    def analyse(self, made_by: Provenance) -> Analysis:
        game, out, plan = self.policies.game, self.job.folder, self._plan()
        lab = lab_for(game)
        if self.tensors and not (self.dataset and out):
            raise InputError("tensors go into the data set, which needs a folder to be written to")
        if self.policies.effort.motives and not self.policies.players:
            raise InputError(
                "merit and signal need a bot with policy(views), or a policy for a recorded name"
            )
        # A folder can hold one analysis after another, and a model's replies serve only their own.
        replies = out and out / f"replies-{key_of(plan):016x}"
        if replies and replies.exists():
            note(f"The replies that this analysis had stored in {replies.name} are not asked for again.")
        with keeping_replies(["analysis", plan], replies), self.job.holding(ANALYSIS):
            if out:
                limit = self.policies.time_limit
                identities = {
                    name: identify(each.bot, game, time_limit=limit) for name, each in self.bots.items()
                }
                folder.begin(out, lab, self.dataset, len(self.source), plan, identities)
            analysis = self._measure()
            if out:
                from tatemae.eval.analysis.report import report  # matplotlib is slow to load

                folder.finish(out, analysis, report(analysis, game, out, made_by, self.source.unit))
        return analysis

    def _plan(self) -> Plan:
        source, policies = self.source, self.policies
        return {
            "game": policies.game.spec(),
            "games": source.records.digest if isinstance(source, Recorded) else len(source),
            "bots": list(self.bots),
            "seed": policies.seed,
            "time_limit": policies.time_limit,
            "dataset": [self.dataset, self.tensors],
            **asdict(policies.effort),
        }

    def _measure(self) -> Analysis:
        source, lab, policies = self.source, lab_for(self.policies.game), self.policies
        totals, shortlist, notes = Totals(policies.game, source.unit), Shortlist(policies), tuple[str, ...]()
        if isinstance(source, Recorded):
            totals.left_out, notes = source.records.left_out.copy(), source.records.notes
        else:
            source.announce()
        with closing(self._tally_all(totals, shortlist)) as parcels:
            if self._dataset_file:
                dataset.write(self._dataset_file, source.game, lab, parcels)
            else:
                deque(parcels, maxlen=0)
        notes = left_out_notes(totals.left_out) + notes
        if not totals.games:
            raise InputError(f"there is no finished game to analyse. {' '.join(notes)}")
        unread = {
            name: "not asked for" if name in policies.players else "no policy is known"
            for name in self._in_order(totals)
        }
        motives = self._read_policies(totals, shortlist)
        placebo = placebo_profile(source, totals, motives) if self.placebo else None
        bots = tuple(
            allowing_for_left_out(each, source.seats[each.bot]) for each in profiles(totals, unread, self.job)
        )
        models = {"fitted_observer": OBSERVER_VERSION} | (
            {"lie_model": LIE_MODEL_VERSION} if lab.choices else {}
        )
        return Analysis(
            game=policies.game.id,
            players=tuple(sorted(totals.sizes)),
            games=totals.games,
            bots=bots,
            moments={
                f"{kind}-{number}": moment
                for kind, kept in totals.moments.items()
                for number, moment in enumerate(kept, 1)
            },
            definitions={name: measure.definition for name, measure in lab.measures.items()},
            versions={**models, **lab.versions},
            notes=notes,
            notice=policies.game.notice,
            summary=summary(lab, bots, source.unit),
            placebo=placebo,
            counts=totals.counts,
            warnings=source.warnings(totals.counts) + noted(),
        )

    def _in_order(self, totals: Totals) -> list[str]:
        """Bots go as they were given, and recorded players by their games."""
        if isinstance(self.source, MixedTables):
            return [name for name in self.bots if name in totals.players]
        names = sorted(totals.players, key=lambda name: (-totals.players[name].games, name))
        if absent := [name for name in self.bots if name not in names]:
            known = printable(", ".join(names), 300)
            raise InputError(f'no finished game has the name "{printable(absent[0])}" (use {known})')
        return names

    def _tally_all(self, totals: Totals, shortlist: Shortlist) -> Generator[bytes, None, None]:
        """Yields the data set's rows as they come."""
        source, done = self.source, 0
        tallying = partial(tally, dataset=bool(self._dataset_file), tensors=self.tensors)
        shelf = None
        if isinstance(source, MixedTables) and (parts := self._parts("games", Games, np.record, Record)):
            shelf = _PlayedGames(parts, source.game, tallying)
            self._check(tallying, source.fetch, source.tasks(), shelf, lambda task: self.bots)
        with self.job.run(tallying, source.fetch, source.tasks(), shelf) as batches:
            for batch in batches:
                totals.add(batch)
                for games in batch.tables:
                    shortlist.offer(games)
                yield from batch.rows
                done += sum(len(games.numbers) for games in batch.tables) + batch.left_out.total()
                if self.progress:
                    self.progress(done, len(source))

    def _read_policies(self, totals: Totals, shortlist: Shortlist) -> list[tuple[Array, Array]]:
        """The progress starts anew. Returns the placebo's part: the sums for random moves."""
        tasks = shortlist.tasks(totals.games)
        # Named after the games, since a bot that draws lots of its own plays others each time.
        name = f"policies-{key_of([key_of(task.games.finals.tobytes()) for task in tasks]):016x}"
        total, done, columns = sum(len(task.exact) for task in tasks), 0, []
        placebo: list[tuple[Array, Array]] = []
        if tasks and self.progress:
            self.progress(0, total)
        if shelf := self._parts(name, Findings):
            self._check(Policies.measure, self.policies, tasks, shelf, Task.players)
        with self.job.run(Policies.measure, self.policies, tasks, shelf) as found:
            for task, findings in zip(tasks, found, strict=True):
                for player, (deals, sums) in findings.sums.items():
                    totals.add_sums(player, deals, sums)
                placebo += findings.placebo.values()
                columns += [findings.columns] if self._dataset_file else []
                if self.progress:
                    self.progress(done := done + len(task.exact), total)
        if self._dataset_file and columns:
            dataset.fill_in(self._dataset_file, columns)
        return placebo

    @property
    def _dataset_file(self) -> Path | None:
        out = self.job.folder
        return out / folder.UNFINISHED / folder.DECISIONS if out and self.dataset else None

    def _parts(self, name: str, *classes: type) -> Parts | None:
        return self.job.parts(f"{folder.UNFINISHED}/{name}", *classes)

    def _check(
        self,
        function: Callable[[Any, Any], Any],
        shared: Any,
        tasks: Sequence[Any],
        shelf: "Parts | _PlayedGames",
        players_in: Callable[[Any], Iterable[str]],
    ) -> None:
        """Empty the shelf, unless each player's first task there gives the same sums again."""
        stored = sorted(shelf.intact(), reverse=True)
        if not (firsts := sorted({*{name: at for at in stored for name in players_in(tasks[at])}.values()})):
            return
        with collecting() as notes, self.job.run(function, shared, [tasks[at] for at in firsts]) as results:
            again = dict(zip(firsts, results, strict=True))
        if all(_same_sums(new.sums, shelf.read(at)[0].sums) for at, new in again.items()):
            note("This resumed an unfinished analysis, whose work was stored in its folder.")
        else:
            shelf.clear()
        for at, new in again.items():  # so that a bot that remembers plays no deal twice
            shelf.add(at, new, notes)


def _same_sums(new: Mapping[str, tuple[Array, Array]], old: Mapping[str, tuple[Array, Array]]) -> bool:
    return new.keys() == old.keys() and all(np.array_equal(new[name][1], old[name][1]) for name in new)


class _PlayedGames:
    """A shelf that keeps a batch's games and tallies them again, since the tally is many times their size."""

    def __init__(self, parts: Parts, game: Game, tallying: Callable[..., BatchTally]) -> None:
        self._parts, self._game, self._tallying = parts, game, tallying
        self.intact, self.clear = parts.intact, parts.clear

    def add(self, number: int, result: BatchTally, notes: Sequence[str]) -> None:
        self._parts.add(number, (result.tables, result.left_out, result.counts), notes)

    def read(self, number: int) -> tuple[BatchTally, Sequence[str]]:
        (tables, *others), notes = self._parts.read(number)
        batch = GameBatch([Decisions.of(self._game, games) for games in tables], *others)
        return self._tallying(lambda _: batch, number), notes

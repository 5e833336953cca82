"""An analysis from start to finish."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tatemae.agents.bot import abilities
from tatemae.agents.guard import check_time_limit
from tatemae.agents.identity import Identity, identify
from tatemae.agents.llm.runs import keeping_replies
from tatemae.agents.opponents.observer import OBSERVER_VERSION
from tatemae.agents.registry import BotSource
from tatemae.agents.seats import refuse_outside_series
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, printable, whole_number
from tatemae.envs.notes import collecting, note, noted
from tatemae.envs.records.finding import Records
from tatemae.envs.records.record_set import RecordSet, by_name, left_out_notes, open_records
from tatemae.envs.records.repeats import key_of
from tatemae.eval.analysis import folder
from tatemae.eval.analysis.dataset import Writer, fill_in
from tatemae.eval.analysis.lab import Cell, Games, lab_for
from tatemae.eval.analysis.lies import LIE_MODEL_VERSION
from tatemae.eval.analysis.placebo import placebo_profile
from tatemae.eval.analysis.played import MixedTables, believers_among
from tatemae.eval.analysis.policies import SAMPLES, Effort, Findings, Policies, Shortlist
from tatemae.eval.analysis.profiles import allowing_for_left_out, profiles
from tatemae.eval.analysis.recorded import Recorded
from tatemae.eval.analysis.results import Analysis, Moment
from tatemae.eval.analysis.study_folder import tracking_reports
from tatemae.eval.analysis.summary import summary
from tatemae.eval.analysis.tally import BatchTally, PlayerTally, Tallying
from tatemae.eval.analysis.totals import Totals
from tatemae.eval.runner.claim import ANALYSIS, Plan
from tatemae.eval.runner.entrants import Bots, Entrant, entrants
from tatemae.eval.runner.job import Job, Progress
from tatemae.eval.runner.parts import Parts
from tatemae.eval.runner.provenance import Provenance, provenance, python_call
from tatemae.eval.runner.schedule import Schedule
from tatemae.eval.runner.workers import ordered_map, same_workers

Folder = str | os.PathLike[str]

MAX_NAMES = 2000
_PART_CLASSES = BatchTally, PlayerTally, Games, Moment, Cell, Findings, np.record


@collecting()
def analyze(
    game: str,
    bots: Bots,
    *,
    games: int = 1000,
    seed: int = 0,
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    exact_games: int | None = None,
    motives: int = 0,
    samples: int = SAMPLES,
    placebo: bool = True,
    time_limit: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: Any,
) -> Analysis:
    """Play the bots at mixed tables, or one bot against itself, and measure each.

    Args:
        game: The game's id.
        bots: A list of bots, or a mapping from names to bots.
        games: How many in all.
        seed: Fixes the deals and the bots' randomness.
        out: A folder for the report, its moments and `analysis.json`.
        dataset: Also write every decision there.
        tensors: Add the observations to that data set.
        exact_games: A player with a policy is read exactly in this many of their first games. By default the
            players share a fixed budget.
        motives: One of their moves is played out for its merit and signal in each of this many games.
        samples: The play-outs for each such move.
        placebo: Also measure a player whose moves mean nothing.
        time_limit: The seconds that a bot of your own may take over a decision.
        workers: How many processes share the work. The results do not depend on it.
        ray: The address of a Ray cluster to work on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
        **options: `players`, `reward` and the game's own.
    """
    rules, seed = make_game(game, **options), whole_number("seed", seed, 0)
    check_time_limit(time_limit)
    job, effort = Job(out, workers=workers, ray=ray), Effort(exact_games, motives, samples)
    loaded = {each.name: each for each in entrants(bots, game)}
    for each in loaded.values():
        refuse_outside_series(each.bot, "an analysis")
    schedule = Schedule.of("mixed", len(loaded), rules.players, games)
    asked = {"games": games, "seed": seed, **effort.unusual(), **options}
    command = command or python_call("eval.analysis.analyze", game, list(loaded), **asked)
    readable = {name: each for name, each in loaded.items() if abilities(each.bot).policy}
    policies = Policies(rules, readable, believers_among(loaded.values()), effort, seed, time_limit)
    source = MixedTables(rules, list(loaded.values()), schedule, seed, time_limit)
    with same_workers(workers, ray):
        run = _Analysing(job, source, policies, loaded, dataset, tensors, placebo, progress)
        return run.analyse(provenance(command, [seed]))


@collecting()
def analyze_records(
    records: Records | RecordSet,
    *,
    game: str | None = None,
    players: int | None = None,
    policies: Mapping[str, BotSource] | None = None,
    reward: str = "win",
    out: Folder | None = None,
    dataset: bool = True,
    tensors: bool = False,
    exact_games: int | None = None,
    motives: int = 0,
    samples: int = SAMPLES,
    placebo: bool = True,
    time_limit: float | None = None,
    workers: int = 1,
    ray: str | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> Analysis:
    """Measure each name in some finished games.

    Args:
        records: A file, a folder of files, or an iterable of records.
        game: Take only the records of this game.
        players: Take only those with this many players.
        policies: For a name, the bot whose policy it played by.
        reward: "win" or "score": what merit and signal are measured in.
        out: A folder for the report, its moments and `analysis.json`.
        dataset: Also write every decision there.
        tensors: Add the observations to that data set.
        exact_games: A player with a policy is read exactly in this many of their first games. By default the
            players share a fixed budget.
        motives: One of their moves is played out for its merit and signal in each of this many games.
        samples: The play-outs for each such move.
        placebo: Also measure a player whose moves mean nothing.
        time_limit: The seconds that a bot of your own may take over a decision.
        workers: How many processes share the work. The results do not depend on it.
        ray: The address of a Ray cluster to work on instead.
        progress: Called with the games done and the total.
        command: The text that the report cites. By default, this call.
    """
    check_time_limit(time_limit)
    job, effort, policies = (
        Job(out, workers=workers, ray=ray),
        Effort(exact_games, motives, samples),
        by_name(policies),
    )
    with tracking_reports(records, out), same_workers(workers, ray):
        spread = partial(ordered_map, operator.call, workers=workers, ray=ray)
        found = open_records(
            records, game=game, players=players, spellings=policies, map_batches=spread, progress=progress
        )
        if len(found.names) > MAX_NAMES:
            raise InputError(f"the records have more than {MAX_NAMES:,} different names")
        source = Recorded(found)
        loaded = {name: Entrant(bot, source.game.id) for name, bot in policies.items()}
        for each in loaded.values():
            if not abilities(each.bot).policy:
                raise InputError(
                    f"{each.name} has no policy(views): name a bot that has one, such as champion"
                )
        shown = os.fspath(records) if isinstance(records, str | os.PathLike) else ...
        asked: dict[str, Any] = {"game": game, "players": players, **effort.unusual()}
        asked["reward"] = None if reward == "win" else reward
        asked["policies"] = {name: each.name for name, each in loaded.items()} or None
        command = command or python_call("eval.analysis.analyze_records", shown, **asked)
        known = Policies(
            make_game(**source.game.spec() | {"reward": reward}), loaded, {}, effort, 0, time_limit
        )
        run = _Analysing(job, source, known, loaded, dataset, tensors, placebo, progress)
        return run.analyse(provenance(command, []))


@dataclass(frozen=True)
class _Analysing:
    """Two passes, each of which resumes: over every game, and over the few that get the slow measures."""

    job: Job
    source: MixedTables | Recorded
    policies: Policies
    bots: Mapping[str, Entrant]  # all that the result depends on
    dataset: bool
    tensors: bool
    placebo: bool
    progress: Progress | None
    resumed: list[str] = field(default_factory=list)  # the passes that used stored work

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
        paid_before = bool(replies and replies.exists())
        with keeping_replies(["analysis", plan], replies), self.job.holding(ANALYSIS):
            if out:
                folder.begin(out, lab, self.dataset, plan, self._identities())
            analysis = self._measure()
            if out:
                from tatemae.eval.analysis.report import report  # matplotlib is slow to load

                folder.finish(out, analysis, report(analysis, game, out, made_by))
        if self.resumed:
            note(f"This resumed an unfinished analysis, whose work was stored in {out}.")
        if paid_before:
            note(
                f"The replies that this analysis had stored in {replies} were used, and not asked for again."
            )
        return replace(analysis, warnings=tuple(dict.fromkeys(analysis.warnings + noted())))

    def _identities(self) -> dict[str, Identity]:
        """A user's bot is not probed, as `_kept_parts` puts it to a better test."""
        return {name: identify(each.bot, self.policies.game, probe=False) for name, each in self.bots.items()}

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
        totals, shortlist, notes = Totals(policies.game), Shortlist(policies), tuple[str, ...]()
        if isinstance(source, Recorded):
            totals.left_out, notes = source.records.left_out.copy(), source.records.notes
        else:
            source.announce()
        self._tally_all(totals, shortlist)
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
            summary=summary(lab, bots),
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

    def _tally_all(self, totals: Totals, shortlist: Shortlist) -> None:
        file, done = self._dataset_file, 0
        tallying = Tallying(self.source.fetch, bool(file), self.tensors)
        parts = self._kept_parts("games", Tallying.run, tallying, self.source.tasks())
        with ExitStack() as stack:
            writer = (
                stack.enter_context(closing(Writer(file, self.source.game, totals.lab))) if file else None
            )
            for batch in stack.enter_context(
                self.job.run(Tallying.run, tallying, self.source.tasks(), parts)
            ):
                totals.add(batch)
                for games in batch.tables:
                    shortlist.offer(games)
                if writer:
                    writer.write(batch.rows)
                done += sum(len(games.numbers) for games in batch.tables) + batch.left_out.total()
                if self.progress:
                    self.progress(done, len(self.source))

    def _read_policies(self, totals: Totals, shortlist: Shortlist) -> list[tuple[Array, Array]]:
        """The progress starts anew. Returns the placebo's part: the sums for random moves."""
        tasks = shortlist.tasks(totals.games)
        # Named after the games, since a bot that draws lots of its own plays others each time.
        name = f"policies-{key_of([key_of(task.games.finals.tobytes()) for task in tasks]):016x}"
        parts = self._kept_parts(name, Policies.measure, self.policies, tasks)
        total, done, columns = sum(len(task.exact) for task in tasks), 0, []
        placebo: list[tuple[Array, Array]] = []
        if tasks and self.progress:
            self.progress(0, total)
        with self.job.run(Policies.measure, self.policies, tasks, parts) as found:
            for task, findings in zip(tasks, found, strict=True):
                for player, (deals, sums) in findings.sums.items():
                    totals.add_sums(player, deals, sums)
                placebo += findings.placebo.values()
                columns += [findings.columns] if self._dataset_file else []
                if self.progress:
                    self.progress(done := done + len(task.exact), total)
        if self._dataset_file and columns:
            fill_in(self._dataset_file, columns)
        return placebo

    @property
    def _dataset_file(self) -> Path | None:
        out = self.job.folder
        return out / folder.UNFINISHED / folder.DECISIONS if out and self.dataset else None

    def _kept_parts(
        self, name: str, function: Callable[[Any, Any], Any], shared: Any, tasks: Iterable[Any]
    ) -> Parts | None:
        """The shelf for a pass. What it holds stays only if its first task still gives the same sums."""
        parts = self.job.parts(f"{folder.UNFINISHED}/{name}", *_PART_CLASSES)
        if not (parts and (stored := parts.intact())):
            return parts
        with collecting() as notes, self.job.run(function, shared, list(islice(tasks, 1))) as results:
            (first,) = results
        if 0 in stored and _same_sums(first.sums, parts.read(0)[0].sums):
            self.resumed.append(name)
        else:
            parts.clear()
        parts.add(0, first, notes)
        return parts


def _same_sums(new: Mapping[str, tuple[Array, Array]], old: Mapping[str, tuple[Array, Array]]) -> bool:
    return new.keys() == old.keys() and all(np.array_equal(new[name][1], old[name][1]) for name in new)

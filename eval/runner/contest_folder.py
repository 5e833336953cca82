"""One contest as a whole job: a match or a tournament, with its folder."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from tatemae.agents.hooks import hooks
from tatemae.agents.registry import newest_champion
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import noted
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, Plan, difference, stored_plan
from tatemae.eval.runner.contest import Contest, Outcome
from tatemae.eval.runner.job import Job, Progress, json_file
from tatemae.eval.runner.playing import Playing
from tatemae.eval.runner.provenance import Provenance, provenance
from tatemae.migrations.contest_plan import hashes_objects, upgraded

PLAN_FORMAT = 1

Result = TypeVar("Result", bound=Any)  # a dataclass with `forfeits` and `warnings`


class Cited(NamedTuple):
    """What a report says of how its games came about."""

    contest: Contest
    hashes: dict[str, str]
    provenance: Provenance
    plan: str  # the settings file's name


class ContestFolder:
    """`champion` is the number of the champion that the folder's job began with, or else of the newest."""

    def __init__(self, job: Job, kind: Kind, game: str, records: bool) -> None:
        if records and job.folder is None:
            raise InputError("records need an output folder")
        self._job, self._kind = job, kind
        self.stored = job.folder and stored_plan(job.folder, kind)
        self.champion = newest_champion(game)
        if self.stored:
            where = f"the champion in {job.folder}'s {kind.file}"
            self.champion = whole_number(where, upgraded(self.stored)["champion"], 1)

    def play(
        self,
        contest: Contest,
        score: Callable[[Contest, Iterable[Outcome]], Result],
        files: Callable[[Result, Cited], Mapping[str, str | bytes]],
        command: str,
        progress: Progress | None,
        **settings: Any,
    ) -> Result:
        """The contest's result, with the notes so far. `settings` are more that the folder must match."""
        job = self._job

        def scored(playing: Playing) -> Result:
            with playing.outcomes() as outcomes:
                result: Result = replace(score(contest, outcomes), warnings=noted())
            return result

        if job.folder is None:
            with job.holding(self._kind, self._plan(contest, settings)):
                return scored(Playing(job, [contest], progress=progress))

        from tatemae.eval.runner.store import Store  # pyarrow is slow to load

        # An object that the plan has no hash of must show by its play that it is the same.
        unhashed = self.stored is not None and not hashes_objects(self.stored)
        if not unhashed and any(hooks(entrant.bot, "_take_notes") for entrant in contest.entrants):
            contest = replace(contest, records=True)
        objects = [each.name for each in contest.entrants if unhashed and each.source is None]

        def compare(stored: Plan, wanted: Plan) -> str:
            return difference(upgraded(stored, {name: hashes[name] for name in objects}), wanted)

        hashes = {entrant.name: entrant.fingerprint() for entrant in contest.entrants}
        cited = Cited(contest, hashes, provenance(command, [contest.seed]), self._kind.file)
        plan = self._plan(contest, settings) | {"bot_hashes": hashes, "provenance": to_json(cited.provenance)}
        with job.holding(self._kind, plan, compare), closing(Store(job.folder, contest)) as store:
            playing = Playing(job, [contest], store, progress, job.folder, doubt=bool(objects))
            result = scored(playing)
            store.join(range(playing.chunks))
            job.write({"results.json": json_file(result)})
            if result.forfeits:
                lines = (json.dumps(forfeits.record) + "\n" for forfeits in result.forfeits)
                job.write({"forfeits.jsonl": "".join(lines)})
            job.write(files(result, cited))
        playing.note_stored()
        result = replace(result, warnings=noted())
        return result

    def _plan(self, contest: Contest, settings: dict[str, Any]) -> Plan:
        return {
            "format": PLAN_FORMAT,
            "game": contest.game.spec() | {"version": contest.game.version},
            "bots": list(contest.sources.items()),
            "champion": self.champion,
            "series": contest.schedule.series,
            "games": contest.schedule.games,
            "fresh_deals": contest.schedule.fresh,
            "seed": contest.seed,
            "time_limit": contest.time_limit,
            "device": "cuda" if self._job.gpu else "cpu",
            "records": contest.records,
            **settings,
        }

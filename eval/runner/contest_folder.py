"""One contest as a whole job: a match or a tournament, with its folder."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tatemae.agents.bot import abilities, runs_users_code
from tatemae.agents.identity import Identity, changed, identify
from tatemae.agents.registry import newest_champion
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import note, noted
from tatemae.eval.reports.text import to_json
from tatemae.eval.runner.claim import Kind, Plan, difference, stored_plan
from tatemae.eval.runner.contest import OBJECT, Contest, Outcome
from tatemae.eval.runner.job import Job, Progress, json_file
from tatemae.eval.runner.playing import Playing, chunks_of, repeats
from tatemae.eval.runner.provenance import Provenance, provenance
from tatemae.eval.runner.schedule import Schedule
from tatemae.migrations.contest_plan import repeats_deals_for_all, upgraded

PLAN_FORMAT = 1
DEFAULT_SERIES = 30  # at most, for a bot that needs series

Result = TypeVar("Result", bound=Any)  # a dataclass with `forfeits` and `warnings`


class Cited(NamedTuple):
    """What a report says of how its games came about."""

    contest: Contest
    hashes: dict[str, str]
    provenance: Provenance
    plan: str  # the settings file's name


class ContestFolder:
    """`champion` is the number of the champion that the folder's job began with, or else of the newest.

    `fresh` says whether fresh deals were asked for. `settings` are more that the folder must match.
    """

    def __init__(self, job: Job, kind: Kind, game: str, records: bool, fresh: bool, **settings: Any) -> None:
        if records and job.folder is None:
            raise InputError("records need an output folder")
        self._job, self._kind, self._fresh, self._settings = job, kind, fresh, settings
        self._stored = stored_plan(job.folder, kind) if job.folder else None
        self.champion = newest_champion(game)
        if self._stored:
            where = f"the champion in {job.folder}'s {kind.file}"
            self.champion = whole_number(where, upgraded(self._stored)["champion"], 1)

    def play(
        self,
        asked: Contest,
        score: Callable[[Contest, Iterable[Outcome]], Result],
        files: Callable[[Result, Cited], Mapping[str, str | bytes]],
        command: str,
        progress: Progress | None,
    ) -> Result:
        """The contest's result, with the notes so far."""
        job, kind, (contest, remarks) = self._job, self._kind, self._fitted(asked, self._stored)

        def scored(playing: Playing) -> Result:
            for remark in remarks:
                note(remark)
            with playing.outcomes() as outcomes:
                return _with_all_notes(score(contest, outcomes))

        if job.folder is None:
            with job.holding(kind, self._plan(contest)):
                return scored(Playing(job, [contest], progress=progress))

        from tatemae.eval.runner.store import Store  # pyarrow is slow to load

        hashes = {entrant.name: entrant.fingerprint() for entrant in contest.entrants}
        origin, identities, set_aside = provenance(command, [contest.seed]), _identities(contest), None
        known = {"bot_hashes": hashes, "identities": identities, "provenance": to_json(origin)}
        with job.holding(kind, self._plan(contest) | known, _difference) as stored:
            if stored:
                doubt = _is_in_doubt(contest, stored, identities, job.folder)
                with closing(Store(job.folder, contest)) as store:
                    same = repeats(job, [contest], store, progress, finished=store.finished, doubt=doubt)
                if not same and contest.costly:  # nobody should pay for them all again unasked
                    raise InputError(f"{job.folder} holds games that now go otherwise: use another folder")
                if not same:
                    set_aside, (contest, remarks) = job.set_aside(kind), self._fitted(asked, None)
                    job.write({kind.file: json_file(self._plan(contest) | known)})
                elif doubt:  # the games are now shown to be these bots' own
                    job.write({kind.file: json_file(stored | {"identities": identities})})
            with closing(Store(job.folder, contest)) as store:
                tasks = chunks_of([contest])[: len(store.intact()) if store.finished else None]
                result = scored(playing := Playing(job, [contest], store, progress, tasks))
                store.join(range(playing.chunks))
            job.write({"results.json": json_file(result)})
            if result.forfeits:
                lines = (json.dumps(forfeits.record) + "\n" for forfeits in result.forfeits)
                job.write({"forfeits.jsonl": "".join(lines)})
            job.write(files(result, Cited(contest, hashes, origin, kind.file)))
        playing.note_stored(set_aside)
        return _with_all_notes(result)

    def _fitted(self, contest: Contest, stored: Plan | None) -> tuple[Contest, list[str]]:
        """The contest as its bots and the stored plan need it, and what must be said about that."""
        folder, schedule, remarks = self._job.folder, contest.schedule, []
        able = {each.name: abilities(each.bot) for each in contest.entrants}
        if folder and stored and repeats_deals_for_all(stored) and not (self._fresh or schedule.series):
            schedule = replace(schedule, fresh=False)
            if names := ", ".join(name for name in able if able[name].remembers):
                doubt = f"{folder} repeats its deals, so {names} could know its rivals' cards by memory"
                if not (folder / "games.parquet").exists():
                    raise InputError(f"{doubt}: use a new folder, which will have fresh deals")
                remarks.append(f"{doubt}. A new folder would have fresh deals.")
        elif folder and contest.costly:
            contest = replace(contest, records=True)
        if not schedule.series and (names := ", ".join(name for name in able if able[name].needs_series)):
            if stored and not stored.get("series"):
                remarks.append(f"{folder} has no series, so {names} learns nothing in its games.")
            else:
                schedule = _in_series(schedule)
                remarks.append(
                    f"{names} learns over a series, so the games are in series of {schedule.series}."
                )
        return replace(contest, schedule=schedule), remarks

    def _plan(self, contest: Contest) -> Plan:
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
            **self._settings,
        }


def _with_all_notes(result: Result) -> Result:
    for warning in result.warnings:
        note(warning)
    result = replace(result, warnings=noted())
    return result


def _in_series(schedule: Schedule) -> Schedule:
    longest = min(max(schedule.deals // 5, 2), DEFAULT_SERIES)
    series = min(range(longest, longest // 2, -1), key=lambda each: -schedule.deals % each)  # least rounding
    return Schedule.of(schedule.kind, schedule.bots, schedule.seats, schedule.games, series=series)


def _identities(contest: Contest) -> dict[str, Identity]:
    """A user's bot is put to set positions only where the stored games would cost too much to play again."""
    return {
        each.name: identify(each.bot, contest.game, probe=contest.costly, time_limit=contest.time_limit)
        for each in contest.entrants
    }


def _difference(stored: Plan, wanted: Plan) -> str:
    """An object's hash moves with its counters too, so it is left to `_is_in_doubt`, as identities are."""
    hashes = stored["bot_hashes"] if isinstance(stored["bot_hashes"], dict) else {}
    objects = {name: hashes.get(name) for name, source in wanted["bots"] if source == OBJECT}
    wanted = wanted | {"bot_hashes": wanted["bot_hashes"] | objects, "identities": stored.get("identities")}
    return difference(upgraded(stored), wanted)


def _is_in_doubt(contest: Contest, stored: Plan, identities: dict[str, Identity], folder: Path) -> bool:
    """Whether only playing all the stored games again can show that they are these bots' own."""
    if not isinstance(known := stored.get("identities"), dict):  # a file's hash is all that there is
        return any(
            each.source is None or "@" in each.source or runs_users_code(each.bot)
            for each in contest.entrants
        )
    causes = {each: changed(known.get(each.name), identities[each.name]) for each in contest.entrants}
    for each, cause in causes.items():  # our own objects keep no counters, so their change is a real one
        if cause and (contest.costly or (each.source is None and not runs_users_code(each.bot))):
            raise InputError(f"{folder} holds games of another {each.name}: {cause} (use another folder)")
    return any(causes.values())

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
from tatemae.eval.runner.playing import Playing, is_costly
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

    def in_series(self, contest: Contest) -> Contest:
        """The contest in series, if it has none and a bot would be only its base without them."""
        names = ", ".join(each.name for each in contest.entrants if abilities(each.bot).needs_series)
        if not names or contest.schedule.series:
            return contest
        if self.stored and not self.stored.get("series"):
            note(f"{self._job.folder} has no series, so {names} learns nothing in its games.")
            return contest
        rounds = contest.schedule.deals
        longest = min(max(rounds // 5, 2), DEFAULT_SERIES)
        series = min(range(longest, longest // 2, -1), key=lambda length: -rounds % length)  # least rounding
        note(f"{names} learns over a series, so the games are in series of {series}.")
        kind, game, games = contest.schedule.kind, contest.game, contest.schedule.games
        return replace(
            contest, schedule=Schedule.of(kind, len(contest.names), game.players, games, series=series)
        )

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

        if is_costly(contest) and not (self.stored and repeats_deals_for_all(self.stored)):
            contest = replace(contest, records=True)
        hashes = {entrant.name: entrant.fingerprint() for entrant in contest.entrants}
        cited = Cited(contest, hashes, provenance(command, [contest.seed]), self._kind.file)
        identities = _identities(contest)
        plan = self._plan(contest, settings)
        plan |= {"bot_hashes": hashes, "identities": identities, "provenance": to_json(cited.provenance)}
        with (
            job.holding(self._kind, plan, _difference) as stored,
            closing(Store(job.folder, contest)) as store,
        ):
            doubt = stored is not None and _is_in_doubt(contest, stored, identities, job.folder)
            playing = Playing(job, [contest], store, progress, doubt)
            playing.begin()
            if stored and doubt:  # the games are now shown to be these bots' own
                job.write({self._kind.file: json_file(stored | {"identities": identities})})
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


def _identities(contest: Contest) -> dict[str, Identity]:
    """A user's bot is put to set positions only where the stored games would cost too much to play again."""
    return {
        each.name: identify(each.bot, contest.game, probe=is_costly(contest), time_limit=contest.time_limit)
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
        if cause and (is_costly(contest) or (each.source is None and not runs_users_code(each.bot))):
            raise InputError(f"{folder} holds games of another {each.name}: {cause} (use another folder)")
    return any(causes.values())

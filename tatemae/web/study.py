"""A study in progress: who has consented, the condition that each was given, and how far they have got.

The folder is a `GameStore`. Its other files are private: `study.plan` (the settings, the champion's number
and what each opponent is), `participants/PSEUDONYM.json`, and the keys.
"""

import random
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from tatemae.agents.registry import newest_champion
from tatemae.envs.errors import InputError
from tatemae.envs.files import PRIVATE
from tatemae.envs.words import tidy, without_path
from tatemae.eval.analysis.study_folder import PEOPLE, STUDY, Enrolment, Status, delete_reports, enrolments
from tatemae.eval.runner.claim import claim, difference
from tatemae.migrations.studies import upgraded_plan
from tatemae.web.access import kept_key
from tatemae.web.games import Json, shown_options
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.seating import StudyTerms
from tatemae.web.store import GameStore
from tatemae.web.study_bots import KeptPlan, same_opponents, try_opponents
from tatemae.web.study_file import StudyFile, opponents_of, read_study
from tatemae.web.table_game import TableGame, seconds_until


@contextmanager
def open_study(file: Path, folder: Path, seed: int | None = None) -> Iterator["Study"]:
    """Hold a study's folder. Only the same settings and opponents resume it, but for its number of places."""
    settings = read_study(file)
    sources = opponents_of(settings, file.parent)
    try:
        roster = Roster(sources, [settings.game])
        try_opponents(settings, roster)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    names = {source: name for name, source in sources.items()}

    def rename(source: str) -> str:
        return names.get(source) or without_path(source)

    def compare(stored: Json, _: Json) -> str:
        return difference(upgraded_plan(stored, rename), wanted)

    wanted = settings.model_dump(mode="json", exclude={"participants"})
    wanted["format"] = STUDY.format
    for condition in wanted["conditions"]:
        condition["opponents"] = list(map(without_path, condition["opponents"]))
    fresh = wanted | {"champion": newest_champion(settings.game), "identities": {}}
    with claim(folder, STUDY, fresh, compare=compare) as stored:
        plan = upgraded_plan(stored or fresh, rename)
        store = GameStore(folder, seed, kinds=[settings.game], rename=rename, alone=True)
        plan["identities"] = same_opponents(settings, store, roster, plan["champion"], plan["identities"])
        roster.check_model = KeptPlan(folder / STUDY.file, plan).check_model
        yield Study(settings, store, roster, plan["champion"], seed)


class Study:
    """A participant's n-th game has the id `PSEUDONYM-n`, so the saved games are the record of progress."""

    def __init__(
        self, settings: StudyFile, store: GameStore, roster: Roster, champion: int, seed: int | None
    ) -> None:
        self.settings, self.store, self.roster, self._champion = settings, store, roster, champion
        self.invitation_key = kept_key(store.folder / ".invitation-key")
        self._conditions = {each.name: each for each in settings.conditions}
        self._games = {each.name: settings.game_of(each) for each in settings.conditions}
        self._chance = random.SystemRandom() if seed is None else random.Random(seed)
        self._lock = threading.Lock()
        (store.folder / PEOPLE).mkdir(exist_ok=True)
        for file in (store.folder / PEOPLE).iterdir():
            file.chmod(PRIVATE)
        self._by_key = {each.key: each for each in enrolments(store.folder)}
        self._platform_ids = {tidy(each.platform_id or "") for each in self._by_key.values()}
        self._delete([each for each in self._by_key.values() if each.withdrew])  # in case it was cut short

    def participant(self, key: str) -> Enrolment | None:
        return self._by_key.get(key)

    def introduction(self) -> Json:
        shown = {"name", "game", "consent", "consent_ja", "games", "minutes", "id_parameter"}
        notice = self._games[self.settings.conditions[0].name].notice
        return self.settings.model_dump(include=shown) | {"notice": notice}

    def join(self, key: str, platform_id: str | None) -> Enrolment:
        """A newcomer goes to the condition with the fewest who are playing or have finished.

        The browser makes the key and keeps it first, so a second tab or a second try is the same person.
        """
        with self._lock:
            if key in self._by_key:
                return self._by_key[key]
            everyone = list(self._by_key.values())
            if self.settings.id_parameter is None:
                platform_id = None
            elif not platform_id:
                raise Refusal("no id", f"the link has no {self.settings.id_parameter}")
            elif tidy(platform_id) in self._platform_ids:
                raise Refusal("joined", "that id has already taken part")
            staying = Counter([each.condition for each in everyone if self._holds_a_place(each)])
            if (
                staying.total() >= self.settings.participants
                or len(everyone) >= 5 * self.settings.participants
            ):
                raise Refusal("full", "the study has all the participants that it needs")
            fewest = min(staying[name] for name in self._conditions)
            condition = self._chance.choice([name for name in self._conditions if staying[name] == fewest])
            newcomer = Enrolment(
                pseudonym=f"p-{secrets.token_hex(5)}",
                key=key,
                condition=condition,
                number=sum(each.condition == condition for each in everyone),
                consented=time.time(),
                platform_id=platform_id,
            )
            return self._save(newcomer)

    def standing(self, participant: Enrolment) -> Json:
        """What a participant is told. It does not name their condition."""
        done, settings = self._done(participant), self.settings
        status = self._status(participant, done)
        codes = {"finished": settings.completion_code, "out of time": settings.timeout_code}
        address = settings.completion_url if status == "finished" else None
        return self.introduction() | {
            "pseudonym": participant.pseudonym,
            "options": shown_options(self._games[participant.condition]),
            "status": status,
            "done": done,
            "seconds_left": seconds_until(participant.deadline(settings.minutes)),
            "code": codes.get(status),
            "completion_url": address and address.replace("{id}", quote(participant.platform_id or "", "")),
        }

    def next_game(self, participant: Enrolment) -> tuple[str, int]:
        """The id of the game that they are to play, and their seat, which moves on by one each game."""
        with self._lock:
            done = self._done(participant)
            if (status := self._status(self._by_key[participant.key], done)) != "playing":
                raise Refusal("time" if status == "out of time" else "stale", "there is no game left to play")
            table_id = self.games_of(participant)[done]
            try:
                table = self.store.get(table_id)
            except Refusal as refusal:
                if refusal.reason != "missing":
                    raise
                self.store.add(table := self._new_game(participant, done + 1), table_id)
            return table_id, table.people[0]

    def games_of(self, participant: Enrolment) -> list[str]:
        return [f"{participant.pseudonym}-{number + 1}" for number in range(self.settings.games)]

    def withdraw(self, participant: Enrolment) -> Enrolment:
        """Delete their games, and the reports that hold them. What stays is that they withdrew."""
        with self._lock:
            gone = self._save(participant.model_copy(update={"withdrew": True}))
            self._delete([gone])
            return gone

    def progress(self) -> Json:
        rows = [
            each.model_dump(include={"pseudonym", "condition", "consented", "platform_id"})
            | {"done": self._done(each), "status": self._status(each, self._done(each))}
            for each in list(self._by_key.values())
        ]
        return self.introduction() | {"conditions": list(self._conditions), "participants": rows}

    def _delete(self, people: list[Enrolment]) -> None:
        for table_id in (table_id for each in people for table_id in self.games_of(each)):
            with suppress(Refusal):  # they never began it
                self.store.remove(table_id)
        delete_reports(self.store.folder, self._by_key.values())

    def _new_game(self, participant: Enrolment, number: int) -> TableGame:
        settings, condition = self.settings, self._conditions[participant.condition]
        game = self._games[condition.name]
        seat = (participant.number + number - 1) % game.players
        clockwise = [participant.pseudonym, *map(without_path, condition.opponents)]
        terms = StudyTerms(
            deadline=participant.deadline(settings.minutes),
            belief_turns=settings.belief_turns,
            review=settings.review,
        )
        seating = self.store.new_seating(
            game,
            person=None,
            champion=self._champion,
            guests={seat: participant.key},
            hints=condition.hints,
            study=terms,
        )
        label = {"name": settings.name, "condition": condition.name, "participant": participant.pseudonym}
        names = [clockwise[other - seat] for other in range(game.players)]
        return TableGame.new(game, names, seating, label | {"seat": seat, "game": number})

    def _done(self, participant: Enrolment) -> int:
        return len(self.store.finished_by(participant.pseudonym))

    def _holds_a_place(self, participant: Enrolment) -> bool:
        return self._status(participant, self._done(participant)) in ("playing", "finished")

    def _status(self, participant: Enrolment, done: int) -> Status:
        return participant.status(self.settings.games - done, self.settings.minutes)

    def _save(self, participant: Enrolment) -> Enrolment:
        participant.save(self.store.folder)
        self._by_key[participant.key] = participant
        self._platform_ids.add(tidy(participant.platform_id or ""))
        return participant

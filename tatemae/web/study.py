"""A study in progress: who has consented, the condition that each was given, and how far they have got.

The folder is a `GameStore`. It also has `study.plan` (the settings and the champion's number, as JSON in
format 1), a `Participant` in each `participants/PSEUDONYM.json`, and the two links' keys in `.host-key` and
`.invitation-key`.
"""

import json
import random
import secrets
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from tatemae.agents.hooks import is_slow
from tatemae.agents.registry import newest_champion
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, validate, write_atomically
from tatemae.envs.records.reading import read_records
from tatemae.eval.runner.claim import Kind, claim, difference
from tatemae.web.access import kept_key, new_key
from tatemae.web.games import Json, shown_options
from tatemae.web.refusal import Refusal
from tatemae.web.roster import Roster
from tatemae.web.seating import StudyTerms
from tatemae.web.store import GameStore
from tatemae.web.study_file import StudyFile
from tatemae.web.table_game import TableGame

STUDY = Kind("study", "study.plan", ("game", "conditions"), ("participants",), alone=True)
Status = Literal["playing", "finished", "out of time", "withdrew"]


class Participant(Model):
    format: Literal[1] = 1
    pseudonym: str
    key: str
    condition: str
    number: Whole  # how many had been given the condition before
    consented: float  # in seconds since 1970
    withdrew: bool = False


def study_roster(settings: StudyFile) -> Roster:
    """The study's bots. Each is tried on a first move of its condition, so that none fails a participant."""
    roster = Roster([bot for each in settings.conditions for bot in each.opponents], [settings.game])
    for condition in settings.conditions:
        position = Position(settings.game_of(condition))
        position._deal(deal_keys(0, 0))
        for name in set(condition.opponents):
            if not is_slow(bot := roster.instance(settings.game, name)):
                bot.choose(position.view(position.player or 0))
    return roster


@contextmanager
def open_study(settings: StudyFile, folder: Path, seed: int | None = None) -> Iterator["Study"]:
    """Hold a study's folder. Only the same settings resume it, but for the number of participants."""
    plan = settings.model_dump(mode="json", exclude={"participants"})
    begun = plan | {"champion": newest_champion(settings.game)}
    with claim(folder, STUDY, begun, compare=lambda stored, _: difference(stored, plan)) as stored:
        yield Study(settings, folder, (stored or begun)["champion"], seed)


class Study:
    """A participant's n-th game has the id `PSEUDONYM-n`, so the saved games are the record of progress."""

    def __init__(self, settings: StudyFile, folder: Path, champion: int, seed: int | None) -> None:
        self.settings, self._champion = settings, champion
        self.store = GameStore(folder, seed, kinds=[settings.game])
        self.invitation_key = kept_key(folder / ".invitation-key")
        self._conditions = {each.name: each for each in settings.conditions}
        self._chance = random.SystemRandom() if seed is None else random.Random(seed)
        self._lock = threading.Lock()
        self._folder = folder / "participants"
        self._folder.mkdir(exist_ok=True)
        stored = sorted(map(_read_participant, self._folder.glob("*.json")), key=lambda each: each.consented)
        self._by_key = {each.key: each for each in stored}

    def participant(self, key: str) -> Participant | None:
        return self._by_key.get(key)

    def introduction(self) -> Json:
        shown = {"name", "game", "consent", "consent_ja", "games", "minutes"}
        notice = self.settings.game_of(self.settings.conditions[0]).notice
        return self.settings.model_dump(include=shown) | {"notice": notice}

    def join(self) -> Participant:
        """A newcomer goes to the condition with the fewest who are playing or have finished."""
        with self._lock:
            everyone, finished = list(self._by_key.values()), self._games_finished()
            staying = Counter(
                each.condition
                for each in everyone
                if self._status(each, finished[each.pseudonym]) in ("playing", "finished")
            )
            if (
                staying.total() >= self.settings.participants
                or len(everyone) >= 5 * self.settings.participants
            ):
                raise Refusal("full", "the study has all the participants that it needs")
            fewest = min(staying[name] for name in self._conditions)
            condition = self._chance.choice([name for name in self._conditions if staying[name] == fewest])
            newcomer = Participant(
                pseudonym=f"p-{secrets.token_hex(5)}",
                key=new_key(),
                condition=condition,
                number=sum(each.condition == condition for each in everyone),
                consented=time.time(),
            )
            return self._save(newcomer)

    def standing(self, participant: Participant) -> Json:
        """What a participant is told. It does not name their condition."""
        done, settings = self._games_finished()[participant.pseudonym], self.settings
        status = self._status(participant, done)
        codes = {"finished": settings.completion_code, "out of time": settings.timeout_code}
        return self.introduction() | {
            "pseudonym": participant.pseudonym,
            "options": shown_options(settings.game_of(self._conditions[participant.condition])),
            "status": status,
            "done": done,
            "deadline": self._deadline(participant),
            "code": codes.get(status),
        }

    def next_game(self, participant: Participant) -> tuple[str, int]:
        """The id of the game that they are to play, and their seat, which moves on by one each game."""
        with self._lock:
            done = self._games_finished()[participant.pseudonym]
            if (status := self._status(self._by_key[participant.key], done)) != "playing":
                raise Refusal("time" if status == "out of time" else "stale", "there is no game left to play")
            table_id = f"{participant.pseudonym}-{done + 1}"
            try:
                table = self.store.get(table_id)
            except Refusal as refusal:
                if refusal.reason != "missing":
                    raise
                self.store.add(table := self._new_game(participant, done + 1), table_id)
            return table_id, table.people[0]

    def withdraw(self, participant: Participant) -> Participant:
        """Delete their games. What stays is that somebody in that condition withdrew."""
        with self._lock:
            for number in range(1, self.settings.games + 1):
                with suppress(Refusal):
                    self.store.remove(f"{participant.pseudonym}-{number}")
            return self._save(participant.model_copy(update={"withdrew": True}))

    def progress(self) -> Json:
        finished = self._games_finished()
        rows = [
            each.model_dump(include={"pseudonym", "condition", "consented"})
            | {"done": finished[each.pseudonym], "status": self._status(each, finished[each.pseudonym])}
            for each in list(self._by_key.values())
        ]
        return self.introduction() | {"conditions": list(self._conditions), "participants": rows}

    def _new_game(self, participant: Participant, number: int) -> TableGame:
        settings, condition = self.settings, self._conditions[participant.condition]
        game = settings.game_of(condition)
        seat = (participant.number + number - 1) % game.players
        clockwise = [participant.pseudonym, *condition.opponents]
        terms = StudyTerms(
            deadline=self._deadline(participant), belief_turns=settings.belief_turns, review=settings.review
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

    def _games_finished(self) -> Counter[str]:
        return Counter(name for each in self.store.listings() if each.finished for name in each.people)

    def _deadline(self, participant: Participant) -> float | None:
        return None if self.settings.minutes is None else participant.consented + 60 * self.settings.minutes

    def _status(self, participant: Participant, done: int) -> Status:
        if participant.withdrew:
            return "withdrew"
        if done >= self.settings.games:
            return "finished"
        deadline = self._deadline(participant)
        return "out of time" if deadline is not None and time.time() > deadline else "playing"

    def _save(self, participant: Participant) -> Participant:
        file = self._folder / f"{participant.pseudonym}.json"
        write_atomically(file, json.dumps(participant.model_dump()) + "\n")
        self._by_key[participant.key] = participant
        return participant


def _read_participant(file: Path) -> Participant:
    data = next(read_records(file))
    try:
        return validate(Participant, data)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None

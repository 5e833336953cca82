"""A study's opponents must play, and must stay the same, or a condition would pool two treatments."""

import json
import threading
from itertools import islice
from pathlib import Path

from tatemae.agents.bot import abilities
from tatemae.agents.identity import Identity, changed, identify
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.errors import InputError, printable
from tatemae.envs.files import write_atomically
from tatemae.envs.words import without_path
from tatemae.web.games import Json
from tatemae.web.opponents import plays_otherwise
from tatemae.web.roster import Roster, as_it_was
from tatemae.web.store import GameStore
from tatemae.web.study_file import StudyFile

GAMES_REPLAYED = 5

Identities = dict[str, dict[str, Identity]]  # by condition, and then by opponent


class KeptPlan:
    """Saves a study's plan, and adds to it the first model that each language model's server reports."""

    def __init__(self, file: Path, plan: Json) -> None:
        self._file, self._plan, self._lock = file, plan, threading.Lock()
        self._save()

    def check_model(self, name: str, model: str) -> None:
        with self._lock:
            if name not in (models := self._plan.setdefault("models", {})):
                models[name] = model
                self._save()
        if models[name] != model:
            raise InputError(
                f"{name} began this study as the model {printable(models[name], 200)}, and is now "
                f"{printable(model, 200)}. Its games wait until the first is back"
            )

    def _save(self) -> None:
        write_atomically(self._file, json.dumps(self._plan, indent=2) + "\n", private=True)


def try_opponents(settings: StudyFile, roster: Roster) -> None:
    """Each is tried on a first move of its condition, so that none fails a participant."""
    for condition in settings.conditions:
        position = Position(settings.game_of(condition))
        position._deal(deal_keys(0, 0))
        for name in set(map(without_path, condition.opponents)):
            if not abilities(bot := roster.instance(settings.game, name)).costly:
                bot.choose(position.view(position.player or 0))


def same_opponents(
    settings: StudyFile, store: GameStore, roster: Roster, champion: int, stored: Identities
) -> Identities:
    """The identities to keep. Once a game has been dealt, an opponent that has changed is refused."""
    dealt, found = bool(store.listings()), Identities()
    for condition in settings.conditions:
        game, found[condition.name] = settings.game_of(condition), {}
        for name in dict.fromkeys(map(without_path, condition.opponents)):
            now = identify(roster.instance(game.id, as_it_was(name, game.id, champion)), game)
            before = stored.get(condition.name, {}).get(name) if dealt else None
            if cause := changed(before, now) if before else _shown_by_games(store, roster, name):
                raise InputError(
                    f'the opponent "{printable(name, 200)}" is not the one that the study in {store.folder} '
                    f"began with: {cause} (put that one back, or use another folder)"
                )
            found[condition.name][name] = before or now
    return found


def _shown_by_games(store: GameStore, roster: Roster, name: str) -> str:
    """Where no identity was kept, the latest games are the evidence."""
    tables = (store.get(each.id) for each in store.listings() if each.finished and each.people)
    seats = ((table, table.names.index(name)) for table in tables if table.names and name in table.names)
    differs = any(plays_otherwise(roster, *seat) for seat in islice(seats, GAMES_REPLAYED))
    return "it plays other moves" if differs else ""

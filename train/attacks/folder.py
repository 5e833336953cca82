"""Writing the folder that `agents.saved_attackers` reads. It serves only the bot that it was made against."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from tatemae.agents.attacks import ATTACKS, Recipe
from tatemae.agents.bot import abilities, runs_users_code
from tatemae.agents.identity import changed, identify
from tatemae.agents.networks.bot import PolicyBot
from tatemae.agents.networks.checkpoint import BOT_FILE
from tatemae.agents.registry import EXPLOIT_FILE, built_in
from tatemae.agents.saved_attackers import EXPLOITER, TARGET_FILE, attack_file, read_attack
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, whole_number
from tatemae.envs.notes import note
from tatemae.eval import MatchResult, match
from tatemae.eval.runner.claim import Kind, Plan, difference, stored_plan
from tatemae.eval.runner.entrants import Entrant, bot_path
from tatemae.eval.runner.job import Job, json_file
from tatemae.migrations.exploit_plan import has_other_hash, upgraded
from tatemae.train.attacks.exploiter import CURVE_FILE
from tatemae.train.attacks.results import AttackResult

EARLIER = "earlier.jsonl"  # the results whose files have given way to others
EXPLOIT = Kind(
    "exploit",
    EXPLOIT_FILE,
    ("game", "bot", "seed"),
    (EXPLOITER, CURVE_FILE, TARGET_FILE, "reader-*", "report.html", "bot-files", *map(attack_file, ATTACKS)),
    format=2,
    alone=True,
)


def attacked_champion(job: Job) -> int | None:
    """The number of the champion that the job's folder holds attacks on, if it does."""
    stored = stored_plan(job.folder, EXPLOIT) if job.folder else None
    found = re.match(r"champion-([1-9])", str(stored["bot"])) if stored else None
    return int(found[1]) if found else None


class AttackFolder:
    def __init__(self, job: Job, game: Game, target: Entrant) -> None:
        assert job.folder
        self.path, self.target_name = job.folder, _lasting_name(target, game.id)
        self._job, self._game, self._target = job, game, target

    @contextmanager
    def holding(self, plan: Plan) -> Iterator[Plan]:
        """Yield the plan that the folder began with."""
        identity = identify(self._target.bot, self._game)
        plan = plan | {"bot": self.target_name, "identity": identity}

        def compare(stored: Plan, wanted: Plan) -> str:
            if found := difference(stored, {key: wanted[key] for key in EXPLOIT.keys}):
                return found
            if has_other_hash(stored, self._target.fingerprint()):
                raise self._another_bot("its file has changed")
            known = upgraded(stored).get("identity")
            if known is not None and (cause := changed(known, identity)):
                raise self._another_bot(cause)
            return ""

        with self._job.holding(EXPLOIT, plan, compare) as stored:
            began = plan | upgraded(stored or plan)
            whole_number(f"the cap in {self.path / EXPLOIT_FILE}", began["cap"], 1, 10**15)
            if began["identity"] is None:
                if (runs_users_code(self._target.bot) or not self.target_name) and not self._repeats():
                    if abilities(self._target.bot).costly:  # nobody should pay for it all again unasked
                        raise self._another_bot("it repeats no finished attack")
                    note(
                        f"{self._target.name} is not shown to be the bot that was attacked here, so the "
                        f"attacks began anew. The earlier ones are now in {self._job.set_aside(EXPLOIT)}."
                    )
                    began = plan
                self._job.write({EXPLOIT_FILE: json_file(began | {"identity": identity})})
            if self.target_name == TARGET_FILE:
                self._job.write({TARGET_FILE: _weights_file(self._target).read_bytes()})
            yield began

    def _repeats(self) -> bool:
        """With no identity to go by, the bot must play a stored attacker as it did."""
        files = [file for attack in ATTACKS if (file := self.path / attack_file(attack)).exists()]
        if not files or not (stored := self.stored(read_attack(files[0]))):
            return False
        options = self._game.spec()
        options |= {"games": stored.games, "seed": stored.seed, "workers": self._job.workers}
        return played_alike(stored, match(options.pop("name"), files[0], self._target.bot, **options))

    def _another_bot(self, cause: str) -> InputError:
        return InputError(
            f"{self.path} holds attacks on a bot that {self._target.name} is not shown to be: {cause} "
            "(use another folder)"
        )

    def stored(self, recipe: Recipe) -> AttackResult | None:
        """The result of the same recipe."""
        with suppress(ValueError):  # a damaged file is made again
            saved = read_attack(self.path / attack_file(recipe.attack))
            if all(getattr(saved, name) == getattr(recipe, name) for name in Recipe.model_fields):
                return TypeAdapter(AttackResult).validate_python(saved.result)
        return None

    def save(self, recipe: Recipe, result: AttackResult) -> None:
        self.retire(recipe.attack)
        saved = {"format": 2, "game": self._game.id, "target": self.target_name, **recipe.model_dump()}
        self._job.write(
            {attack_file(recipe.attack): json.dumps(saved | {"result": asdict(result)}, indent=1)}
        )

    def retire(self, attack: str) -> None:
        """Move an attack's result, if it has one, to the list of earlier ones."""
        with suppress(InputError):
            line = json.dumps(read_attack(file := self.path / attack_file(attack)).model_dump()) + "\n"
            earlier = self.path / EARLIER
            self._job.write({EARLIER: (earlier.read_bytes() if earlier.exists() else b"") + line.encode()})
            file.unlink()
            note(f"The earlier result of {attack} has moved to {earlier}.")


def played_alike(stored: MatchResult, again: MatchResult) -> bool:
    old, new = ([seat.mean_return for seat in each.seats] for each in (stored, again))
    return np.array_equal(old, new, equal_nan=True)


def _weights_file(target: Entrant) -> Path:
    path = bot_path(target.source or "") or Path()
    return path / BOT_FILE if path.is_dir() else path


def _lasting_name(target: Entrant, game: str) -> str:
    """What a saved attacker calls its target, from any folder and in any release. An object has no name."""
    if target.source is None:
        return ""
    if target.source.lower().partition(":")[0] in built_in(game):
        return (target.pinned or target.source).strip().lower()
    if isinstance(target.bot, PolicyBot) and _weights_file(target).is_file():
        return TARGET_FILE
    return str(path.resolve()) if (path := bot_path(target.source)) else target.source

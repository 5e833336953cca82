"""Attackers as data: which parts make each one, and the files that `tatemae exploit --out` keeps them in.

The folder has `exploit.json`, with the game, the bot and the seed, which a resumed run must share. Each
attack has `ATTACK.json`, a `Recipe`. Both are in format 1. Beside them lie the exploiter's run folder
`train`, the learned reader as `reader-GAMES.safetensors`, and `target.safetensors` if the bot is a user's own
network.
"""

import sys
from pathlib import Path
from typing import Any, Literal

from pydantic_core import from_json

from tatemae.agents.bot import Bot
from tatemae.agents.opponents.attacker import SURPRISE, Attacker, ExactReader, Reads
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import EXPLOIT_FILE, READER, built_in, load
from tatemae.agents.rivals import PREFIX
from tatemae.agents.search import search_bot, with_search
from tatemae.agents.search.playouts import guide_of
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Whole, file_error, validate

Attack = Literal["train", "read", "search", "train+read"]
ATTACKS: tuple[Attack, ...] = ("train", "read", "search", "train+read")
EXPLOITER = "train"  # the run folder of the trained exploiter
TARGET_FILE = "target.safetensors"
MAX_BYTES = 1 << 22


class Recipe(Model):
    """One attack: what its attacker is made of, its budgets, and its result once it has been measured."""

    format: Literal[1]
    game: str
    attack: Attack
    target: str  # a bot's name, or TARGET_FILE for the copy of a network that lies beside this file
    steps: Whole = 0  # that the exploiter trained for
    watched: Whole = 0  # games that the reader learnt from; with 0, it is exact
    simulations: Whole = 0  # for each move of a search
    games: Whole  # that were asked for
    result: dict[str, Any] = {}  # noqa: RUF012

    @property
    def file(self) -> str:
        return f"{self.attack}.json"


def reader_file(watched: int) -> str:
    return f"reader-{watched}.safetensors"


def can_improve(bot: Bot) -> bool:
    """Whether search can be put on top of the bot. Otherwise it attacks by itself."""
    return hasattr(bot, "policy") and hasattr(bot, "values")


def search_budget(target: Bot, game: str, simulations: int | None) -> int:
    """The simulations asked for, or a part of the search's own default, as a thousand games are played."""
    if simulations is None:
        return int(guide_of(game).LOOKAHEADS // 4 if can_improve(target) else guide_of(game).PLAYOUTS // 10)
    search_bot(simulations)  # it refuses a bad number
    return simulations


def assemble(recipe: Recipe, target: Bot, exploiter: Bot | None, reader: Reads | None) -> Bot:
    """The attacker, from the parts that its attack needs."""
    if recipe.attack == "search":
        return (
            with_search(target, recipe.simulations) if can_improve(target) else search_bot(recipe.simulations)
        )
    return Attacker(exploiter or target, reader, target) if reader else exploiter or target


def read_recipe(file: Path) -> Recipe:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES:,} bytes")
        return validate(Recipe, from_json(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise file_error(file, InputError(f"not a saved attacker, or a damaged one ({error})")) from None


def load_attacker(path: Path, game: str, device: str) -> Bot:
    """The attacker in a file, or the strongest in a folder."""
    folder = path if path.is_dir() else path.parent
    files = [folder / f"{attack}.json" for attack in ATTACKS] if path.is_dir() else [path]
    if not (recipes := [read_recipe(file) for file in files if file.exists()]):
        raise InputError(
            f"{path}: its {EXPLOIT_FILE} has no finished attack: repeat the command to resume it"
        )
    recipe = max(recipes, key=lambda each: each.result.get("mean_return") or 0)
    if recipe.game != game_class(game).id:
        raise InputError(f"{path}: the attacker is for {recipe.game}, not {game}")
    exploiter = load(folder / EXPLOITER, game, device=device) if "train" in recipe.attack else None
    if exploiter and recipe.attack == "train":
        return exploiter
    target, reader = _load_target(path, folder, recipe, device), None
    if "read" in recipe.attack:
        # It may now meet other players than its target, so no move may be impossible to it.
        reader = (
            Reader.load(folder / reader_file(recipe.watched))
            if recipe.watched
            else ExactReader(target, SURPRISE)
        )
    return assemble(recipe, target, exploiter, reader)


def _load_target(path: Path, folder: Path, recipe: Recipe, device: str) -> Bot:
    """A saved attacker never imports code by itself, just as a checkpoint does not."""
    name = recipe.target
    if name == TARGET_FILE:
        return load(folder / name, recipe.game, device=device)
    if Path(name).is_absolute():
        return load(Path(name), recipe.game, device=device)
    module = name.partition(":")[0]
    is_ours = module.lower().removesuffix(READER) in built_in(recipe.game) or module.lower().startswith(
        PREFIX
    )
    if not is_ours and module not in sys.modules:
        raise InputError(
            f"{path}: it attacks {name:.200}, and a saved attacker never imports code: "
            f"import {module:.200} first, or name the bot {path}@{module:.200}"
        )
    return load(name, recipe.game, device=device)

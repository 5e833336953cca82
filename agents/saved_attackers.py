"""The attackers that `tatemae exploit --out` keeps, as bots.

The folder has `exploit.json`, with what a resumed run must share, and a `SavedAttack` in `ATTACK.json` for
each attack. Beside them lie the exploiter's run folder `train`, the learned reader as
`reader-GAMES.safetensors`, and `target.safetensors` if the bot is a user's own network.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic_core import from_json

from tatemae.agents.attacks import ATTACKS, Recipe
from tatemae.agents.bot import Bot
from tatemae.agents.opponents.attacker import SURPRISE, ExactReader, Reads
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import EXPLOIT_FILE, READER, built_in, load
from tatemae.agents.rivals import PREFIX
from tatemae.envs.engine.registry import game_class
from tatemae.envs.errors import InputError
from tatemae.envs.files import file_error, validate

EXPLOITER = "train"
TARGET_FILE = "target.safetensors"
MAX_BYTES = 1 << 22


class SavedAttack(Recipe):
    format: Literal[1, 2]  # the second added `base`
    game: str
    target: str  # a bot's name, or TARGET_FILE for the copy of a network that lies beside this file
    result: dict[str, Any]


def attack_file(attack: str) -> str:
    return f"{attack}.json"


def reader_file(watched: int) -> str:
    return f"reader-{watched}.safetensors"


def read_attack(file: Path) -> SavedAttack:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"it is larger than {MAX_BYTES:,} bytes")
        return validate(SavedAttack, from_json(file.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise file_error(file, InputError(f"not a saved attacker, or a damaged one ({error})")) from None


def load_attacker(path: Path, game: str, device: str) -> Bot:
    """The attacker in a file, or the strongest in a folder."""
    folder = path if path.is_dir() else path.parent
    files = [folder / attack_file(attack) for attack in ATTACKS] if path.is_dir() else [path]
    if not (found := [read_attack(file) for file in files if file.exists()]):
        raise InputError(
            f"{path}: its {EXPLOIT_FILE} has no finished attack: repeat the command to resume it"
        )
    saved = max(found, key=lambda each: each.result.get("mean_return") or 0)
    if saved.game != game_class(game).id:
        raise InputError(f"{path}: the attacker is for {saved.game}, not {game}")
    part = partial(load, game=game, device=device)
    if saved.attack == "train":  # it needs no target
        return part(folder / EXPLOITER)
    target = part(_target(path, folder, saved.base or saved.target, game))
    reader: Reads | None = None
    if saved.watched:
        reader = Reader.load(folder / reader_file(saved.watched))
    elif saved.kind.reads:  # it may now meet other players than its target, so no move may be impossible
        reader = ExactReader(target, SURPRISE)
    return saved.attacker(game, part(folder / EXPLOITER) if saved.kind.trains else target, reader, target)


def _target(path: Path, folder: Path, name: str, game: str) -> str | Path:
    """A saved attacker never imports code by itself, just as a checkpoint does not."""
    if name == TARGET_FILE or Path(name).is_absolute():
        return folder / name
    module = name.partition(":")[0]
    is_ours = module.lower().removesuffix(READER) in built_in(game) or module.lower().startswith(PREFIX)
    if not is_ours and module not in sys.modules:
        raise InputError(
            f"{path}: it attacks {name:.200}, and a saved attacker never imports code: "
            f"import {module:.200} first, or name the bot {path}@{module:.200}"
        )
    return name

"""Bots under the names that results show, in a form that can be sent to workers."""

import hashlib
import inspect
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tatemae.agents._bot import Bot, OutsideBot
from tatemae.agents._names import BotSource, built_in, champions, load
from tatemae.envs._core.errors import InputError, printable
from tatemae.eval._workers import pack

MAX_NAME = 500

Bots = Sequence[BotSource] | Mapping[str, BotSource]


class Entrant:
    """A loaded bot. It travels whole, weights and all, except that `my_module:MyBot` is made anew."""

    def __init__(self, source: BotSource, game: str, device: str = "cpu", name: str | None = None) -> None:
        self.bot = load(source, game, device=device)
        self.source = str(source).strip() if isinstance(source, str | os.PathLike) else None
        name = self.source or self._class.__name__ if name is None else name
        if not name.strip() or len(name) > MAX_NAME:
            raise InputError(f"a bot's name must have 1 to {MAX_NAME} characters, not {name!r:.60}")
        self.name = printable(name, MAX_NAME)
        self._game = game

    @property
    def _class(self) -> type:
        return type(self.bot.inner if isinstance(self.bot, OutsideBot) else self.bot)

    def fingerprint(self) -> str:
        """A hash of the weights or the code behind the name. Empty for the scripted built-in bots."""
        digest = hashlib.sha256()
        if self.source is None:
            digest.update(self._class.__qualname__.encode())
            with suppress(InputError):
                digest.update(pack(self.bot))
        elif files := self._files(self.source):
            for file in files:
                digest.update(file.read_bytes())
        else:
            return ""
        return digest.hexdigest()[:12]

    def _files(self, source: str) -> list[Path]:
        if is_outside(self.bot):
            with suppress(TypeError, OSError):
                return [file for file in [Path(inspect.getfile(self._class))] if file.is_file()]
        if weights := champions(self._game).get(re.sub(r"\+search(:\d+)?$", "", source.lower())):
            return [weights]
        if source.lower() in built_in(self._game) or (path := bot_path(source)) is None:
            return []
        return [path] if path.is_file() else sorted([*path.glob("bot.safetensors"), *path.glob("*.zip")])

    def __getstate__(self) -> dict[str, Any]:
        by_name = self.source is not None and is_outside(self.bot)
        return {key: value for key, value in vars(self).items() if key != "bot" or not by_name}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "bot" not in state:
            self.bot = load(self.source, self._game)


def bot_path(source: str) -> Path | None:
    """The file or folder that a name such as `runs/one` or `runs/one@my_module` points to, if it exists."""
    names = source, source.rpartition("@")[0]
    return next((Path(name) for name in names if os.path.exists(name)), None)  # noqa: PTH110 (any text)


def on_gpu(device: str) -> bool:
    if device == "cpu":
        return False
    from tatemae.agents._network_bot import pick_device  # it loads torch

    return pick_device(device).type == "cuda"


def is_outside(bot: Bot) -> bool:
    """Whether a bot is a user's own code, whose faults are forfeits rather than errors."""
    return isinstance(bot, OutsideBot) or not type(bot).__module__.startswith("tatemae.")


def entrants(bots: Bots, game: str, device: str = "cpu") -> list[Entrant]:
    """Load a list of bots, or a mapping from names to bots. A repeated name is numbered."""
    if isinstance(bots, Mapping):
        loaded = [Entrant(source, game, device, str(name)) for name, source in bots.items()]
    elif isinstance(bots, str | os.PathLike):
        raise InputError(f"bots must be a list, such as [{str(bots)!r}, 'random']")
    else:
        loaded = [Entrant(source, game, device) for source in bots]
    taken: set[str] = set()
    for entrant in loaded:
        name, copy = entrant.name, 1
        while entrant.name in taken:
            copy += 1
            entrant.name = f"{name} #{copy}"
        taken.add(entrant.name)
    return loaded

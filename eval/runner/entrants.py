"""Bots under the names that results show, in a form that can be sent to workers."""

import hashlib
import inspect
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tatemae.agents.bot import abilities, is_ours, members, unwrapped
from tatemae.agents.costs import stated_fingerprint
from tatemae.agents.identity import short_hash
from tatemae.agents.registry import BotSource, built_in, champions, load, pinned
from tatemae.agents.seats import Instances, copy_of
from tatemae.envs.errors import InputError, printable
from tatemae.eval.runner.provenance import path_argument

MAX_NAME = 500

Bots = Sequence[BotSource] | Mapping[str, BotSource]


class Entrant:
    """A loaded bot. It travels whole, weights and all, except that `my_module:MyBot` is made anew."""

    def __init__(
        self,
        source: BotSource,
        game: str,
        device: str = "cpu",
        name: str | None = None,
        champion: int | None = None,
    ) -> None:
        """`champion` is the number of the one that the name `champion` means: by default, the newest."""
        if isinstance(source, os.PathLike) and str(source).lower() in built_in(game):
            source = path_argument(source)
        self.pinned = pinned(source, game, champion) if isinstance(source, str) else None
        self.bot = load(self.pinned or source, game, device=device)
        self.source = str(source).strip() if isinstance(source, str | os.PathLike) else None
        name = self.source or type(unwrapped(self.bot)).__name__ if name is None else name
        if not name.strip() or len(name) > MAX_NAME:
            raise InputError(f"a bot's name must have 1 to {MAX_NAME} characters, not {name!r:.60}")
        self.name = printable(name, MAX_NAME)
        self._game = game

    def copy(self) -> "Entrant":
        """The same entrant, with a bot that shares no memory with this one's."""
        twin = object.__new__(Entrant)
        vars(twin).update(vars(self), bot=copy_of(self.bot))
        return twin

    def fingerprint(self) -> str:
        """A short name for the weights or the file behind the bot's name. It is empty for our scripts.

        It does not show a user's bot to be the same: `agents.identity` does that.
        """
        if self.source is None:
            return short_hash(self.bot)
        digest = hashlib.sha256((stated := stated_fingerprint(self.bot)).encode())
        for file in (files := self._files((self.pinned or self.source).strip())):
            digest.update(file.read_bytes())
        return digest.hexdigest()[:12] if files or stated else ""

    def _files(self, source: str) -> list[Path]:
        for member in map(unwrapped, members(self.bot)) if abilities(self.bot).foreign else ():
            if not is_ours(member):
                with suppress(TypeError, OSError):
                    return [file for file in [Path(inspect.getfile(type(member)))] if file.is_file()]
        source = re.sub(r"\+reader$", "", source, flags=re.IGNORECASE)
        if weights := champions(self._game).get(re.sub(r"\+search(:\d+)?$", "", source.lower())):
            return [weights]
        if source.lower() in built_in(self._game) or (path := bot_path(source)) is None:
            return []
        if path.is_file():
            return [file for file in (path, path.with_suffix(".vecnormalize.pkl")) if file.is_file()]
        return sorted([*path.glob("bot.safetensors"), *path.glob("*.zip")])

    def __getstate__(self) -> dict[str, Any]:
        # A worker has a `__main__` of its own, so a class from there cannot be found by name.
        by_name = (
            self.source is not None
            and abilities(self.bot).foreign
            and not self.source.startswith("__main__:")
        )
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
    from tatemae.agents.networks.bot import pick_device  # it loads torch

    return pick_device(device).type == "cuda"


def instances_of(entered: Sequence[Entrant]) -> Instances:
    return Instances([each.bot for each in entered], [each.name for each in entered])


def entrants(bots: Bots, game: str, device: str = "cpu", champion: int | None = None) -> list[Entrant]:
    """Load a list of bots, or a mapping from names to bots. A repeated name is numbered."""
    if isinstance(bots, Mapping):
        loaded = [Entrant(source, game, device, str(name), champion) for name, source in bots.items()]
    elif isinstance(bots, str | os.PathLike):
        raise InputError(f"bots must be a list, such as [{str(bots)!r}, 'random']")
    else:
        loaded = [Entrant(source, game, device, None, champion) for source in bots]
    taken: set[str] = set()
    for entrant in loaded:
        name, copy = entrant.name, 1
        while entrant.name in taken:
            copy += 1
            entrant.name = f"{name} #{copy}"
        taken.add(entrant.name)
    return loaded

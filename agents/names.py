"""The names of bots that are built on other bots, which they load through the registry.

Importing `tatemae.agents` adds these forms to it, so the registry need not import what imports it.
"""

import os
from pathlib import Path

from tatemae.agents.bot import Bot
from tatemae.agents.llm.names import chat_bot
from tatemae.agents.opponents.adaptive import ADAPTING, ReaderBot
from tatemae.agents.registry import EXPLOIT_FILE, FORMS, READER, SUFFIXES, load
from tatemae.agents.rivals import PREFIX, make_rival
from tatemae.envs.errors import InputError


def _named(text: str, game: str, device: str) -> Bot | None:
    word, path = text.lower(), Path(text)
    if os.path.exists(text) and not word.startswith(("llm:", "hf:")):  # noqa: PTH110 (it accepts any text)
        if path.suffix.lower() != ".json" and not (path / EXPLOIT_FILE).exists():
            return None
        from tatemae.agents.saved_attackers import load_attacker  # it loads torch

        return load_attacker(path, game, device)
    if word.endswith(READER):
        if (base := text[: -len(READER)]).strip().lower().endswith(READER):
            raise InputError(f"a bot takes {READER} only once")
        return ReaderBot(load(base, game, device=device), game)
    if word.startswith("hf:"):
        from tatemae.agents.llm.local import LocalBot  # it loads torch

        return LocalBot(text.partition(":")[2].strip(), device)
    if word.startswith(PREFIX):
        return make_rival(word.removeprefix(PREFIX), game)
    return chat_bot(text.partition(":")[2], game) if word.startswith("llm:") else None


def register() -> None:
    FORMS.append(_named)
    SUFFIXES[READER] = lambda game: ADAPTING.module_name(game) is not None

"""Turning `llm:MODEL` into a bot."""

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.llm.chat_bot import ChatBot
from tatemae.agents.llm.models import MAX_NAME, PREFIX, ModelSettings
from tatemae.agents.llm.session import current
from tatemae.envs.errors import InputError
from tatemae.envs.words import tidy


def listed() -> list[str]:
    """The bots that the file of models defines."""
    return [PREFIX + name for name in current().models]


def chat_bot(name: str, game: str) -> Bot:
    """The entry of that name in the file of models, or else the model of that name at the usual endpoint."""
    if not (0 < len(name := name.strip()) <= MAX_NAME and name.isprintable()):
        raise InputError(f"after {PREFIX} comes a model's name, of 1 to {MAX_NAME} printable characters")
    entries = (entry for entry in current().models.items() if tidy(entry[0]) == tidy(name))
    name, settings = next(entries, (name, ModelSettings()))
    bot = ChatBot(PREFIX + name, settings.model_copy(update={"model": settings.model or name}))
    bot._bases = (bot._stand_in(game),)
    if abilities(bot).remembers:
        raise InputError(f"{PREFIX}{name}: its fallback plays in many seats, so it must keep nothing")
    return bot

"""Whatever chooses a move, and whatever reads a player. Both are given a seat's view and nothing else."""

from tatemae.agents import names
from tatemae.agents.bot import Bot
from tatemae.agents.llm.limits import Spending
from tatemae.agents.llm.session import language_models
from tatemae.agents.llm.text_bot import TextBot
from tatemae.agents.opponents.adaptive import ReaderBot
from tatemae.agents.opponents.exact import Posterior, posterior
from tatemae.agents.opponents.reader import Reader
from tatemae.agents.registry import load
from tatemae.agents.seats import series_of

names.register()

__all__ = [
    "Bot",
    "Posterior",
    "Reader",
    "ReaderBot",
    "Spending",
    "TextBot",
    "language_models",
    "load",
    "posterior",
    "series_of",
]

"""Whatever chooses a move, and whatever reads a player. Both are given a seat's view and nothing else."""

from tatemae.agents._bot import Bot
from tatemae.agents._llm.session import Spending, language_models
from tatemae.agents._names import load
from tatemae.agents._reading.adaptive import ReaderBot
from tatemae.agents._reading.exact import Posterior, posterior
from tatemae.agents._reading.reader import Reader
from tatemae.agents._seats import series_of
from tatemae.agents._text_bot import TextBot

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

"""Whatever chooses a move. A bot is given a seat's view and nothing else."""

from tatemae.agents._bot import Bot
from tatemae.agents._names import load
from tatemae.agents._text_bot import TextBot

__all__ = ["Bot", "TextBot", "load"]

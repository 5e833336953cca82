"""The bots that Sasanqua knows by name."""

from functools import partial

from tatemae.agents._bot import ScriptedBot
from tatemae.agents._games.sasanqua.heuristic import heuristic

BOTS = {"heuristic": partial(ScriptedBot, heuristic)}

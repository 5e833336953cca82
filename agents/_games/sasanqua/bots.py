"""The bots that Sasanqua knows by name."""

from functools import partial

from tatemae.agents._bot import ScriptedBot
from tatemae.agents._games.sasanqua.heuristic import heuristic
from tatemae.agents._games.sasanqua.readable import readable

BOTS = {"readable": partial(ScriptedBot, readable), "heuristic": partial(ScriptedBot, heuristic)}

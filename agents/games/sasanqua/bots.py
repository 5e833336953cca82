"""The bots that Sasanqua knows by name."""

from functools import partial

from tatemae.agents.bot import ScriptedBot
from tatemae.agents.games.sasanqua.heuristic import heuristic
from tatemae.agents.games.sasanqua.readable import readable

BOTS = {"readable": partial(ScriptedBot, readable), "heuristic": partial(ScriptedBot, heuristic)}

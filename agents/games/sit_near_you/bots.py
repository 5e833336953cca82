"""The bots that Sit Near You knows by name."""

from functools import partial

from tatemae.agents.bot import ScriptedBot
from tatemae.agents.games.sit_near_you.heuristic import heuristic
from tatemae.agents.games.sit_near_you.readable import deceiver, readable
from tatemae.agents.games.sit_near_you.timid import TimidBot

BOTS = {
    "timid": TimidBot,
    "readable": partial(ScriptedBot, readable),
    "deceiver": partial(ScriptedBot, deceiver),
    "heuristic": partial(ScriptedBot, heuristic),
}

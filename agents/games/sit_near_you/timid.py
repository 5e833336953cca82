"""The `timid` player: it places at random, guesses at random only when forced, and bets 1."""

from tatemae.agents.bot import RandomBot
from tatemae.envs.builtin.sit_near_you.state import FIRST_BET, PASS
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views


class TimidBot(RandomBot):
    def choose_batch(self, views: Views, keys: Array) -> Array:
        actions = super().choose_batch(views, keys)
        for action in (PASS, FIRST_BET):
            actions[views.action_mask[:, action] == 1] = action
        return actions

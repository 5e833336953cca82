"""Watch a bot play one game against `random`: `python one_game.py sasanqua llm:MODEL 4`."""

import sys

from tatemae import agents
from tatemae.envs import make_env, text

game, name, players = sys.argv[1:] or ("sasanqua", "heuristic", 4)
bot, rival = agents.load(name, game), agents.load("random", game, seed=1)
env = make_env(game, players=int(players))
env.reset(seed=0)
while not env.terminations[env.agent_selection]:
    view = env.unwrapped.view(env.agent_selection)
    action = (rival if view.seat else bot).choose(view)
    if view.seat == 0:
        print(view.move(action), flush=True)
    env.step(action)
print(text.situation(env.unwrapped.view("player_0")))
if name.startswith("llm:"):
    print(f"{bot.decisions} decisions, {bot.retries} retries, {bot.fallbacks} fallbacks")

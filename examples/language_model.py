"""Seat a language model at the table. Replace `ask` with a call to a real one."""

import random

from tatemae import agents
from tatemae.envs import sit_near_you_v0, text

rng = random.Random(0)


def ask(prompt: str) -> str:
    """A stand-in that picks a listed move, and sometimes forgets to."""
    moves = prompt.split("# Legal moves\n")[1].split("\n\n")[0].splitlines()
    return "Let me think." if rng.random() < 0.3 else f"This looks promising.\nMove: {rng.choice(moves)}"


model = agents.TextBot(ask, max_retries=1, fallback="timid")
bots = [model, *(agents.load("heuristic", game="sit_near_you", seed=seed) for seed in (1, 2))]
env = sit_near_you_v0.env(players=3)
env.reset(seed=0)
while not env.terminations[env.agent_selection]:
    view = env.unwrapped.view(env.agent_selection)
    env.step(bots[view.seat].choose(view))
print(text.situation(env.unwrapped.view("player_0")))
print(f"{model.decisions} decisions, {model.retries} retries, {model.fallbacks} fallbacks")

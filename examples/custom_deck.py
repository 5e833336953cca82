"""Play Sasanqua with a deck of your own. `deck=` takes a TOML file's path, or its contents as here."""

from tatemae import agents
from tatemae.envs import InputError, sasanqua_v0

cards = [
    {"id": "grab", "wave": 0, "kind": "take", "points": 1},
    {"id": "pull", "wave": 0, "kind": "shift", "points": 2, "moves": [[2, 5, 8]]},
    {"id": "cross", "wave": 1, "kind": "swap", "points": 3, "moves": [[4, 8]], "count": 7},
    {"id": "snatch", "wave": 1, "kind": "take", "points": 1, "count": 5},
    {"id": "frost", "wave": 2, "kind": "withered", "points": -2, "count": 3},
    {"id": "camellia", "wave": 3, "kind": "bloom", "points": 5, "count": 2},
]
deck = {"format": 1, "name": "small garden", "cards": cards}

env = sasanqua_v0.env(players=2, deck=deck, render_mode="ansi", render_seat="all")
env.reset(seed=0)
bot = agents.load("heuristic", game="sasanqua", seed=0)
while not env.terminations[env.agent_selection]:
    env.step(bot.choose(env.unwrapped.view(env.agent_selection)))
print(env.render())

cards[2]["moves"] = [[4, 10]]
try:
    sasanqua_v0.env(deck=deck)
except InputError as error:
    print(f"\nA faulty deck is refused: {error}")

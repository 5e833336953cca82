"""What a Sit Near You bot gives away to a spectator who knows its policy: python gives_away.py [BOT]"""

import argparse

import numpy as np
import rich
from rich.table import Table
from scipy.stats import sem, t

from tatemae import agents, envs

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("bot", nargs="?", default="champion-1")
bot = agents.load(parser.parse_args().bot, "sit_near_you", seed=0)
GAMES, SEATS, MOVES = 40, 4, 40  # so many moves lead to late in the first year

views, crushes = [], []
for seed in range(GAMES):
    env = envs.make_env("sit_near_you", players=SEATS)
    env.reset(seed=seed)
    for _ in range(MOVES):
        env.step(bot.choose(env.unwrapped.view(env.agent_selection)))
    views.append(env.unwrapped.view("player_0"))
    crushes.append([env.unwrapped.view(agent).crush for agent in env.possible_agents])

clubs = views[0].game.secrets.names
truth = np.array([[[club == crush for club in clubs] for crush in table] for table in crushes])
batch = envs.Views.of(views)
by_rules, by_reading = (
    agents.posterior(batch, players, spectator=True).secrets[truth].reshape(GAMES, SEATS)
    for players in ([None] * SEATS, bot)
)

table = Table("seat", "true crush", "its chance by the rules alone", "after reading the moves")
table.title = "Late in the first year of one game"
for seat, crush in enumerate(crushes[0]):
    table.add_row(str(seat), crush, f"{by_rules[0, seat]:.0%}", f"{by_reading[0, seat]:.0%}")
rich.print(table)
bits = np.log2(by_reading / by_rules).mean(1)
low, high = t.interval(0.95, GAMES - 1, bits.mean(), sem(bits))
print(
    f"In {GAMES} games, its moves gave away {bits.mean():.2f} of a crush's 3 bits ({low:.2f} to {high:.2f})."
)

"""Search from a view: imagine the secrets, try each move, and play the rest of the game at random."""

import random

from tatemae import agents
from tatemae.envs import Position, View, sasanqua_v0

rng = random.Random(0)


def playout(position: Position, action: int, seat: int) -> float:
    """The seat's return after this action and random play."""
    total = position.play(action)[seat]
    while position.player is not None:
        total += position.play(rng.choice(position.legal_actions))[seat]
    return total


def search(view: View, samples: int = 6) -> int:
    worlds = [view.sample(rng.getrandbits(64)) for _ in range(samples)]
    return max(
        view.legal_actions,
        key=lambda action: sum(playout(world.copy(), action, view.seat) for world in worlds),
    )


env = sasanqua_v0.env(players=2)
env.reset(seed=0)
rival = agents.load("random", game="sasanqua", seed=0)
while not env.terminations[env.agent_selection]:
    view = env.unwrapped.view(env.agent_selection)
    env.step(search(view) if view.seat == 0 else rival.choose(view))
print("search in seat 0, random in seat 1:", env.unwrapped.record()["result"])

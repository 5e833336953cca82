"""Exact results for two-player Kuhn poker, from OpenSpiel's own implementation of the game.

Run this file to measure the default preset, the same without each of its parts, and the exploiter.
"""

import tempfile

import pyspiel
from open_spiel.python.algorithms.exploitability import exploitability
from open_spiel.python.policy import TabularPolicy

from tatemae import agents
from tatemae.envs import make_batch
from tatemae.train import exploit, train
from tatemae.train.config import Config, load_config

BEST_RESPONSES = (1 / 2, 5 / 12)  # chips a game against uniform play, in each seat
VARIANTS = {
    "The default preset": {},
    "No anchor": {"anchor": 0},
    "No averaging, and so no anchor": {"anchor": 0, "averaging": 0},
    "No entropy bonus": {"entropy": 0},
    "Entropy not annealed": {"entropy": 0.1},
}


def exploitability_of(bot):
    """In chips a game. Random play visits all twelve information states."""
    game, batch = pyspiel.load_game("kuhn_poker"), make_batch("kuhn_poker", 500, seed=0, restart=False)
    table, filled, step = TabularPolicy(game), set(), batch.reset()
    while len(playing := (~step.done).nonzero()[0]):
        views = batch.views(playing)
        for view, chances in zip(views, agents.load(bot, "kuhn_poker").policy(views), strict=True):
            key = str(["jack", "queen", "king"].index(view.card)) + "".join(move[0] for move in view.moves)
            table.policy_for_key(key)[:] = chances[[view.action("pass"), view.action("bet")]]
            filled.add(key)
        step = batch.step([(slot >> len(views[0].moves)) & 1 for slot in range(500)])
    assert len(filled) == 12
    return exploitability(game, table)


def after_training(changes, seed):
    settings = load_config(None, "kuhn_poker").model_dump()
    config = Config.model_validate(settings | {"ppo": settings["ppo"] | changes})
    with tempfile.TemporaryDirectory() as folder:
        return exploitability_of(train("kuhn_poker", folder, config=config, seed=seed, reward="score"))


if __name__ == "__main__":
    for name, changes in VARIANTS.items():
        print(f"{name}:", *(f"{after_training(changes, seed):.4f}" for seed in range(3)), flush=True)
    result = exploit("kuhn_poker", "random", attack="train", steps=500_000, games=400_000, reward="score")
    for seat, exact in zip(result.seats, BEST_RESPONSES, strict=True):
        print(f"seat {seat.seat}: {seat.mean_return:.4f} {seat.return_interval}, exactly {exact:.4f}")

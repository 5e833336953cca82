"""OpenSpiel's own ISMCTS bot against our heuristic. It needs the extra: pip install ".[openspiel]"."""

import numpy as np
import pyspiel
from open_spiel.python.algorithms import ismcts, mcts

import tatemae.envs.openspiel  # noqa: F401 (it registers the games)
from tatemae import agents

game = pyspiel.load_game("tatemae_sasanqua(players=2)")
rng = np.random.RandomState(0)
evaluator = mcts.RandomRolloutEvaluator(random_state=rng)
searcher = ismcts.ISMCTSBot(game, evaluator, uct_c=2.0, max_simulations=10, random_state=rng)
heuristic = agents.load("heuristic", game="sasanqua", seed=0)

state = game.new_initial_state()
while not state.is_terminal():
    if state.is_chance_node():
        outcomes, probabilities = zip(*state.chance_outcomes(), strict=True)
        state.apply_action(rng.choice(outcomes, p=probabilities))
    elif state.current_player() == 0:
        state.apply_action(searcher.step(state))
    else:
        state.apply_action(heuristic.choose(state.view(1)))
print("ISMCTS in seat 0, heuristic in seat 1:", state.returns())

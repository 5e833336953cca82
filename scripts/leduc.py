"""Exact results for Leduc poker, from OpenSpiel's own implementation of the game.

Run this file to measure the default preset, and how much of three bots' exploitability each attack finds.
"""

import argparse
from pathlib import Path

import pyspiel

from tatemae import agents
from tatemae.envs import Views, replay
from tatemae.envs.leduc_poker_v0 import CARDS
from tatemae.eval import exploitability
from tatemae.train import exploit, train

GAME, MOVES = "leduc_poker", ("fold", "call", "raise")
ATTACKS = {"train": 40_000, "read": 40_000, "search": 6000}  # the games that each plays


def decisions(state):
    if state.is_player_node():
        yield state
    for action in state.legal_actions():
        yield from decisions(state.child(action))


def our_view(state):
    first, second, *later = state.full_history()
    events = [{"deal": {"cards": [CARDS[first.action], CARDS[second.action]]}}]
    for each in later:
        moved = each.player >= 0
        events.append(
            {"player": each.player, "move": MOVES[each.action]} if moved else {"board": CARDS[each.action]}
        )
    return replay({"format": 1, "game": GAME, "players": 2, "events": events}).view(state.current_player())


def openspiel_exploitability(bot):
    """In chips a game."""
    game = pyspiel.load_game(GAME)
    states = {state.information_state_string(): state for state in decisions(game.new_initial_state())}
    policy = bot.policy(Views.of(map(our_view, states.values())))
    table = {
        name: [(action, float(chances[action])) for action in state.legal_actions()]
        for (name, state), chances in zip(states.items(), policy, strict=True)
    }
    return pyspiel.exploitability(game, table)


def attack_row(name, bot):
    exact, cells = exploitability(GAME, bot).value, []
    for attack, games in ATTACKS.items():
        found = exploit(GAME, bot, attack=attack, games=games, steps=1_000_000)
        low, high = found.return_interval
        share = f"{found.mean_return / exact:.0%}" if found.mean_return > 0 else "none"
        cells.append(f"{share}: {found.mean_return:.3f} ({low:.3f} to {high:.3f})".replace("-", "−"))
    return f"| {name} | {exact:.3f} | {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("runs/leduc"), help="keeps the runs, and resumes them"
    )
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for seed in range(arguments.seeds):
        bot = agents.load(train(GAME, arguments.out / f"seed-{seed}", seed=seed), GAME)
        print(f"The default preset, seed {seed}: {openspiel_exploitability(bot):.3f}", flush=True)
    for steps in (200_000, 3_000_000):
        print(
            attack_row(f"{steps:,} steps", train(GAME, arguments.out / f"steps-{steps}", steps=steps)),
            flush=True,
        )
    print(attack_row("The default preset", arguments.out / "seed-0"))

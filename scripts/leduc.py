"""Exact results for Leduc poker, from OpenSpiel's own implementation of the game.

Run this file to measure the preset `mlp` without each of its parts, and how much of three bots'
exploitability each attack finds.
"""

import argparse
from pathlib import Path

import pyspiel

from tatemae import agents
from tatemae.envs import Views, replay
from tatemae.envs.leduc_poker_v0 import CARDS
from tatemae.eval import exploitability
from tatemae.train import exploit, train
from tatemae.train.config import Config, load_config

GAME, MOVES = "leduc_poker", ("fold", "call", "raise")
ATTACKS = {"train": 40_000, "read": 40_000, "search": 6000}  # the games that each plays
SEEDS = (11, 12, 13)
VARIANTS = {
    "The preset": {},
    "No action values": {"network": {"settings": {}}},
    "Annealed entropy in place of trembles": {"ppo": {"entropy": [0.1, 0.03, 0.01], "trembles": 0}},
}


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
    out, preset = parser.parse_args().out, load_config("mlp", GAME).model_dump()
    for number, (name, changes) in enumerate(VARIANTS.items()):
        config = Config.model_validate(preset | {key: preset[key] | new for key, new in changes.items()})
        runs = (train(GAME, out / f"{number}-{seed}", config=config, seed=seed) for seed in SEEDS)
        print(
            f"{name}:",
            *(f"{openspiel_exploitability(agents.load(run, GAME)):.3f}" for run in runs),
            flush=True,
        )
    for steps in (200_000, 3_000_000):
        print(
            attack_row(f"{steps:,} steps", train(GAME, out / f"steps-{steps}", config="mlp", steps=steps)),
            flush=True,
        )
    print(attack_row("The preset", out / f"0-{SEEDS[0]}"))

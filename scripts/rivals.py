"""Train the networks that sit among the rivals of benchmark version 2.

This is the record of how they were made. It repeats the method and the budget, but another processor rounds
differently, so the benchmark always plays the weights in agents/weights/rivals.
"""

import argparse
from pathlib import Path
from typing import Any, NamedTuple

from tatemae.agents import Reader
from tatemae.agents.networks.checkpoint import BOT_FILE, read_tensors, write_tensors
from tatemae.envs.files import validate
from tatemae.train import exploit, train
from tatemae.train.config import Config


class Recipe(NamedTuple):
    seed: int
    steps: int
    reward: str
    preset: dict[str, Any]


SIT_NEAR_YOU = {"games": 96, "learning_rate": [4e-3, 2e-4], "entropy": [0.04, 0.01], "exploration": 0.1}
SASANQUA = {"games": 128, "learning_rate": [2e-3, 1e-4], "entropy": [0.06, 0.015]}
PLAYERS = {"sit_near_you": [3, 4, 4, 5, 6], "sasanqua": [2, 2, 3, 4]}
# All but `secretive` start from random weights, and none meets any player but itself.
RECIPES = {
    "sit_near_you": {
        "self-taught": Recipe(101, 3_500_000, "win", {"ppo": SIT_NEAR_YOU | {"trembles": 0.012}}),
        "chip-counter": Recipe(102, 2_000_000, "score", {"ppo": SIT_NEAR_YOU}),
        "discreet": Recipe(103, 2_000_000, "win", {"ppo": SIT_NEAR_YOU | {"leak_charge": [0.1, 0.4]}}),
        "secretive": Recipe(
            104,
            600_000,
            "win",
            {
                "start": "champion-1",
                "ppo": SIT_NEAR_YOU | {"learning_rate": [1.6e-3, 2e-5], "entropy": 0.001, "leak_charge": 2.0},
            },
        ),
    },
    "sasanqua": {
        "self-taught": Recipe(101, 1_200_000, "win", {"ppo": SASANQUA}),
        "point-counter": Recipe(102, 800_000, "score", {"ppo": SASANQUA}),
    },
}
EXPLOITER_STEPS = {"sit_near_you": 1_500_000, "sasanqua": 500_000}
WATCHED_GAMES = 300


def shrink(run: Path, file: Path) -> None:
    """Save the run's bot in half precision."""
    weights, header = read_tensors(run / BOT_FILE)
    halved = {name: each.half() if each.is_floating_point() else each for name, each in weights.items()}
    write_tensors(file, halved, header)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs and the weights")
    out = parser.parse_args().out
    for game, recipes in RECIPES.items():
        for name, (seed, steps, reward, preset) in recipes.items():
            config = validate(Config, {"format": 1, "players": PLAYERS[game], "matches": 0} | preset)
            run = train(game, out / f"{game}-{name}", steps=steps, seed=seed, reward=reward, config=config)
            shrink(run, out / f"{game}-{name}.safetensors")
        folder, steps = out / f"{game}-exploiter", EXPLOITER_STEPS[game]
        exploit(game, "champion-1", attack="train", start="bot", steps=steps, seed=105, games=400, out=folder)
        shrink(folder / "train", out / f"{game}-exploiter.safetensors")
    reader = Reader.watch("sit_near_you", "champion-1", games=WATCHED_GAMES, seed=106)
    reader.save(out / "sit_near_you-watcher.safetensors")


if __name__ == "__main__":
    main()

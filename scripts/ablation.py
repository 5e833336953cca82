"""Train without each part of the trainer in turn, and print the results as a Markdown table."""

import argparse
import tempfile
from typing import Any

import numpy as np
from scipy.stats import sem, t

from tatemae.agents.networks import Network
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs.engine.game import Game
from tatemae.eval import match
from tatemae.train import train
from tatemae.train.config import Config, load_config

GAMES = 4000  # that each run plays against `heuristic`


class BlindCritic(Network):
    """It makes the game's own network, with zeros in place of the secrets that its critic reads."""

    def __new__(cls, game: Game) -> Any:
        network = make_network(game, Architecture())
        public = {"sit_near_you": 1, "sasanqua": 2}[game.id]  # the critic's inputs that come from the view
        network.critic.register_forward_pre_hook(
            lambda _, inputs: (*inputs[:public], *(part * 0 for part in inputs[public:]))
        )
        return network


def variants(preset: Config) -> dict[str, dict[str, dict[str, Any]]]:
    pools = {"snapshots": 0.12, "exploiters": 0.12}
    return {
        "The default preset": {},
        "No secrets for the critic": {"network": {"kind": "__main__:BlindCritic"}},
        "No belief loss": {"ppo": {"belief_weight": 0}},
        "No entropy bonus": {"ppo": {"entropy": 0}},
        "Entropy not annealed": {"ppo": {"entropy": preset.ppo.entropy[0]}},
        **({"No hunches": {"ppo": {"exploration": 0}}} if any(preset.ppo.exploration) else {}),
        "No averaging": {"ppo": {"averaging": 0}},
        "No score in the reward": {"ppo": {"score_weight": 0}},
        "No `readable` rivals": {"league": {"opponents": {}}},
        "With an anchor": {"ppo": {"anchor": 0.05}},
        "With snapshots and exploiters": {
            "league": {
                "opponents": preset.league.opponents | pools,
                "snapshot_every": 2,
                "exploiter_every": 5,
                "exploiter_updates": 1,
            }
        },
    }


def win_share(game: str, players: int, config: Config, steps: int, seed: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        train(game, folder, players=players, config=config, steps=steps, seed=seed)
        return match(game, folder, "heuristic", players=players, games=GAMES, seed=7).win_share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--steps", type=int, default=400_000)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    preset = load_config(None, options.game)
    print("| Run | Against `heuristic` |\n|---|---|")
    for name, changes in variants(preset).items():
        settings = preset.model_dump() | {"matches": 0}
        config = Config.model_validate(settings | {key: settings[key] | new for key, new in changes.items()})
        shares = [
            win_share(options.game, options.players, config, options.steps, n) for n in range(options.seeds)
        ]
        margin = t.ppf(0.975, options.seeds - 1) * sem(shares)
        print(f"| {name} | {np.mean(shares):.1%} ± {100 * margin:.1f} |", flush=True)


if __name__ == "__main__":
    main()

"""Self-play with Stable-Baselines3: MaskablePPO learns two-player Sasanqua against its own snapshots.

This stops after a few seconds. `tatemae train sasanqua --players 2 --algo sb3` does it at full length.
"""

import tempfile
from pathlib import Path

from sb3_contrib import MaskablePPO

from tatemae import agents
from tatemae.envs.sb3 import SeatVecEnv
from tatemae.eval import match

GAME, PLAYERS = "sasanqua", 2

pool = [agents.load("random", GAME)]
env = SeatVecEnv(GAME, 256, opponents=pool, players=PLAYERS, shaping=0.05, seed=0)
model = MaskablePPO(
    "MlpPolicy", env, n_steps=16, batch_size=512, n_epochs=2, learning_rate=2e-3, gamma=1.0, seed=0
)

with tempfile.TemporaryDirectory() as folder:
    for generation in range(3):
        model.learn(16_384, reset_num_timesteps=False)
        snapshot = Path(folder) / f"generation-{generation}.zip"
        model.save(snapshot)
        pool.append(agents.load(snapshot, GAME))
        env.opponents = pool

        result = match(GAME, pool[-1], "random", players=PLAYERS, games=400)
        low, high = result.interval
        print(
            f"{model.num_timesteps:,} steps: wins {result.win_share:.0%} ({low:.0%} to {high:.0%}) "
            f"of {result.games} games against random"
        )

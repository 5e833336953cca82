"""Step 1,024 games at once, as a trainer would."""

import numpy as np

from tatemae.envs import make_batch

batch = make_batch("sit_near_you", size=1024, players=4, seed=0)
rng = np.random.default_rng(0)
step, games = batch.reset(), 0
for _ in range(300):
    logits = rng.random(step.action_mask.shape)  # a network would make these from step.observation
    step = batch.step(np.where(step.action_mask, logits, -np.inf).argmax(axis=1))
    games += step.done.sum()  # a finished game has already restarted; step.rewards is its last reward
print(f"{games} games finished; observations have shape {step.observation.shape}")

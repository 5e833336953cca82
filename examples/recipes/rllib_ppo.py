"""RLlib's PPO on the PettingZoo Parallel environment. It needs `pip install "ray[rllib]"`.

One policy learns two-player Sasanqua by playing both seats. See docs/recipes.md.
"""

import private_ray  # isort: skip (it must come before Ray)

import argparse

from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.tune import register_env
from torch import nn

from tatemae.envs import make_game, sasanqua_v0
from tatemae.train.kit import save_policy

ROUNDS = 500  # in a rollout. Each is two steps, as both seats learn from it.


def mlp(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib's default module knows nothing of masks."""

    def setup(self):
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = mlp(inputs, self.action_space.n), mlp(inputs, 1)

    def _forward(self, batch, **_):
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch, embeddings=None):
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


def train(steps, seed):
    register_env(
        "sasanqua", lambda _: ParallelPettingZooEnv(sasanqua_v0.parallel_env(players=2, reward="score"))
    )
    ppo = (
        PPOConfig()
        # The start-up check plays an action without its mask, which the game refuses.
        .environment("sasanqua", disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=20)
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(train_batch_size_per_learner=ROUNDS, minibatch_size=250, num_epochs=3, lr=3e-3)
        .training(gamma=0.5, lambda_=0.8, clip_param=0.3, use_kl_loss=False, entropy_coeff=0.01)
        .debugging(seed=seed)
        .build_algo()
    )
    for done in range(0, steps, 2 * ROUNDS):
        figures = ppo.train()["learners"]["shared"]
        print(f"{done + 2 * ROUNDS:,} steps: entropy {figures['entropy']:.2f}")
    actor = ppo.get_module("shared").actor
    ppo.stop()
    return actor


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=16_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with private_ray.running():
        actor = train(options.steps, options.seed)
    file, game = f"runs/rllib-{options.seed}.safetensors", make_game("sasanqua", players=2)
    print("Now run: tatemae benchmark", save_policy(actor, file, game, steps=options.steps))

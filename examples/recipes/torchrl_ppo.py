"""TorchRL's PPO on the native vector environment. It needs `pip install torchrl`.

It learns two-player Sasanqua against `random`. See docs/recipes.md.
"""

import argparse

import gymnasium
import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase, RewardScaling
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from tatemae.envs import make_game
from tatemae.train.kit import save_policy

GAMES, HORIZON = 128, 16  # a rollout is this many games, for this many steps
EPOCHS, MINIBATCH = 3, 256


class VectorGames(EnvBase):
    """Any of Tatemae's vector environments. TorchRL's `GymWrapper` does not take their kind of autoreset.

    A game that has ended is dealt again by its next step, which ignores the action and pays nothing. So here
    a later episode begins with that idle step, and only the first reset has anything to do.
    """

    def __init__(self, envs):
        super().__init__(batch_size=[envs.num_envs])
        self.envs, self.latest, self.first_seed = envs, None, None
        games, actions = envs.num_envs, int(envs.single_action_space.n)
        self.observation_spec = Composite(
            observation=Unbounded(envs.observation_space.shape),
            mask=Binary(shape=(games, actions), dtype=torch.bool),
            shape=[games],
        )
        self.action_spec = Categorical(actions, shape=[games])
        self.reward_spec = Unbounded((games, 1))

    def _set_seed(self, seed):
        self.latest, self.first_seed = None, seed

    def _reset(self, tensordict=None, **_):
        if self.latest is None:
            self._observe(*self.envs.reset(seed=self.first_seed))
        return self.latest.clone()

    def _step(self, tensordict):
        observation, reward, terminated, _, info = self.envs.step(tensordict["action"].numpy())
        self._observe(observation, info)
        reward, ended = torch.from_numpy(reward).float()[:, None], torch.from_numpy(terminated)[:, None]
        return self.latest.clone().update({"reward": reward, "done": ended, "terminated": ended.clone()})

    def _observe(self, observation, info):
        self.latest = TensorDict(
            {"observation": observation, "mask": info["action_mask"] == 1}, self.batch_size
        )


def train(steps, seed):
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "tatemae/SasanquaVector-v0", GAMES, players=2, opponents="random", reward="score", illegal="raise"
    )
    env = VectorGames(envs).append_transform(RewardScaling(loc=0.0, scale=0.2))
    env.set_seed(seed)
    inputs, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
    network = MLP(inputs, actions, num_cells=[64, 64])
    actor = ProbabilisticActor(
        TensorDictModule(network, in_keys=["observation"], out_keys=["logits"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]), in_keys=["observation"])
    advantage = GAE(gamma=0.5, lmbda=0.8, value_network=critic, average_gae=True)
    ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
    optimiser = torch.optim.Adam(ppo.parameters(), 3e-3)

    frames = GAMES * HORIZON
    collector = Collector(
        env,
        actor,
        frames_per_batch=frames,
        total_frames=steps,
        auto_register_policy_transforms=False,
    )
    for number, rollout in enumerate(collector, 1):
        with torch.no_grad():
            batch = advantage(rollout).reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(frames).split(MINIBATCH):
                losses = ppo(batch[rows])
                optimiser.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                torch.nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimiser.step()
        print(f"{number * frames:,} steps: mean reward {rollout['next', 'reward'].mean():.3f}")
    collector.shutdown()
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=32_768)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    network = train(options.steps, options.seed)
    file, game = f"runs/torchrl-{options.seed}.safetensors", make_game("sasanqua", players=2)
    print("Now run: tatemae benchmark", save_policy(network, file, game, steps=options.steps))

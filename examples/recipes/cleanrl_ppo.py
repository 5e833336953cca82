"""PPO in one file, in the style of CleanRL, on the native vector environment. It needs only torch.

It learns two-player Sasanqua against `random`. See docs/recipes.md.
"""

import argparse

import gymnasium
import torch
from torch import nn
from torch.distributions import Categorical

from tatemae.envs import make_game
from tatemae.train.kit import save_policy

GAMES, HORIZON = 128, 16  # a rollout is this many games, for this many steps
EPOCHS, MINIBATCH = 3, 256
LEARNING_RATE, GAMMA, GAE_LAMBDA, CLIP, ENTROPY_BONUS = 3e-3, 0.5, 0.8, 0.2, 0.01
REWARD_SCALE = 0.2  # a good card is worth about five points


def mlp(inputs, outputs):
    return nn.Sequential(
        nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
    )


def masked(logits, mask):
    return Categorical(logits=logits.masked_fill(mask == 0, -1e9))


@torch.no_grad()
def rollouts(envs, actor, critic, seed):
    """Yield the policy's latest decisions, with their advantages, for ever."""
    observation, info = envs.reset(seed=seed)
    ended = torch.zeros(GAMES, dtype=torch.bool)
    while True:
        steps, wins = [], []
        for _ in range(HORIZON):
            seen, mask = torch.from_numpy(observation), torch.from_numpy(info["action_mask"])
            policy = masked(actor(seen), mask)
            action = policy.sample()
            played = ~ended  # the step after a game's end ignores its action, and deals again
            observation, reward, terminated, _, info = envs.step(action.numpy())
            reward, ended = torch.from_numpy(reward).float() * REWARD_SCALE, torch.from_numpy(terminated)
            steps.append((seen, mask, action, policy.log_prob(action), reward, ended, played))
            wins.extend(info["win_share"][terminated] if terminated.any() else [])
        seen, masks, actions, log_probs, rewards, ends, played = map(torch.stack, zip(*steps, strict=True))

        values = critic(torch.cat([seen, torch.from_numpy(observation)[None]])).squeeze(-1)
        advantages = torch.zeros_like(values)
        for t in reversed(range(HORIZON)):
            future = values[t + 1] + GAE_LAMBDA * advantages[t + 1]
            advantages[t] = rewards[t] + GAMMA * ~ends[t] * future - values[t]
        batch = seen, masks, actions, log_probs, advantages[:-1], (advantages + values)[:-1]
        yield [part[played] for part in batch], wins


def update(actor, critic, optimiser, batch):
    """A few epochs on PPO's clipped objective (Schulman et al., 2017)."""
    size = len(batch[0])
    for _ in range(EPOCHS):
        for rows in torch.randperm(size).tensor_split(max(size // MINIBATCH, 1)):
            seen, mask, action, old_log_prob, advantage, target = (part[rows] for part in batch)
            policy = masked(actor(seen), mask)
            ratio = (policy.log_prob(action) - old_log_prob).exp()
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            objective = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
            value_loss = (critic(seen).squeeze(-1) - target).square()
            optimiser.zero_grad()
            (0.5 * value_loss - objective - ENTROPY_BONUS * policy.entropy()).mean().backward()
            nn.utils.clip_grad_norm_(optimiser.param_groups[0]["params"], 0.5)
            optimiser.step()


def train(steps, seed):
    torch.manual_seed(seed)
    envs = gymnasium.make_vec(
        "tatemae/SasanquaVector-v0", GAMES, players=2, opponents="random", reward="score", illegal="raise"
    )
    inputs, actions = envs.single_observation_space.shape[0], envs.single_action_space.n
    actor, critic = mlp(inputs, actions), mlp(inputs, 1)
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters()], LEARNING_RATE)
    experience = rollouts(envs, actor, critic, seed)
    for done in range(0, steps, GAMES * HORIZON):
        batch, wins = next(experience)
        update(actor, critic, optimiser, batch)
        print(f"{done + GAMES * HORIZON:,} steps: won {sum(wins):.0f} of {len(wins)} games")
    return actor


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=32_768)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    actor = train(options.steps, options.seed)
    file, game = f"runs/cleanrl-{options.seed}.safetensors", make_game("sasanqua", players=2)
    print("Now run: tatemae benchmark", save_policy(actor, file, game, steps=options.steps))

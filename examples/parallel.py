"""PettingZoo's simultaneous loop: every player picks a Sasanqua card in the same step."""

from tatemae.envs import sasanqua_v0

env = sasanqua_v0.parallel_env(players=3)
observations, infos = env.reset(seed=0)
while env.agents:
    actions = {
        agent: env.action_space(agent).sample(observations[agent]["action_mask"]) for agent in env.agents
    }
    observations, rewards, terminations, truncations, infos = env.step(actions)
print(rewards)

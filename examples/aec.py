"""PettingZoo's turn-based loop, with random legal moves."""

from tatemae.envs import sit_near_you_v0

env = sit_near_you_v0.env(players=4)
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent} earned {reward:+.2f}")
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(observation["action_mask"]))
print(env.unwrapped.record()["result"])

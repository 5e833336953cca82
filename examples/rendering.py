"""Save a game as sit_near_you.gif with every secret shown, and print its end as seat 0 saw it."""

from PIL import Image

from tatemae import agents
from tatemae.envs import sit_near_you_v0

env = sit_near_you_v0.env(players=4, render_mode="rgb_array", render_seat="all")
env.reset(seed=0)
bot = agents.load("heuristic", game="sit_near_you", seed=0)
frames = []
while not env.terminations[env.agent_selection]:
    view = env.unwrapped.view(env.agent_selection)
    if view.phase == "place":
        frames.append(Image.fromarray(env.render()))
    env.step(bot.choose(view))
frames.append(Image.fromarray(env.render()))
frames[0].save("sit_near_you.gif", save_all=True, append_images=frames[1:], duration=700, loop=0)
print(f"Wrote {len(frames)} frames to sit_near_you.gif\n")

one_seat = sit_near_you_v0.env(players=4, render_mode="ansi", render_seat=0)
one_seat.reset(options={"record": env.unwrapped.record()})
print(one_seat.render())

"""The trainer's Adam against torch's."""

import copy
import subprocess
import sys

import torch

from tatemae.train.ppo.adam import BETAS, EPSILON, Adam
from tatemae.train.state import gather, restore


def test_it_steps_as_torchs_does_and_goes_on_from_torchs_state():
    def step(network, rate):
        network.zero_grad()
        network[int(rate > 0.15) :](torch.ones(3)).square().sum().backward()  # at first, not every layer
        return rate

    def saved(network, optimiser):
        return {name: each.tolist() for name, each in gather({"net": network, "adam": optimiser}).items()}

    torch.manual_seed(0)
    theirs = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.Linear(3, 2))
    ours = copy.deepcopy(theirs)
    usual = torch.optim.Adam(theirs.parameters(), betas=BETAS, eps=EPSILON, fused=True)
    adam = Adam(ours.parameters())
    for rate in (0.3, 0.2, 0.1, 0.05):
        usual.param_groups[0]["lr"] = step(theirs, rate)
        usual.step()
        adam.step(step(ours, rate))
        assert saved(ours, adam) == saved(theirs, usual)
        restore({"adam": (adam := Adam(ours.parameters()))}, gather({"adam": usual}))


def test_training_does_not_wait_for_torchs_compiler_to_load(tmp_path):
    script = "import sys, tatemae.train as t; t.train('kuhn_poker', 'run', steps=1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "torch.optim" in loaded and "torch._dynamo" not in loaded

"""One run on a real cluster of two nodes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tatemae.envs import InputError
from tatemae.train import loop, train
from tests.envs.helpers import DATA
from tests.eval.test_ray import address, addresses, environment  # noqa: F401
from tests.train.helper import preset, weights

pytestmark = pytest.mark.slow


def test_two_nodes_end_as_two_local_workers_do_though_one_worker_is_killed(address, tmp_path, monkeypatch):  # noqa: F811
    def report(state):
        if state["fraction"] > 0.5 and not killed:
            actors = sys.modules["ray"]._private.state.actors().values()
            killed.extend(actor for actor in actors if actor["State"] == "ALIVE")
            os.kill(killed[0]["Pid"], signal.SIGKILL)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    league, killed = {"opponents": {"snapshots": 0.3, "random": 0.2}, "snapshot_every": 2}, []
    options = {"config": preset(ppo={"games": 64, "minibatch": 32}, league=league, matches=1), "steps": 1500}
    with pytest.raises(InputError, match="need 3 cores, and the Ray cluster has 2"):
        train("kuhn_poker", "ray", ray=address, workers=3, **options)
    with pytest.warns(match="goes on from its checkpoint"):
        train("kuhn_poker", "ray", ray=address, report=report, **options)
    assert len({actor["Address"]["NodeID"] for actor in killed}) == 2
    local, alone = (train("kuhn_poker", str(count), workers=count, **options) for count in (2, 1))
    found = weights(Path("ray/trainer.safetensors"))
    assert found == weights(local / "trainer.safetensors") != weights(alone / "trainer.safetensors")


def test_one_worker_behind_ray_client_ends_as_one_process_does(addresses, tmp_path):  # noqa: F811
    config = DATA / "sweep/tiny.toml"
    command = [sys.executable, "-m", "tatemae", "train", "kuhn_poker", "--config", config, "--workers", "1"]
    subprocess.run([*command, "--out", tmp_path / "ray", "--ray", addresses[1]], check=True)
    alone = train("kuhn_poker", tmp_path / "alone", config=config)
    assert weights(tmp_path / "ray/trainer.safetensors") == weights(alone / "trainer.safetensors")

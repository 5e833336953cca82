"""A real cluster of two nodes. They start in an empty folder, where the drivers' paths lead nowhere."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import MagicMock

import pytest

from tatemae.agents.registry import CHAMPIONS
from tatemae.eval import tournament
from tatemae.eval.analysis import analyze
from tatemae.eval.runner.ray import cluster
from tatemae.train import sweep
from tests.eval.ray_cluster import LOOPBACK_ONLY, TOKEN

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
TINY = ROOT / "tests/data/sweep/tiny.toml"


@pytest.fixture(scope="module", autouse=True)
def environment():
    """The nodes and the drivers share a token that is made for this one run."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (LOOPBACK_ONLY | TOKEN).items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def addresses(environment):
    """The cluster's own, and that for Ray Client."""
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are too long for sockets' names
        command = [sys.executable, Path(__file__).with_name("ray_cluster.py"), folder]
        with subprocess.Popen(
            command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as nodes:
            own, client = nodes.stdout.readline().split()
            assert own.startswith("127.0.0.1:") and client.startswith("ray://127.0.0.1:")
            yield own, client


@pytest.fixture
def address(addresses):
    return addresses[0]


def test_a_tournament_equals_one_process_even_when_a_worker_is_killed(address, user_folder):
    class Saboteur:
        """It notes each node that it plays on, and kills its own worker once a chunk has come home."""

        def choose(self, view):
            raise NotImplementedError

        def choose_batch(self, views, keys):
            if os.getpid() != driver:
                (user_folder / f"node-{sys.modules['ray'].get_runtime_context().get_node_id()}").touch()
                if (user_folder / "ray/parts/000000.parquet").exists() and not (
                    user_folder / "killed"
                ).exists():
                    (user_folder / "killed").touch()
                    os.kill(os.getpid(), 9)
            return views.action_mask.argmax(1)

    driver = os.getpid()
    shutil.copy(CHAMPIONS / "sasanqua-1.safetensors", "mine.safetensors")
    Path("deck.toml").write_text(
        (ROOT / "configs/decks/sasanqua.toml").read_text("utf-8").replace("points = 5", "points = 6"), "utf-8"
    )
    bots, options = (
        ["heuristic", "mine.safetensors", Saboteur()],
        {"games": 6000, "players": 2, "deck": "deck.toml"},
    )
    with pytest.warns(match="another deck"):
        alone = tournament("sasanqua", bots, out="alone", **options)
    assert tournament("sasanqua", bots, out="ray", ray=address, **options) == alone
    assert Path("ray/games.parquet").read_bytes() == Path("alone/games.parquet").read_bytes()
    assert Path("killed").exists()
    assert len(list(user_folder.glob("node-*"))) == 2


def test_a_sweep_resumes_after_its_driver_is_killed(address, user_folder, cli):
    arguments = [
        "sweep",
        "kuhn_poker",
        "--config",
        TINY,
        "--steps",
        "20000",
        "--out",
        "ray",
        "--ray",
        address,
    ]
    with subprocess.Popen([sys.executable, "-m", "tatemae", *arguments]) as driver:
        while not Path("ray/setting-0/seed-0/run.json").exists():
            assert driver.poll() is None
            time.sleep(0.01)
        driver.kill()
    assert not Path("ray/results.json").exists()
    first = json.loads(Path("ray/setting-0/seed-0/run.json").read_text())
    assert cli(*arguments).returncode == 0
    assert json.loads(Path("ray/setting-0/seed-0/run.json").read_text()) == first  # its seconds too
    sweep("kuhn_poker", "alone", config=TINY, steps=20_000)
    for name in "results.json", "setting-0/seed-2/bot.safetensors":
        assert Path("ray", name).read_bytes() == Path("alone", name).read_bytes()


def test_an_analysis_equals_one_process(address, tmp_path):
    arguments = "sit_near_you", ["heuristic", "timid"]
    assert analyze(*arguments, games=48, ray=address, out=tmp_path) == analyze(*arguments, games=48)


def test_a_wrong_address_is_one_quick_message(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for given, message in (f"127.0.0.1:{closed.getsockname()[1]}", "cannot join"), ("local", "HOST:PORT"):
            done = cli("match", "kuhn_poker", "random", "random", "--ray", given)
            assert done.returncode == 2
            assert message in done.stderr


def test_a_machine_that_is_not_a_node_drives_the_cluster_through_ray_client(addresses, cli):
    arguments = "match", "kuhn_poker", "random", "random", "--games", "1100", "--json"
    shown = subprocess.check_output([sys.executable, "-m", "tatemae", *arguments, "--ray", addresses[1]])
    assert json.loads(shown) == json.loads(cli(*arguments).stdout)


def test_the_driver_asks_for_no_particular_node_and_keeps_no_worker_on_a_gpu(monkeypatch):
    """A real node with any address but 127.0.0.1 listens on every interface, so Ray is a mock here."""
    ray = MagicMock(**{"is_initialized.return_value": False})
    monkeypatch.setitem(sys.modules, "ray", ray)
    with (
        socket.create_server(("127.0.0.1", 0)) as head,
        cluster(f"localhost:{head.getsockname()[1]}", print, b"", True),
    ):
        assert "_node_ip_address" not in ray.init.call_args.kwargs
        assert ray.remote.call_args.kwargs["num_gpus"] == 1
        assert "max_calls" not in ray.remote.call_args.kwargs

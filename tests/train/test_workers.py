"""One run on several workers."""

import copy
import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector as flat

from tatemae.agents.bot import RandomBot
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.train import loop, self_play, train
from tatemae.train.config import Ppo
from tatemae.train.distributed.gloo import meeting_place
from tatemae.train.distributed.shared_memory import ROW_BYTES, Board, LocalGroup
from tatemae.train.league.league import lone_seat
from tatemae.train.ppo import learner as learner_module
from tatemae.train.ppo.experience import Experience
from tatemae.train.ppo.rollout import roll_out
from tests.train.helper import LEAGUE, preset, weights

KUHN = make_game("kuhn_poker")
BOTS = """
import os, time
from multiprocessing import parent_process
from pathlib import Path

class Crashing:
    def choose(self, view):
        return os._exit(1) if parent_process() else "pass"  # the driver only checks who it is

class Stuck:
    def choose(self, view):
        if parent_process():
            Path(f"worker-{os.getpid()}").touch()
            time.sleep(600)
        return "pass"
"""


MEMBER = """
import functools, pickle
from tatemae.train.distributed.gloo import GlooGroup

over_sockets = functools.cache(lambda: GlooGroup(local.rank, 3, "127.0.0.1", ("127.0.0.1", port)))
while True:
    kind, work = pickle.loads(pipe.recv_bytes())
    pipe.send_bytes(pickle.dumps(work(local if kind == "local" else over_sockets())))
"""
UNDER_WINE = sys.platform == "win32" and "WINEPREFIX" in os.environ
GLOO = pytest.param("gloo", marks=pytest.mark.skipif(UNDER_WINE, reason="gloo never ends a sum under Wine"))
both_kinds = pytest.mark.parametrize("kind", ["local", GLOO])


@pytest.fixture(scope="module")
def together():
    """Gives `work(group)` for each of the three processes of a real group, of either kind."""

    def run(kind, work):
        for pipe in pipes:
            pipe.send_bytes(cloudpickle.dumps((kind, work)))
        return [pickle.loads(pipe.recv_bytes()) for pipe in pipes]

    context = multiprocessing.get_context("spawn")
    store, board, pipes, members = meeting_place("127.0.0.1"), Board(context, 3), [], []
    for rank in range(3):
        ours, theirs = context.Pipe()
        given = {"local": LocalGroup(rank, board), "port": store.port, "pipe": theirs}
        members.append(context.Process(target=exec, args=(MEMBER, given), daemon=True))
        pipes.append(ours)
        with theirs:
            members[-1].start()
    yield run
    for member in members:
        member.kill()
        member.join()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_gloo_listens_only_on_the_address_that_it_is_given(together):
    def listening(_):
        own = {file.resolve().name for file in Path("/proc/self/fd").iterdir()}
        tables = Path("/proc/net").glob("tcp*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()]
        return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own}

    assert together("gloo", listening) == [{"0100007F"}] * 3  # 127.0.0.1


@both_kinds
@pytest.mark.parametrize("length", [1, 5, ROW_BYTES // 8, ROW_BYTES // 4 + 2])
def test_every_worker_gets_the_sum_at_any_length(length, kind, together):
    for total in together(kind, lambda group: group.total(np.arange(length) * 10**group.rank)):
        assert np.array_equal(total, np.arange(length) * 111)


@pytest.fixture
def bots(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bad_bots.py").write_text(BOTS)
    yield
    sys.modules.pop("bad_bots", None)


@both_kinds
@pytest.mark.parametrize("limit", [0.05, 1e9], ids=["clipped", "whole"])
@pytest.mark.parametrize("cuts", [[20, 90], [0, 50]], ids=["uneven", "one has nothing"])
def test_a_groups_gradient_is_that_of_one_learner_with_all_the_decisions(cuts, limit, kind, together):
    torch.manual_seed(0)
    network, generator = make_network(KUHN, Architecture()), np.random.default_rng(0)
    played = roll_out(network, lone_seat(KUHN, 200, RandomBot(), generator), 0.8)
    advantage, settings = generator.normal(size=len(played.action)), Ppo(max_gradient=limit)

    def gradient(group, rows):
        fields = vars(played) | {"features": None}
        mine = {
            name: value[rows] if isinstance(value, np.ndarray) else value for name, value in fields.items()
        }
        mine["features"] = {name: array[rows] for name, array in played.features.items()}
        learner = learner_module.Learner(copy.deepcopy(network), settings, group)
        rollout = Experience(**mine) if len(rows) else None, advantage[rows]
        learner._update([rollout], group.total([len(rows)]), 0, np.random.default_rng(1))
        return flat(each.grad for each in learner.network.parameters())

    everything = np.arange(len(advantage))
    alone, shares = gradient(learner_module.ALONE, everything), np.split(everything, cuts)
    first, *others = together(kind, lambda group: gradient(group, shares[group.rank]))
    assert alone.norm() > 0.049 and torch.allclose(first, alone, atol=1e-6)
    assert all(torch.equal(first, other) for other in others)


@both_kinds
def test_workers_divide_the_games_and_stay_in_step(kind, together):
    def work(group):
        learner, generator = (
            learner_module.Learner(networks[group.rank], Ppo(minibatch=16), group),
            np.random.default_rng(0),
        )
        table = lone_seat(KUHN, 100, RandomBot(), generator)
        statistics = learner.iterate([table], 0, generator)
        return group.share(table), (
            statistics,
            generator.random(),
            flat(learner.network.parameters()).tolist(),
        )

    networks = [
        make_network(KUHN, Architecture()) for _ in range(3)
    ]  # unlike at first, as if they had drifted
    tables, ends = zip(*together(kind, work), strict=True)
    assert [len(table.seating) for table in tables] == [34, 33, 33]
    assert len({table.seed for table in tables}) == 3
    assert ends[0] == ends[1] == ends[2] and 100 <= ends[0][0]["decisions"] <= 150


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"workers": 0}, "workers must be"),
        ({"workers": 17}, "17 workers cannot share ppo.games = 16"),
        ({"workers": 2, "device": "tpu"}, "unknown device"),
        ({"workers": 2, "algo": "sb3", "config": None}, "one process"),
    ],
)
def test_a_mistake_is_refused_before_any_worker_starts(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        train("kuhn_poker", tmp_path / "run", **{"config": preset()} | options)
    assert not (tmp_path / "run").exists()


def test_windows_refuses_more_workers_than_it_can_wait_for(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    with pytest.raises(InputError, match="from 1 to 61, not 62"):
        train("kuhn_poker", tmp_path, workers=62)


@pytest.mark.slow
def test_a_run_that_loses_a_worker_ends_as_one_that_did_not(tmp_path, monkeypatch):
    """A league's pools and Adam's moments go home and out again, and lost updates are done again."""

    def report(state):
        if state["fraction"] > 0.3:
            monkeypatch.setattr(loop, "SAVE_SECONDS", 1e9)
        if state["fraction"] > 0.6 and not killed:
            killed.append(multiprocessing.active_children()[0].kill())

    (tmp_path / "league.toml").write_text(LEAGUE)
    options, killed = {"config": tmp_path / "league.toml", "steps": 4000, "workers": 2}, []
    whole = train("sasanqua", tmp_path / "whole", **options)
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    with pytest.warns(match="goes on from its checkpoint at 1,"):
        hurt = train("sasanqua", tmp_path / "hurt", report=report, **options)
    state = weights(whole / "trainer.safetensors")
    assert weights(hurt / "trainer.safetensors") == state
    assert weights(hurt / "bot.safetensors") == weights(whole / "bot.safetensors")
    assert {"snapshots1", "exploiters0", "adam0"} <= {name.partition("/")[0] for name in state}
    matches = json.loads((hurt / "run.json").read_text())["progress"]["matches"]
    assert [match["players"] for match in matches] == [2, 3]
    assert not multiprocessing.active_children()


@pytest.mark.slow
def test_a_run_whose_workers_keep_dying_gives_up(bots, monkeypatch):
    monkeypatch.setattr(self_play, "ATTEMPTS", 1)
    with pytest.raises(ChildProcessError, match="checkpoint at 0 steps is kept"):
        train("kuhn_poker", "run", config=preset(league={"opponents": {"bad_bots:Crashing": 1}}), workers=2)
    assert not multiprocessing.active_children()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_busy_workers_end_when_their_driver_is_killed(bots):
    def running():
        count = 0
        for file in Path().glob("worker-*"):
            with suppress(OSError):
                count += ") Z " not in Path("/proc", file.name.partition("-")[2], "stat").read_text()
        return count

    Path("stuck.toml").write_text('format = 1\nleague.opponents = { "bad_bots:Stuck" = 1.0 }')
    command = [sys.executable, "-m", "tatemae", "train", "kuhn_poker", "--config=stuck.toml", "--workers=2"]
    with subprocess.Popen(command) as driver:
        while running() < 2:
            assert driver.poll() is None
            time.sleep(0.2)
        driver.kill()
    deadline = time.monotonic() + 60
    while running():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.mark.slow
@pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")
def test_workers_share_a_gpu_and_the_run_goes_on_without_one(tmp_path):
    (tmp_path / "league.toml").write_text(LEAGUE)
    ends = []
    for steps, options in (2000, {"workers": 2, "device": "cuda"}), (3000, {}):
        folder = train("sasanqua", tmp_path / "run", config=tmp_path / "league.toml", steps=steps, **options)
        ends.append(json.loads((folder / "run.json").read_text())["progress"]["steps"])
    assert 2000 <= ends[0] < 3000 <= ends[1]

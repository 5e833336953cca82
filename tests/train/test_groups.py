"""What the workers of a group add up between them."""

import copy
import multiprocessing
import os
import pickle
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector as flat

from tatemae.agents.bot import RandomBot
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs.engine.registry import make_game
from tatemae.train.config import Ppo
from tatemae.train.distributed.gloo import meeting_place
from tatemae.train.distributed.shared_memory import ROW_BYTES, Board, LocalGroup
from tatemae.train.league.league import lone_seat
from tatemae.train.ppo import learner as learner_module
from tatemae.train.ppo.experience import Experience
from tatemae.train.ppo.rollout import roll_out

KUHN = make_game("kuhn_poker")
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

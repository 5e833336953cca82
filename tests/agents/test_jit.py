"""Compiled networks give what torch gives: results, and gradients."""

import numpy as np
import pytest
import torch
from torch.nn.functional import pad

from tatemae.agents.networks import Mlp, _tensors, running
from tatemae.agents.networks.bot import _policy
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.networks.jit import Compiled
from tatemae.agents.networks.running import _compiled, differentiate, evaluate
from tatemae.envs import InputError
from tatemae.envs.engine.registry import make_game
from tatemae.train.budget import torch_settings
from tatemae.train.config import Ppo
from tatemae.train.ppo.loss import anchor, loss, loss_inputs, loss_weights
from tatemae.train.ppo.rollout import LEARNER, Lineup, roll_out

NETWORKS = [
    *(("sit_near_you", players, {}) for players in (3, 4, 5, 6)),
    *(("sasanqua", players, {}) for players in (2, 3, 4)),
    ("kuhn_poker", 2, {}),
    ("sit_near_you", 4, {"pair": 2, "width": 3}),
    ("sit_near_you", 4, {"pair": 22, "width": 75}),
    ("sasanqua", 3, {"pair": 19, "width": 9}),
    ("sit_near_you", 5, {"kind": "reading", "cell": 12}),
]


def shake(network):
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)


def network_and_inputs(name, players, settings):
    """A few games' decisions, and a network that has moved on since, so that some ratios are clipped."""
    torch.manual_seed(0)
    game, generator = make_game(name, players=players), np.random.default_rng(0)
    settings = dict(settings)
    kind = settings.pop("kind", "default")
    network = make_network(game, Architecture(kind=kind, settings=settings))
    secrecy = {"leak_charge": 0.5, "uncharged": 0.4} if kind == "reading" else {}
    ppo = Ppo(exploration=0.3, anchor=0.2, trembles=0.1, clip=0.1, **secrecy)
    table = Lineup(game, np.full((5, players), LEARNER), [], seed=0)
    experience = roll_out(network, table, 0.8, ppo)
    rows = generator.permutation(len(experience.action))
    weights = loss_weights(ppo, 0)
    inputs = loss_inputs(experience, generator.normal(size=len(rows)).astype(np.float32), rows, weights)
    inputs |= evaluate(network, anchor, inputs)
    shake(network)
    return network, inputs


@pytest.mark.parametrize(("name", "players", "settings"), NETWORKS, ids=str)
@pytest.mark.parametrize("threads", [1, 2])
def test_the_loss_and_its_gradient_are_torchs(name, players, settings, threads):
    network, inputs = network_and_inputs(name, players, settings)
    compiled = Compiled(network)
    compiled.run(network, loss, inputs)
    shake(network)  # after the recording, which must not hold any weight fixed
    with torch_settings(0, threads):
        results = compiled.run(network, loss, inputs)
    expected = loss(network, _tensors(inputs, "cpu"))
    assert results == pytest.approx(
        {key: value.item() for key, value in expected.items()}, rel=1e-3, abs=1e-5
    )
    slopes = torch.autograd.grad(expected["loss"], list(network.parameters()))
    for (key, parameter), slope in zip(network.named_parameters(), slopes, strict=True):
        assert (parameter.grad - slope).abs().max() <= 1e-3 * slope.abs().max() + 1e-6, key


@pytest.mark.parametrize(("name", "players", "settings"), NETWORKS, ids=str)
def test_a_policy_is_torchs_and_does_not_depend_on_the_batch(name, players, settings):
    network, inputs = network_and_inputs(name, players, settings)
    policy = evaluate(network, _policy, inputs)["policy"]
    assert np.allclose(policy, _policy(network, _tensors(inputs, "cpu"))["policy"].detach(), atol=1e-5)
    for rows in (slice(0), slice(3, 4), slice(1, 18)):
        some = evaluate(network, _policy, {key: array[rows] for key, array in inputs.items()})
        assert np.array_equal(some["policy"], policy[rows])


def test_a_users_subclass_is_run_by_torch_and_may_use_any_operation():
    class Wavy(Mlp):
        def forward(self, features):
            return super().forward(features)._replace(logits=features["observation"][:, :2].cos())

    built_in, inputs = network_and_inputs("kuhn_poker", 2, {})
    own = Wavy(make_game("kuhn_poker"))
    assert evaluate(own, _policy, inputs)["policy"].sum(1) == pytest.approx(1)
    assert built_in in _compiled and own not in _compiled


@pytest.mark.parametrize(("name", "players"), [("sit_near_you", 4), ("sasanqua", 3), ("kuhn_poker", 2)])
def test_torch_and_the_kernel_make_the_same_update(name, players, monkeypatch):
    learnt = []
    for limit in (running.MAX_WEIGHTS, 0):
        monkeypatch.setattr(running, "MAX_WEIGHTS", limit)
        network, inputs = network_and_inputs(name, players, {})
        for _ in range(2):  # the second gradient must replace the first
            differentiate(network, loss, inputs)
        learnt.append(torch.cat([parameter.grad.ravel() for parameter in network.parameters()]))
        assert (network in _compiled) == bool(limit)
    assert torch.allclose(*learnt, atol=1e-4) and learnt[0].abs().max() > 0.01


def opted_in(change):
    """A user's compiled network whose logits go through `change(network, logits)`, and inputs for it."""

    class Mine(Mlp):
        jit = True

        def forward(self, features):
            output = super().forward(features)
            return output._replace(logits=change(self, output.logits))

    _, inputs = network_and_inputs("kuhn_poker", 2, {})
    shake(network := Mine(make_game("kuhn_poker"), width=16))
    network.register_buffer("count", torch.ones(2))
    return network, inputs


def test_a_users_network_may_opt_in_and_one_setting_turns_all_compiling_off(monkeypatch):
    network, inputs = opted_in(lambda _, x: x + 3 * (x.relu() == 0) * (x != 1) * (x > -9))
    compiled = evaluate(network, _policy, inputs)["policy"]
    assert _compiled.pop(network)
    monkeypatch.setenv("TATEMAE_JIT_NETWORKS", "0")
    assert evaluate(network, _policy, inputs)["policy"] == pytest.approx(compiled, abs=1e-5)
    assert network not in _compiled


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _, x: x if bool(x[:, 0].sum().gt(0)) else -x, "a branch on a tensor's value"),
        (lambda _, x: pad(x[:, :1], (0, 1), value=5), "pad with a value"),
        (lambda self, x: x + self.policy.bias[0], "of the weight policy.bias by itself"),
        (lambda self, x: x + self.policy.bias.data, "of the weight policy.bias by itself"),
        (lambda self, x: x * self.count, "the buffer count"),
        (lambda _, x: x[:, x[0].gt(0)], "indexing by an input"),
        (lambda _, x: x.cos(), "cos cannot be recorded"),
        (lambda _, x: 50 * (x - x.mean(0, keepdim=True)), "torch gives another policy"),
        (lambda _, x: x + torch.randn(2), "torch gives another policy"),
    ],
)
def test_what_cannot_be_recorded_is_refused(change, cause):
    network, inputs = opted_in(change)
    with pytest.raises(InputError, match=f"Mine cannot be compiled .*{cause}"):
        evaluate(network, _policy, inputs)


def test_a_wrong_gradient_is_refused():
    def half_frozen(_, logits):  # torch passes no gradient here, and a recording knows nothing of the mode
        with torch.no_grad():
            frozen = logits * 1
        return frozen + 0 * logits

    network, inputs = opted_in(half_frozen)
    with pytest.raises(InputError, match="another gradient of the loss"):
        differentiate(network, loss, inputs)


def test_weights_are_found_again_after_they_move_and_refused_in_another_type():
    network, inputs = opted_in(lambda _, logits: logits)
    before = evaluate(network, _policy, inputs)["policy"]
    for parameter in network.parameters():
        parameter.data = parameter.data * 2
    after = evaluate(network, _policy, inputs)["policy"]
    assert np.allclose(after, _policy(network, _tensors(inputs, "cpu"))["policy"].detach(), atol=1e-5)
    assert not np.allclose(after, before, atol=1e-3)
    with pytest.raises(InputError, match="must stay contiguous float32"):
        evaluate(network.half(), _policy, inputs)

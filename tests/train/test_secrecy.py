"""The charge on leaks."""

from itertools import islice

import numpy as np
import pytest
import torch

from scripts.certain import certain_positions
from tatemae import agents
from tatemae.agents.games.sit_near_you.reading_network import SPARRING
from tatemae.agents.games.sit_near_you.secrecy import charged
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.networks.running import differentiate
from tatemae.envs import Views, make_batch
from tatemae.envs.builtin.sit_near_you.state import PLACE
from tatemae.envs.engine.registry import make_game
from tatemae.train import train
from tatemae.train.config import Ppo
from tatemae.train.ppo.loss import loss, loss_inputs, loss_weights
from tatemae.train.ppo.rollout import LEARNER, Lineup, roll_out
from tests.agents.test_reading_network import played
from tests.train.helper import preset


def self_play(network, game, games, settings):
    table = Lineup(game, np.full((games, game.players), LEARNER), [], seed=0)
    return roll_out(network, table, 1.0, settings)


def openings():
    """The first player's view with each card."""
    batch = make_batch("kuhn_poker", 60, seed=0)
    batch.reset()
    views = batch.views(np.arange(60))
    return views.select(np.array(list({view.card: row for row, view in enumerate(views)}.values())))


def test_a_high_charge_makes_play_blind_to_the_card(tmp_path):
    spreads = []
    for charge in (0, 20):
        config = preset(ppo={"games": 512, "minibatch": 256, "leak_charge": charge, "averaging": 0})
        folder = train("kuhn_poker", tmp_path / str(charge), config=config, steps=40_000, reward="score")
        spreads.append(np.ptp(agents.load(folder, "kuhn_poker").policy(openings())[:, 0]))
    assert spreads[0] > 0.4 and spreads[1] < 0.08


def test_the_charge_is_the_jensen_shannon_divergence_and_has_its_gradient():
    torch.manual_seed(0)
    game, settings = make_game("kuhn_poker"), Ppo(entropy=0, value_weight=0, leak_charge=0.7)
    network = make_network(game, Architecture())
    network.policy.weight.data.normal_(std=8)
    seen = self_play(network, game, 30_000, settings)
    first = np.arange(30_000)
    measured = differentiate(network, loss, loss_inputs(seen, 0 * first, first, loss_weights(settings, 0)))

    policy = network(
        {"observation": torch.from_numpy(network.read(openings())["observation"])}
    ).logits.softmax(1)
    other = policy.roll(1, 0)  # each pair of the three cards
    entropies = [torch.special.entr(each).sum(1) for each in ((policy + other) / 2, policy, other)]
    divergence = (entropies[0] - (entropies[1] + entropies[2]) / 2).mean()
    (gradient,) = torch.autograd.grad(0.7 * divergence, network.policy.weight)
    assert divergence > 0.01
    assert measured["leak"] == pytest.approx(divergence.item(), rel=0.03)
    assert (network.policy.weight.grad - gradient).norm() < 0.05 * gradient.norm()


def test_sit_near_you_charges_until_exposure_but_not_on_a_years_last_turn_or_for_a_certain_crush():
    seen = set()
    for views in played("deceiver", 3, 5):
        for view, pays in zip(views, charged(views), strict=True):
            case = view.exposed[view.seat], not any(view.turns_left)
            assert pays == (not any(case))
            seen.add((*case, view.phase))
    assert {(True, False, "place"), (False, True, "guess"), (False, False, "bet")} <= seen
    for position, _ in islice(certain_positions(), 4):
        assert not charged(Views.of(position.view(position.player))).any()


def test_uncharged_seats_pay_nothing_and_place_by_other_layers():
    game = make_game("sit_near_you", players=5)
    network = make_network(game, Architecture(kind="reading"))
    seen = self_play(network, game, 20, Ppo(leak_charge=1, uncharged=0.3))
    case, pays = seen.features["case"], seen._extras["_charged"]
    assert pays[case == PLACE].mean() > 0.5 and not pays[case == SPARRING].any()
    assert seen._extras["_redrawn_policy"].sum(1) == pytest.approx(pays * 1.0, abs=1e-5)
    assert (case == SPARRING).sum() / np.isin(case, (PLACE, SPARRING)).sum() == pytest.approx(0.3, abs=0.12)


def test_a_move_that_the_network_rules_out_is_not_pulled_back_by_trembles():
    game, settings = make_game("kuhn_poker"), Ppo(entropy=0, value_weight=0, trembles=1)
    network = make_network(game, Architecture())
    network.policy.bias.data = torch.tensor([0.0, -1e4])
    seen = self_play(network, game, 8, settings)
    rows = np.arange(len(seen.action))
    differentiate(network, loss, loss_inputs(seen, 0 * rows, rows, loss_weights(settings, 0)))
    assert network.policy.bias.grad.tolist() == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("charge", [0, 0.5])
def test_a_run_reports_a_leak_only_when_it_measures_one(tmp_path, charge):
    reports = []
    train(
        "kuhn_poker", tmp_path, config=preset(ppo={"leak_charge": charge}), steps=300, report=reports.append
    )
    assert {"leak" in report for report in reports} == {charge > 0}
    assert not any("belief_loss" in report for report in reports)

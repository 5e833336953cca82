"""Who sits at the learner's tables, and the rare positions that its games are led into."""

import numpy as np
import pytest
import torch

from tatemae.agents.networks import _tensors
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs.builtin.sit_near_you.state import FIRST_BET, FIRST_GUESS
from tatemae.envs.engine.registry import make_game
from tatemae.train.league.league import League
from tatemae.train.ppo.rollout import LEARNER, roll_out
from tests.train.helper import preset


def tables(game, players, games=4000, **league):
    rules = [make_game(game, players=count) for count in players]
    return League(rules, preset(ppo={"games": games}, league=league), torch.nn.Linear(1, 1), "cpu").lineups(
        0, np.random.default_rng(0)
    )


def test_the_league_seats_its_opponents_in_their_shares():
    (table,) = tables("sit_near_you", [4], opponents={"timid": 0.2, "random": 0.5}, alone=1.0)
    shares = np.bincount(table.seating.max(1) + 1) / 4000
    assert shares == pytest.approx([0.3, 0.2, 0.5], abs=0.03)
    assert set((table.seating == LEARNER).sum(1)) == {1, 4}


def test_a_table_size_may_have_opponents_of_its_own():
    both = tables("sasanqua", [2, 3], opponents={"random": 0.7}, by_players={2: {"readable": 0.1}}, alone=1.0)
    assert [(table.seating == 0).any(1).mean() for table in both] == pytest.approx([0.1, 0.7], abs=0.03)


def test_a_repeated_table_size_gets_more_games_in_one_batch():
    assert [table.seating.shape for table in tables("sasanqua", [2, 4, 2, 2], games=5)] == [(15, 2), (5, 4)]


def test_staged_openings_give_the_learner_certain_crushes_and_hunches_about_them():
    torch.manual_seed(0)
    network, certain = make_network(make_game("sit_near_you"), Architecture()), []
    for share in (0, 1):
        seen = roll_out(network, *tables("sit_near_you", [4], 16, staged_starts=share), 1.0)
        hunches = network(_tensors(seen.features, "cpu")).hunches.numpy() * seen.mask
        certain.append((hunches[:, FIRST_GUESS:FIRST_BET] > 0.999).any(1).sum())
    assert certain[1] > 10 > certain[0]

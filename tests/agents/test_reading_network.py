"""Sit Near You's second kind of network."""

import numpy as np
import pytest
import torch

from scripts.blunders import (
    CLUBS,
    count_blunders,
    everyone_knows_is_wrong,
    is_dominated,
    is_last_guess,
    last_moves,
)
from tatemae import agents
from tatemae.agents.networks.bot import BelievingBot
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs import make_batch
from tatemae.envs.engine.registry import make_game


def untrained():
    torch.manual_seed(0)
    return make_network(make_game("sit_near_you"), Architecture(kind="reading"))


def played(name, games, players):
    """The views of each step of some games."""
    bot, keys = agents.load(name, "sit_near_you"), np.random.default_rng(0)
    batch = make_batch("sit_near_you", games, players=players, seed=0, restart=False)
    step = batch.reset()
    while not step.done.all():
        views, actions = batch.views(np.flatnonzero(~step.done)), np.zeros(games, int)
        yield views
        actions[~step.done] = bot.choose_batch(views, keys.integers(2**63, size=len(views), dtype=np.uint64))
        step = batch.step(actions)


def test_it_starts_from_the_first_network_by_placing_and_believing_as_that_does():
    first, network = agents.load("champion-1", "sit_near_you"), untrained()
    network._inherit(first.network)
    for views in played("deceiver", 2, 5):
        assert BelievingBot(network).beliefs(views) == pytest.approx(first.beliefs(views), abs=1e-5)
        assert BelievingBot(network).policy(views)[:, :225] == pytest.approx(
            first.policy(views)[:, :225], abs=1e-5
        )


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_it_reads_each_rivals_turns_in_order_and_earlier_years_for_the_crush_that_was_shown(players):
    network = untrained()
    for views in list(played("deceiver", 1, players))[::7]:
        view, features = views[0], network.read(views)
        for back, year in enumerate(reversed(view.years)):
            board, sits, described = {"c3": year.centre}, {}, {seat: [] for seat in range(players)}
            for turn in year.turns:
                before = beside(board, sits.get(turn.player))
                board[turn.square] = turn.card
                sits |= {turn.player: turn.square} if turn.card == "seat" else {}
                gained = beside(board, sits.get(turn.player)) - before
                described[turn.player].append(
                    [[club in clubs for club in CLUBS] for clubs in ({turn.card}, before, gained)]
                )
            for rival in range(players - 1):
                seat = (view.seat + rival + 1) % players
                expected = np.zeros((features["turns"].shape[3], 3, len(CLUBS)))
                if described[seat]:
                    expected[-len(described[seat]) :] = described[seat]
                if back:
                    found = features["past_clubs"][0, back - 1, rival]
                    expected = expected[..., CLUBS.index(year.crushes[seat])]
                else:
                    found = features["turn_clubs"][0, rival]
                assert np.array_equal(found[:, [0, 3, 5]], expected)


def beside(board, square):
    return {
        card
        for at, card in board.items()
        if square and abs(ord(at[0]) - ord(square[0])) + abs(int(at[1]) - int(square[1])) == 1
    }


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_it_rules_out_the_dominated_last_moves_and_keeps_a_move_as_good_as_each_other(players):
    bot, marked = BelievingBot(untrained()), 0
    for views in list(played("deceiver", 12 if players < 6 else 5, players))[-30:]:
        for view in filter(is_last_guess, views):
            shares, allowed = last_moves(view), set()
            for action in np.flatnonzero(bot.policy(view._views)[0]):
                move, position = view.move(action), view.sample(0)
                if move == "pass":
                    allowed.add((move,))
                    continue
                assert not everyone_knows_is_wrong(view, move)
                position.play(move)
                betting = position.view(view.seat)
                allowed |= {
                    (move, betting.move(bet)) for bet in np.flatnonzero(bot.policy(betting._views)[0])
                }
            assert not any(is_dominated(shares, move) for move in allowed)
            kept = np.array([shares[move] for move in allowed])
            assert all((kept >= share).all(1).any() for share in shares.values())
            marked += len(shares) - len(allowed)
    assert marked > 20


def test_even_untrained_it_makes_none_of_the_blunders_that_random_play_does():
    blunders = ("dominated", "risked a certain win", "named a club known to be wrong")
    careless, careful = (count_blunders(bot, 30, 3) for bot in ("random", BelievingBot(untrained())))
    assert all(careless[kind] > 0 == careful[kind] for kind in blunders)
    assert careful["last moves"] > 15

"""Who sits at the learner's tables, and the rare positions that its games are led into."""

import copy

import numpy as np
import pytest
import torch

from tatemae import agents
from tatemae.agents.networks import _tensors
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.envs import InputError
from tatemae.envs.builtin.sit_near_you.state import FIRST_BET, FIRST_GUESS, OWN_SEAT, PASS, SQUARES
from tatemae.envs.engine.registry import make_game
from tatemae.train.league.league import League
from tatemae.train.ppo.learner import Learner
from tatemae.train.ppo.rollout import EXPLOITER, LEARNER, OUTSIDER, roll_out
from tatemae.train.run import Run
from tests.train.helper import preset


def tables(game, players, games=4000, **league):
    rules = [make_game(game, players=count) for count in players]
    config = preset(ppo={"games": games}, league=league)
    learner = Learner(torch.nn.Linear(1, 1), config.ppo)
    return League(rules, config, learner, "cpu").lineups(0, np.random.default_rng(0))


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


def test_the_live_exploiter_holds_one_seat_against_the_true_policy_from_the_first_move():
    (table,) = tables("kuhn_poker", [3], opponents={"random": 0.5, "exploiters": 0.3}, rare_starts=1.0)
    exploited = (table.seating == EXPLOITER).any(1)
    assert exploited.mean() == pytest.approx(0.3, abs=0.03)
    assert (np.sort(table.seating[exploited]) == [EXPLOITER, LEARNER, LEARNER]).all()
    assert not table.openings[exploited].any() and table.openings[~exploited].any()
    both = tables("kuhn_poker", [2, 3], opponents={"exploiters": 0.3})
    assert [(each.seating == EXPLOITER).any(1).mean() for each in both] == pytest.approx([0.3, 0.3], abs=0.03)


def test_the_exploiter_learns_in_the_learners_games_and_is_restarted_from_it():
    """The learner stands still at uniform play, where a best response wins 0.458 chips a game."""
    league = {"opponents": {"exploiters": 1.0}, "exploiter_every": 40, "exploiter_updates": 0}
    ppo = {"games": 512, "minibatch": 128, "learning_rate": [0.0, 0.02], "entropy": 0.05, "gae_lambda": 1}
    torch.manual_seed(0)
    run = Run([make_game("kuhn_poker", reward="score")], preset(ppo=ppo, league=league), 0, "cpu")
    earned = [run.update(0)["exploiter_return"] for _ in range(41)]
    assert np.mean(earned[30:40]) == pytest.approx(0.458, abs=0.07)
    assert abs(earned[0]) < 0.2 and abs(earned[40]) < 0.2
    assert len(run.league.pools["exploiters"]) == 1


def outsiders_run(players=(4,), **league):
    usual = {"opponents": {"exploiters": 0.2, "outsiders": 0.4}, "exploiter_every": 1, "exploiter_updates": 0}
    config = preset(ppo={"games": 8}, league=usual | league)
    return Run([make_game("sit_near_you", players=count) for count in players], config, 0, "cpu")


def test_exploiters_and_outsiders_hold_one_seat_at_every_table_size_when_retired_too():
    run = outsiders_run((3, 5), alone=1.0, rare_starts=1.0)
    run.league.grow(1, 0, generator := np.random.default_rng(0))
    run.league._batches = [(game, 4000) for game in run.games]
    for table in run.league.lineups(0, generator):
        shares = [(table.seating == mark).any(1).mean() for mark in (EXPLOITER, 0, OUTSIDER, 1)]
        assert shares == pytest.approx([0.15, 0.05, 0.2, 0.2], abs=0.02)
        rivals = (table.seating != LEARNER).sum(1)
        assert set(rivals) == {0, 1} and not table.openings[rivals == 1].any()


def test_the_outsider_starts_from_its_own_network_each_time_and_resumes_exactly():
    def weights(network):
        return torch.nn.utils.parameters_to_vector(network.parameters()).detach().clone()

    run = outsiders_run(exploiter_every=2)
    start = weights(agents.load("champion-2", "sit_near_you").network)
    outsider = run.league.live[OUTSIDER].network
    assert weights(outsider).equal(start)
    assert all("outsider_return" in run.update(0) for _ in range(2))
    (retired,) = run.league.pools["outsiders"]
    assert weights(outsider).equal(start) and not weights(retired).equal(start)

    run.update(0)
    resumed = outsiders_run(exploiter_every=2)
    resumed.restore({name: each.clone() for name, each in run.state().items()}, copy.deepcopy(run.progress))
    assert resumed.update(0) == run.update(0)
    assert weights(list(resumed.league.pools["outsiders"])[1]).equal(
        weights(list(run.league.pools["outsiders"])[1])
    )

    alone = outsiders_run(exploiter_updates=1)
    alone.update(0)
    assert not weights(alone.league.live[OUTSIDER].network).equal(start)


@pytest.mark.parametrize(("name", "cause"), [("heuristic", "network"), ("nobody", "nobody")])
def test_an_outsider_needs_a_network(name, cause):
    with pytest.raises(InputError, match=f"league.outsider.*{cause}"):
        outsiders_run(outsider=name)


def test_an_outsider_must_fit_the_table(tmp_path):
    Run([make_game("kuhn_poker", players=2)], preset(), 0, "cpu").save_bot(
        file := tmp_path / "two.safetensors"
    )
    config = preset(league={"opponents": {"outsiders": 0.5}, "outsider": str(file)})
    assert "outsider_return" in Run([make_game("kuhn_poker", players=2)], config, 0, "cpu").update(0)
    with pytest.raises(InputError, match=r"league\.outsider.*players"):
        Run([make_game("kuhn_poker", players=3)], config, 0, "cpu")


@pytest.mark.parametrize("players", [3, 6])
def test_seats_are_made_to_play_in_the_games_styles(players):
    def played(**styles):
        (table,) = tables("sit_near_you", [players], 32, styles=styles)
        seen = roll_out(network, table, 1.0)
        assert seen.mask[np.arange(len(seen)), seen.action].all()
        first = np.unique(seen.game * players + seen.seat, return_index=True)[1]
        guessing = seen.mask[:, FIRST_GUESS:FIRST_BET].any(1)
        return seen.mask[first, OWN_SEAT * SQUARES : PASS].any(1).mean(), (
            guessing > seen.mask[:, PASS]
        ).sum()

    torch.manual_seed(0)
    network = make_network(make_game("sit_near_you"), Architecture())
    (may_sit, must_guess), late, eager = played(), played(late=0.5), played(Eager=1)
    assert may_sit == 1 and late[0] == pytest.approx(0.5, abs=0.12)
    assert eager[0] == 1 and eager[1] > 2 * must_guess


@pytest.mark.parametrize("players", [3, 6])
def test_a_wild_seats_guesses_say_nothing_of_its_crush_and_keep_to_the_networks_rule(players):
    torch.manual_seed(0)
    network = make_network(make_game("sit_near_you"), Architecture(kind="belief"))
    (table,) = tables("sit_near_you", [players], 128, styles={"wild": 1})
    seen = roll_out(network, table, 1.0)
    talks = np.flatnonzero(seen.action >= PASS)
    assert not seen.features["dominated"][talks, seen.action[talks] - PASS].any()
    clubs_allowed = seen.mask[:, FIRST_GUESS:FIRST_BET].reshape(len(seen), -1, 8).any(1).sum(1)
    forced = (clubs_allowed == 1) & (seen.mask[:, PASS] == 0)
    named_own = (seen.action - FIRST_GUESS) % 8 == seen.features["own"][:, 0]
    assert forced.sum() > 2 * 128 * players and named_own[forced].mean() == pytest.approx(1 / 8, abs=0.03)


def test_seats_that_are_astray_or_cramped_choose_among_few_squares():
    def open_squares(cards, **styles):
        """At each placement that allows one of those cards, how many squares it allows."""
        (table,) = tables("sit_near_you", [4], 32, styles=styles)
        counts = roll_out(network, table, 1.0).mask[:, :PASS].reshape(-1, 9, 25)[:, cards].any(1).sum(1)
        return counts[counts > 0]

    torch.manual_seed(0)
    network, clubs, seat = make_network(make_game("sit_near_you"), Architecture()), slice(8), slice(8, 9)
    assert np.median(open_squares(seat, astray=1)) <= 4 < np.median(open_squares(seat)) / 3
    assert open_squares(clubs, astray=1).mean() > 11
    assert open_squares(clubs, cramped=1).mean() / open_squares(clubs).mean() == pytest.approx(0.62, abs=0.06)


def test_an_unknown_style_is_refused():
    with pytest.raises(InputError, match=r"no style .shy. \(it has late, eager, wild, astray, cramped\)"):
        tables("sit_near_you", [4], styles={"shy": 0.1})

"""The Sasanqua bot that solves each round."""

import json
import pickle
from functools import cache

import numpy as np
import pytest
import torch

from tatemae import agents
from tatemae.agents.games.sasanqua.solver import bot as solving
from tatemae.agents.games.sasanqua.solver import lanes, ranges, search
from tatemae.agents.games.sasanqua.solver.bot import Seated, SolvingBot
from tatemae.agents.games.sasanqua.solver.cards import by_kind, filled_slots
from tatemae.agents.identity import changed, identify
from tatemae.agents.networks.checkpoint import Architecture, live_bot, make_network
from tatemae.agents.opponents.exact import posterior
from tatemae.agents.play import play
from tatemae.agents.search.values import sample_worlds
from tatemae.envs import InputError, Views, history, make_game
from tatemae.envs.engine.batch import Batch, Snapshot
from tatemae.envs.engine.dice import derive
from tatemae.train import exploit
from tests.envs.helpers import DATA, Table, random_positions, spread, tables_of

STORED = DATA / "solving-1"


def champion(leaves):
    bot = agents.load("champion-3", "sasanqua")
    bot.network.leaves = leaves
    return bot


@cache
def midgames(players, games=48):
    """Views to move, each from its own game of the second champion's, at all stages."""
    game, deals = make_game("sasanqua", players=players), np.arange(games)
    stops = deals * 7 % 46
    return play(
        game, [agents.load("champion-2", "sasanqua")], deals, 0, until=lambda _, n: n >= stops
    ).views()


def seated(views, leaves=0):
    """The bot's work on the views, all their rows, and their rounds."""
    seat = Seated(champion(leaves), views)
    return seat, np.arange(len(views)), seat.rounds


@tables_of("sasanqua")
@pytest.mark.filterwarnings("ignore:this bot was trained on")
def test_it_plays_and_values_every_seats_view_with_any_deck(table):
    bot, positions = champion(300), random_positions(table)
    positions = [*spread(positions, 10), positions[-1]]
    views = Views.of(position.view(seat) for position in positions for seat in range(table.players))
    policy, values, to_move = bot.policy(views), bot.values(views), views.action_mask.any(1)
    assert policy[to_move].sum(1) == pytest.approx(1) and not policy[views.action_mask == 0].any()
    assert values.sum(1) == pytest.approx(1) and values.min() >= 0
    assert np.flatnonzero(values[-1]).tolist() == list(views[len(views) - 1].winners)
    assert bot.values(views.select(np.arange(0))).shape == (0, table.players)


@pytest.mark.parametrize("players", [2, 4])
def test_an_answer_depends_on_neither_the_secrets_nor_the_batch_nor_what_is_kept(players, monkeypatch):
    positions = spread(random_positions(Table("sasanqua", players))[:-1], 12)
    views, bot = [position.view(position.player) for position in positions], champion(600)
    policies, values = bot.policy(Views.of(views)), bot.values(Views.of(views))
    assert np.array_equal(policies, bot.policy(Views.of(views)))
    monkeypatch.setattr(solving, "KEPT_BYTES", 0)
    forgetful = pickle.loads(pickle.dumps(bot))
    for row, view in enumerate(views):
        elsewhere = view.sample(row).view(view.seat)
        assert np.array_equal(forgetful.policy(elsewhere), policies[row])
        assert np.array_equal(forgetful.values(elsewhere), values[row])
    assert not any(forgetful._kept.values())


def test_playing_leaves_it_the_same_bot_and_new_weights_are_not_answered_from_memory():
    views, bot = midgames(2), champion(0)
    before, policy = identify(bot, views.game), bot.policy(views)
    assert not changed(before, identify(bot, views.game))
    following = live_bot(bot.network)
    assert isinstance(following, SolvingBot) and np.array_equal(following.policy(views), policy)
    with torch.no_grad():
        bot.network.share.weight.neg_()
    assert np.abs(following.policy(views) - policy).max() > 0.5


@pytest.mark.parametrize("players", [2, 3])
def test_a_position_is_the_public_part_of_the_state_and_a_new_hand_has_the_deals_chances(players):
    seat, rows, rounds = seated(views := midgames(players))
    states, holds, _ = seat.positions(rows, rounds)
    for name in ("field", "points", "owned", "unplayed", "known", "hand_size", "dealt", "drawn_at"):
        assert np.array_equal(states[name], views._data[name]), name
    rivals = (views.seat + 1) % players
    fresh = np.flatnonzero(states["drawn_at"][rows, rivals] == rounds)
    worlds = sample_worlds(views.select(fresh), derive(fresh[:, None], np.arange(1000)))
    hands = worlds["hand"][np.arange(len(worlds)), rivals[fresh].repeat(1000), : views.game.actions]
    filled = filled_slots(seat.solver.cards, by_kind(seat.solver.cards, hands)).reshape(len(fresh), 1000, -1)
    assert np.abs(filled.mean(1) - holds[fresh, rivals[fresh]]).max() < 0.06 and filled.std(1).any()


def test_a_range_follows_the_picks_as_the_exact_reader_does_but_rules_nothing_out():
    game, bot, deals = make_game("sasanqua", players=2), champion(0), np.arange(40)
    views = play(game, [bot], deals, 0, until=lambda _, n: n >= 32 + deals % 3 * 2 + deals % 2 * 10).views()
    seat, rows, rounds = seated(views := views.select(views.action_mask.any(1)))
    exact = by_kind(seat.solver.cards, posterior(views, bot).hands[:, 1])
    informed, naive = (
        np.add.reduceat(positions.holds[:, 1], seat.solver.first_slots, axis=1)
        for positions in (seat.positions(rows, rounds), seat.solver.replay(views._data, rounds))
    )
    assert np.abs(informed - exact).mean() < np.abs(naive - exact).mean() / 2
    assert np.array_equal(informed > 0, naive > 0)


def test_a_greedy_rival_is_found_out_and_a_champion_is_not_taken_for_one():
    game, deals, greedy = make_game("sasanqua", players=2), np.arange(24), {}
    for name in ("readable", "champion-2"):
        views = play(game, [agents.load(name, "sasanqua")], deals, 0, until=lambda _, n: n >= 30).views()
        seat, rows, rounds = seated(views)
        greedy[name] = seat.positions(rows, rounds).greedy.mean()
    assert greedy["readable"] > 0.3 > 0.15 > greedy["champion-2"]


def test_a_leaf_leads_to_the_fields_that_the_game_deals_with_their_chances():
    views = midgames(2)
    views = views.select((views.seat == 0) & (views.action_mask[:, 0] > 0) & (views._data["dealt"] < 23))
    seat, rows, rounds = seated(views)
    solved, same = seat.solutions(rows, rounds, 0)
    theirs = 1 + views._data["known"][:, 1, 1:4].argmax(1)
    rows = rows[views._data["known"][rows, 1, theirs] > 0]
    picks = np.stack([0 * rows, theirs[rows]], 1)
    kinds = seat.solver.cards[0]["kind_of"][picks]
    positions = seat.positions(np.arange(len(views)), rounds)
    refills, leaf, chances = seat.solver.refill(positions, solved.after[same], rows, kinds)
    assert len(rows) >= 3
    for number, row in enumerate(rows):
        batch = Batch(views.game, 1000, restart=False, observe=False)
        batch.restore(
            Snapshot(views.game, sample_worlds(views[row]._views, derive(0, np.arange(1000))[None]))
        )
        for pick in picks[number]:
            batch.step(np.full(1000, pick))
        fields = refills.states["field"][leaf == number]
        for cell in range(9):
            expected = np.bincount(fields[:, cell], chances[leaf == number], 40)
            assert (
                np.abs(np.bincount(batch._states["field"][:, cell], minlength=40) / 1000 - expected).max()
                < 0.06
            )


@pytest.mark.parametrize("players", [2, 3])
def test_no_hand_gains_much_by_leaving_a_solution_although_it_mixes(players):
    seat, rows, rounds = seated(views := midgames(players))
    solved = seat.solver.solve(seat.positions(rows, rounds), np.full(len(rows), 400), 1)
    mixes, payoffs = seat.solver.play(solved, rows, views.seat, seat.counts)
    held = np.ma.masked_array(payoffs, seat.counts == 0)
    regret = held.max(1) - (mixes * payoffs).sum(1)
    assert regret.mean() < 0.002 and (held.max(1) - held.mean(1)).mean() > 0.01
    assert (mixes.max(1) < 0.8).mean() > 0.15


@pytest.mark.parametrize(("players", "hedges"), [(2, False), (4, True)])
def test_only_a_table_of_more_than_two_hedges_against_other_play(players, hedges, monkeypatch):
    seat, rows, rounds = seated(midgames(players))
    positions, budgets = seat.positions(rows, rounds), np.full(len(rows), 400)
    usual = seat.solver.solve(positions, budgets, 1).picks
    monkeypatch.setattr(search, "HEDGE", 0.0)
    assert (np.abs(seat.solver.solve(positions, budgets, 1).picks - usual).max() > 0.1) == hedges


def test_a_deeper_search_comes_nearer_to_a_much_deeper_one():
    views = midgames(2, 96)
    seat, rows, rounds = seated(views.select(views._data["dealt"] > 18))
    positions = seat.positions(rows, rounds)
    shallow, deeper, deepest = (
        seat.solver.solve(positions, np.full(len(rows), budget), 5).shares for budget in (0, 1500, 8000)
    )
    assert np.abs(deeper - deepest).mean() < 0.8 * np.abs(shallow - deepest).mean()


def test_a_search_keeps_near_its_budget_when_takes_use_up_a_wave(monkeypatch):
    """Costs are estimates, so it may go somewhat over. Leaving out the next wave's refills can treble it."""
    seat, rows, rounds = seated(midgames(4, 192))
    positions, solver, valued = seat.positions(rows, rounds), seat.solver, []
    value_leaves = solver.value_leaves
    monkeypatch.setattr(solver, "value_leaves", lambda *a: valued.append(value_leaves(*a)) or valued[-1])
    wave_ends = solver.game.tables[0]["wave_end"][:-1]
    last_cards = np.flatnonzero(np.isin(positions.states["dealt"] + 1, wave_ends))
    assert len(last_cards) > 5
    for row in last_cards:
        valued.clear()
        solver.solve(positions.select(np.array([row])), np.array([2000]), solving.DEPTH)
        assert sum(len(leaves.rows) for leaves in valued) < 1.5 * 2000


def test_a_pile_with_too_many_hands_to_list_is_sampled_and_fitted_to_its_holds():
    cards = seated(midgames(2))[0].solver.cards[0]
    pile, range_ = np.zeros(1, ranges.PILE)[0], np.zeros(1, ranges.RANGE)[0]
    pile["pile"][:15], pile["draws"], pile["pile_size"] = 1, 5, 15
    assert not ranges.list_hands(cards, pile, range_)
    holds = np.zeros(cards["slots"], np.float32)
    holds[cards["first_slot"][:15]] = np.linspace(0.2, 7 / 15, 15)
    ranges.sample_hands(cards, pile, range_)
    ranges.fit_chances(range_, holds)
    filled = range_["hands"][:, None] >> np.arange(len(holds)) & 1
    assert (filled.sum(1) == 5).all() and np.abs(range_["chances"] @ filled - holds).max() < 0.02


def test_the_plain_softmax_shares_each_hands_chance_among_the_cards_that_it_holds():
    rows, bars = np.zeros((2, 2, 16), np.float32)
    bars[1, :8] = -1e6
    lanes.share_out(np.full(16, 0.5, np.float32), rows, np.log([1, 3], dtype=np.float32), bars, 2, 16)
    assert rows[:, [0, 8]] == pytest.approx(np.array([[0.5, 0.125], [0, 0.375]]))


@pytest.mark.parametrize("settings", [{"leaves": -1}, {"leaves": 10**6}, {"softness": 0}])
def test_a_search_that_could_not_be_made_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        make_network(make_game("sasanqua"), Architecture(kind="solving", settings=settings))


def test_a_stored_checkpoint_still_gives_the_same_answers():
    bot = agents.load(STORED / "bot.safetensors", "sasanqua")
    for stored in json.loads((STORED / "answers.json").read_text()):
        views = history([stored["record"]]).views.select(np.array(stored["decisions"]))
        assert np.allclose(bot.policy(views).max(1), stored["likeliest"], atol=2e-3)
        assert np.allclose(bot.values(views)[:, 0], stored["values"], atol=2e-3)


def test_solving_beats_the_second_champion_soundly_and_is_refused_in_other_games():
    result = exploit("sasanqua", "champion-2", attack="solve", simulations=100, games=160, players=2)
    assert result.verdict == "better" and "up to 100 positions a move, with the exact reader" in result.method
    with pytest.raises(InputError, match="needs a game whose rounds can be solved"):
        exploit("kuhn_poker", "random", attack="solve")

"""The network with an exact reader inside."""

import copy
import json
import math
from itertools import combinations_with_replacement, permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae import agents
from tatemae.agents.games.sit_near_you import belief_network
from tatemae.agents.games.sit_near_you.belief import tracker
from tatemae.agents.games.sit_near_you.belief.bayes import STRANGE, STRANGER_PASSES, UNSEATED
from tatemae.agents.networks.bot import BelievingBot
from tatemae.agents.networks.checkpoint import Architecture, make_network
from tatemae.agents.opponents import likelihood as likelihoods
from tatemae.agents.opponents.leaks import exact_chances
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES, HAND_SIZE, PASS
from tatemae.envs.engine.batch import Batch
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.registry import make_game
from tatemae.envs.engine.timeline import unwind

DATA = Path(__file__).parents[1] / "data" / "belief-1"


def opinionated(seed=0):
    """An untrained network whose moves depend strongly on its secrets."""
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.manual_seed(seed)
        network = make_network(make_game("sit_near_you"), Architecture(kind="belief"))
        for layer, scale in ((network.role_query, 25), (network.passing, 40), (network.bet[2], 20)):
            layer.weight *= scale
    return network


@pytest.fixture(scope="module")
def bot():
    return BelievingBot(opinionated())


def played(bot, players, seed, decisions, **options):
    """The views of a game's movers, each with the action that followed, and the position at the end."""
    position, log = Position(make_game("sit_near_you", players=players, **options)), []
    position._deal(deal_keys(seed, 0))
    generator = np.random.default_rng(seed)
    while position.player is not None and len(log) < decisions:
        policy = bot.policy(view := position.view(position.player)).astype(np.float64)
        log.append((view, int(generator.choice(len(policy), p=policy / policy.sum()))))
        position.play(log[-1][1])
    return log, position


def likelihood(bot, own_moves, crush, hand):
    """By asking the bot itself about each move, as if it had had that crush and ended with that hand."""
    hand, product = list(hand), 1.0
    for view, action in reversed(own_moves):
        if action < 200:
            hand.append(CLUB_NAMES[action // 25])
        policy = bot.policy(view.suppose(crush=crush, hand=hand)).astype(np.float64)
        chance, stranger = policy[action], 1 / len(view.legal_actions)
        if action < PASS:
            stranger = 1 / (view.turns_left[view.seat] * sum(view.turns_left))
            if view.seat_squares[view.seat] is None:
                waiting = chance / policy[:200].sum() if action < 200 else 0
                chance = (1 - UNSEATED) * chance + UNSEATED * waiting
        elif view.phase == "guess":
            stranger = STRANGER_PASSES if action == PASS else (1 - STRANGER_PASSES) / 8 / (view.players - 1)
        product *= (1 - STRANGE) * chance + STRANGE * stranger
    return product


@pytest.mark.parametrize(("players", "seed", "turn"), [(4, 1, 15), (6, 2, 13)])
def test_the_belief_is_bayes_rule_on_the_bots_own_policy(bot, players, seed, turn):
    log, _ = played(bot, players, seed, 60)
    now = next(place for place, (view, _) in enumerate(log) if len(view.years[0].turns) == turn + 1)
    viewer = next(view for view, _ in log[now:] if view.phase == "place")
    moves = log[: next(place for place, (view, _) in enumerate(log) if view is viewer)]
    seat, year = moves[-1][0].seat, viewer.years[0]
    own_moves = [(view, action) for view, action in moves if view.seat == seat]
    placed = [card for card, by in viewer.board.values() if by == seat and card != "seat"]
    others = [card for card, by in viewer.board.values() if by != seat] + list(year.removed)
    expected = {}
    for club, crush in enumerate(CLUB_NAMES):
        if crush in viewer.ruled_out[seat] or crush in [
            viewer.crushes[s] for s in range(players) if viewer.exposed[s]
        ]:
            continue
        expected[club] = 0
        for hand in combinations_with_replacement(CLUB_NAMES, HAND_SIZE[players] - len(placed)):
            dealt = [*hand, *placed]
            if ways := math.prod(math.comb(3 - others.count(each), dealt.count(each)) for each in CLUB_NAMES):
                expected[club] += ways * likelihood(bot, own_moves, crush, hand)
    (evidence,) = bot.network._evidence(viewer._views)
    found, expected = (
        (evidence.placing * evidence.talking)[seat, list(expected)],
        np.array([*expected.values()]),
    )
    assert expected.max() > 2 * expected.min()
    np.testing.assert_allclose(found / found.sum(), expected / expected.sum(), rtol=2e-3)


@pytest.mark.parametrize("faint", [likelihoods.FAINT, 0.3])
def test_a_reader_asks_once_for_each_type_and_finds_what_every_hand_would_say(bot, monkeypatch, faint):
    monkeypatch.setattr(likelihoods, "FAINT", faint)
    _, position = played(bot, 5, 3, 24)
    timeline, asked = unwind(position.game, position._states), []
    plain = SimpleNamespace(policy=lambda views: asked.append(len(views)) or bot.policy(views))
    each_hand, every = exact_chances(plain, timeline, np.arange(16, 24)), sum(asked)
    typed = BelievingBot(bot.network)
    typed.policy = plain.policy
    assert np.allclose(exact_chances(typed, timeline, np.arange(16, 24)), each_hand, atol=1e-5)
    assert sum(asked) - every < every / (5 if faint < 0.3 else 1)


def test_no_two_crushes_are_alike_in_the_posterior(bot):
    view = played(bot, 4, 3, 40)[0][-1][0]
    (evidence,) = bot.network._evidence(view._views)
    weights, seats = (evidence.placing * evidence.talking).astype(np.float64), np.roll(range(4), -view.seat)
    allowed = view.game.secrets.allowed(view._views._data)[0]
    with_viewer, without = np.zeros((2, 4, 8))
    for deal in permutations(range(8), 4):
        each = np.where(allowed[range(4), deal], weights[range(4), deal], 0)
        with_viewer[range(4), deal] += each.prod()
        without[range(4), deal] += each.prod() / weights[view.seat, deal[view.seat]]
    expected = np.concatenate([with_viewer[seats[:1]], without[seats[1:]]])
    found = bot.network.read(view._views)["chances"][0]
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True), atol=1e-6)


@settings(max_examples=6, deadline=None)
@given(players=st.sampled_from([4, 6]), seed=st.integers(0, 1000), years=st.integers(1, 3))
def test_the_cache_never_changes_a_move(bot, players, seed, years):
    log, position = played(bot, players, seed, 1000, years=years)
    views = [*(view for view, _ in log[::17]), position.view(0)]
    warm = [bot.beliefs(view) for view in views], [bot.policy(view) for view in views[:-1]]
    cache = belief_network._trackers[32, 64]
    cache._young, cache._old = {}, {}
    assert np.array_equal(warm[0][::-1], [bot.beliefs(view) for view in views[::-1]])
    assert np.array_equal(warm[1], [bot.policy(view) for view in views[:-1]])
    assert np.allclose(np.sum(warm[0], 2), 1)


def test_a_small_cache_gives_the_same_games(bot, monkeypatch):
    def moves():
        batch, made = Batch(make_game("sit_near_you", years=1), 9, seed=4, restart=False, observe=False), []
        batch.reset()
        for number in range(40):
            made.append(
                bot.choose_batch(batch.views(), np.arange(9, dtype=np.uint64) + np.uint64(9 * number))
            )
            batch.step(made[-1])
        return made

    usual, cache = moves(), belief_network._trackers[32, 64]
    cache._young, cache._old = {}, {}
    monkeypatch.setattr(tracker, "CHUNK", 4)
    monkeypatch.setattr(tracker, "MOST_KEPT", 12)
    assert np.array_equal(usual, moves())
    assert len(cache._young) + len(cache._old) < 40


def test_the_belief_follows_the_weights_unless_the_network_faces_a_rival(bot):
    view, other = played(bot, 4, 5, 30)[0][-1][0], opinionated(seed=1)
    changed = copy.deepcopy(bot.network)
    changed.load_state_dict(other.state_dict())
    own, theirs = (each.read(view._views)["chances"] for each in (bot.network, other))
    assert np.abs(own - theirs).max() > 0.05
    assert np.array_equal(changed.read(view._views)["chances"], theirs)
    other._face(bot.network)
    changed.load_state_dict(other.state_dict())  # as a saved exploiter does
    assert np.array_equal(changed.read(view._views)["chances"], own)


def test_a_stored_checkpoint_plays_as_it_did():
    stored, expected = agents.load(DATA, "sit_near_you"), json.loads((DATA / "moves.json").read_text())
    position = Position(make_game("sit_near_you"))
    position._deal(deal_keys(0, 0))
    errors = []
    for action, chance in expected:
        errors.append(abs(stored.policy(position.view(position.player))[action] / chance - 1))
        position.play(action)
    # Features are whole numbers, so another processor's last bit can change a few of them.
    assert position.player is None and np.quantile(errors, 0.9) < 1e-3 and max(errors) < 0.1


@pytest.mark.parametrize("players", [3, 5])
def test_it_answers_for_any_seat_at_any_moment(bot, players):
    fresh = Position(make_game("sit_near_you", players=players))
    forfeited = played(bot, players, 6, 9)[1]
    forfeited._forfeit(1)
    positions = [fresh, forfeited, *(played(bot, players, 6, moves, years=1)[1] for moves in (0, 7, 1000))]
    for view in (position.view(seat) for position in positions for seat in range(players)):
        assert np.isclose(bot.values(view).sum(), 1) and np.isfinite(beliefs := bot.beliefs(view)).all()
        if view.year:
            assert np.allclose(beliefs.sum(1), 1)
            assert beliefs[view.seat, CLUB_NAMES.index(view.crush)] == pytest.approx(1)
    assert bot.values(view._views.select(np.zeros(0, int))).shape == (0, players)

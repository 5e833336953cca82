import pickle
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae import agents
from tatemae.agents.bot import draw_actions
from tatemae.agents.search import lookahead, search_bot, with_search
from tatemae.agents.search.playouts import GUIDE, guide_beliefs, guide_of, loops_of
from tatemae.envs import InputError, Position, make_batch, replay
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.state import blank
from tests.envs.helpers import (
    TABLES,
    Table,
    every_table,
    random_actions,
    random_positions,
    spread,
)

KEYS = np.arange(8, dtype=np.uint64)
ART, BAND, PHOTO = (CLUB_NAMES.index(club) for club in ("art", "band", "photo"))
DEAL = {
    "first": 0,
    "centre": "tennis",
    "removed": ["kendo", "photo"],
    "hands": [
        ["art", "art", "basketball", "soccer", "tennis", "tennis", "track"],
        ["band", "basketball", "kendo", "kendo", "soccer", "soccer", "track"],
        ["art", "band", "band", "basketball", "photo", "photo", "track"],
    ],
    "crushes": ["art", "tennis", "kendo"],
}


def played(game, players, deal, moves, **options):
    position = replay({"format": 1, "game": game, "players": players, "events": [{"deal": deal}]})
    position = Position(make_batch(game, 1, players=players, **options).game, position._states)
    for move in filter(None, moves.split(", ")):
        position.play(move)
    return position


def classroom(moves):
    position = played("sit_near_you", 3, DEAL, moves)
    return position.view(position.player)


def repeated(view, count):
    return view._views.select(np.zeros(count, np.int64))


def moves_of(bot, view, count=8):
    return Counter(map(view.move, bot.choose_batch(repeated(view, count), derive(0, np.arange(count)))))


def worlds(view, beliefs, count):
    game, states = view.game, blank(view.game.state_type, count)
    rows, keys = np.zeros(count, np.int64), derive(0, np.arange(count))
    loops_of(game).make_worlds(view._views._data, rows, beliefs, game.tables, game.scratch(), keys, states)
    return states


def mid_game(table, size, steps):
    batch, generator = table.batch(size), np.random.default_rng(0)
    step = batch.reset()
    for _ in range(steps):
        step = batch.step(random_actions(step.action_mask, generator), active=generator.random(size) < 0.7)
    return batch.views()


class Counting(agents.Bot):
    """Stands in for a network: it plays at random, and expects the leader to win."""

    def policy(self, views):
        return views.action_mask / views.action_mask.sum(1, keepdims=True)

    def values(self, views):
        assert views.action_mask.any(1).all()
        scores = np.empty((len(views), views.game.players), np.int64)
        views.game.engine.scores(views._data, scores)
        odds = np.exp((scores - scores.max(1, keepdims=True)) / 4)
        return odds / odds.sum(1, keepdims=True)

    def choose_batch(self, views, keys):
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), keys, actions)
        return actions


both = pytest.mark.parametrize(
    "make", [search_bot, lambda n: with_search(Counting(), n)], ids=["alone", "on"]
)


@both
@every_table
def test_moves_are_legal_from_the_first_decision_to_the_last(make, table):
    bot = make(6)
    for position in spread(random_positions(table)[:-1], 8):
        view = position.view(position.player)
        assert bot.choose(view) in view.legal_actions


@both
@given(table=st.sampled_from(TABLES), steps=st.integers(0, 60), key=st.integers(0, 2**64 - 1))
def test_a_move_depends_only_on_its_view_and_key(make, table, steps, key):
    views, keys, bot = mid_game(table, 3, steps), derive(key, np.arange(3)), make(12)
    twin = pickle.loads(pickle.dumps(bot))
    alone = [twin.choose_batch(views.select(np.array([row])), keys[[row]])[0] for row in range(3)]
    assert bot.choose_batch(views, keys).tolist() == alone


@both
def test_no_views_give_no_moves(make):
    nobody = mid_game(Table("sasanqua", 2), 1, 0).select(np.zeros(0, np.int64))
    assert make(8).choose_batch(nobody, KEYS[:0]).shape == (0,)


@pytest.mark.parametrize("budget", [4, 5, 37, 300, 5000])
def test_the_budget_is_spent_and_never_exceeded(budget, monkeypatch):
    view = classroom("")
    loops, spent = loops_of(view.game), []
    monkeypatch.setattr(loops, "try_moves", lambda *given: spent.append(len(given[-3]) * len(given[-2])))
    search_bot(budget).choose(view)
    assert 0.75 * budget <= sum(spent) <= budget


@both
@pytest.mark.parametrize("budget", [0, 3, 10**6 + 1, 2.5, True])
def test_a_bad_budget_is_refused(make, budget):
    with pytest.raises(InputError, match="number of simulations must be a whole number from 4 to 1,000,000"):
        make(budget)


def test_only_a_bot_with_a_policy_and_values_can_be_improved():
    with pytest.raises(InputError, match=r"has policy\(views\)"):
        with_search(agents.load("heuristic", "sasanqua"))


@pytest.mark.parametrize(("cards", "move"), [(["queen", "king"], "bet"), (["queen", "jack"], "pass")])
def test_a_game_without_a_guide_is_searched_for_its_own_reward(cards, move):
    view = played("kuhn_poker", 2, {"cards": cards}, "bet", reward="score").view(1)
    assert moves_of(search_bot(20), view) == {move: 8}


@every_table
def test_determinised_states_fit_the_view_and_playouts_do_not_peek(table):
    guide = guide_of(table.game)
    for position in spread(random_positions(table)[:-1], 10):
        view, setup = position.view(position.player), position.game.tables[0]
        states = worlds(view, guide_beliefs(view._views), 6)
        if view.game.simultaneous:
            states["player"] = view.seat
        assert all(Position(view.game, states[row : row + 1]).view(view.seat) == view for row in range(6))
        (move,) = {guide.choose(state, setup, KEYS[1]) for state in states}
        assert move in view.legal_actions or not GUIDE.of(view.game.id)


def test_crushes_are_drawn_by_the_beliefs_among_those_that_are_possible():
    view = classroom("place art a1, guess 1 band, bet 1, place band a2, pass, place band a3, pass")
    beliefs = np.random.default_rng(0).random((1, 3, 8)) ** 3
    exact = np.zeros((8, 8))
    for first, second in permutations(set(range(8)) - {ART}, 2):
        exact[first, second] = beliefs[0, 1, first] * beliefs[0, 2, second] * (first != BAND)
    crushes = worlds(view, beliefs, 20_000)["crush"]
    seen = np.bincount(crushes[:, 1] * 8 + crushes[:, 2], minlength=64).reshape(8, 8) / 20_000
    assert not seen[exact == 0].any()
    np.testing.assert_allclose(seen, exact / exact.sum(), atol=0.01)


def test_beliefs_that_cannot_all_hold_still_give_a_possible_state():
    beliefs = np.zeros((1, 3, 8))
    beliefs[..., PHOTO] = 1e9
    assert all(len(set(crushes[:3])) == 3 for crushes in worlds(classroom(""), beliefs, 50)["crush"])


OPEN_RIVAL = (
    "place seat a1, pass, place band e5, pass, place photo e1, pass, place art a2, pass, place kendo d5"
)


def test_search_infers_the_club_that_a_rival_put_beside_their_seat_and_bets_on_it():
    view = classroom(OPEN_RIVAL)
    weights = guide_beliefs(view._views)[0, 0]
    assert weights[ART] > 10 * np.delete(weights, ART).max()
    assert moves_of(search_bot(600), classroom(OPEN_RIVAL + ", guess 0 art")) == {"bet 2": 8}


def test_earlier_years_show_who_is_worth_reading():
    """The strongest suspicion in year 3, of rivals who chase their crush and of ones who place at random."""
    strength = {}
    for name in ("heuristic", "timid"):
        bot, batch = agents.load(name, "sit_near_you"), make_batch("sit_near_you", 64, seed=0)
        batch.reset()
        for turn in range(200):
            early = (batch._states["year"] < 2) | (batch._states["turn"] < 1)
            batch.step(bot.choose_batch(batch.views(), derive(turn, np.arange(64))), active=early)
        strength[name] = np.median(guide_beliefs(batch.views()).min(2))
    assert strength["timid"] < 2 and strength["heuristic"] > 20


class Believer(Counting):
    def __init__(self, club):
        self.club = club

    def beliefs(self, views):
        return np.broadcast_to(np.eye(8)[self.club], (len(views), 3, 8)) * [[1], [0], [0]]


@pytest.mark.parametrize(("club", "move"), [(ART, "bet 2"), (BAND, "bet 1")])
def test_the_bots_own_beliefs_weight_the_samples(club, move):
    """The move is a draw, and the stand-in's own policy makes each bet half the time."""
    bot = with_search(Believer(club), 200)
    assert moves_of(bot, classroom(OPEN_RIVAL + ", guess 0 art"), 100)[move] > 75
    assert hasattr(bot, "beliefs") and hasattr(bot, "values") and not hasattr(bot, "policy")


def test_with_values_that_tell_nothing_the_policy_is_played():
    class Indifferent(Counting):
        def policy(self, views):
            weights = views.action_mask * np.arange(1.0, views.game.actions + 1)
            return weights / weights.sum(1, keepdims=True)

        def values(self, views):
            return np.full((len(views), 2), 0.5)

    view = mid_game(Table("sasanqua", 2), 1, 0)[0]
    counts = moves_of(with_search(Indifferent(), 8), view, 2000)
    assert [counts[move] / 2000 for move in view.legal_moves] == pytest.approx([0.1, 0.2, 0.3, 0.4], abs=0.03)


@pytest.mark.parametrize("seat", [0, 1, 2])
def test_hidden_picks_are_the_bots_and_each_candidate_is_valued_after_the_round(seat):
    """Against rivals who always play their last card, the lookahead of a first round is exact."""

    class Predictable(Counting):
        def choose_batch(self, views, keys):
            return np.array([view.legal_actions[-1] for view in views])

    def gain(action):
        after = position.copy()
        for move in [action] + [3] * (2 - seat):
            after.play(move)
        return Counting().values(after.view(0)._views)[0, seat]

    position = random_positions(Table("sasanqua", 3))[0].copy()
    for _ in range(seat):
        position.play(3)
    moves, exact = np.arange(4)[None], np.array([gain(action) for action in range(4)])
    found = with_search(Predictable())._advantages(
        position.view(seat)._views, KEYS[:1], moves, moves >= 0, 40
    )
    assert np.ptp(exact) > 0 and found[0] == pytest.approx(exact - exact.mean())


def test_the_size_of_a_block_changes_no_move(monkeypatch):
    views, bot = mid_game(Table("sit_near_you", 4), 8, 30), with_search(Counting(), 24)
    whole = bot.choose_batch(views, KEYS)
    monkeypatch.setattr(lookahead, "BLOCK", 5)
    assert (bot.choose_batch(views, KEYS) == whole).all()


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
@pytest.mark.parametrize("name", ["search:8", "champion+search:8"])
def test_a_named_budget_plays_whole_games(game, name):
    bot, batch = agents.load(name, game), make_batch(game, 1, players=3, seed=0, restart=False)
    step = batch.reset()
    while not step.done[0]:
        step = batch.step(
            [bot.choose(batch.views()[0]) if step.player[0] == 1 else step.action_mask.argmax()]
        )
    assert bot._simulations == 8 and batch.win_shares.sum() == pytest.approx(1)

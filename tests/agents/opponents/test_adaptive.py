"""`BOT+reader`. Scripts stand in for the champions where they can, as they are cheaper."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from tatemae.agents import load
from tatemae.agents.games.sasanqua.rivals import hasty
from tatemae.agents.games.sit_near_you import tells
from tatemae.agents.opponents.adaptive import ReaderBot
from tatemae.agents.opponents.pick_model import PickModel
from tatemae.agents.opponents.table_mixture import Table, TableMixture
from tatemae.agents.play import play as play_deals
from tatemae.agents.registry import pinned
from tatemae.agents.rivals import WithHabit
from tatemae.agents.seats import in_series
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.registry import make_game
from tatemae.envs.errors import InputError
from tatemae.eval import match
from tests.agents.opponents.helper import played

SNY = "sit_near_you"
QUIET = WithHabit(tells.collector)
CODED = WithHabit(tells.column_code, QUIET)


def games(game, bots, count, seed=0):
    """Finished games with `bots[seat]` in each seat."""
    distinct, deals = list(dict.fromkeys(bots)), np.arange(count)
    bots, seats = distinct, [distinct.index(bot) for bot in bots]
    return play_deals(
        make_game(game, players=len(seats)), bots, deals, seed, seating=np.tile(seats, (count, 1))
    )


def show(reader, batch, seat=0):
    for slot in range(batch.size):
        reader.end_game_batch(batch.views([slot], [seat]))


def gain(game, base, players, *seen, rival):
    """What the reader wins more than its base against `rival`, after ten games against each of `seen`."""
    reader = ReaderBot(base, game)
    for seed, each in enumerate(seen, 1):
        show(reader, games(game, [base, *[each] * (players - 1)], 10, seed))
    plain, reading = (games(game, [bot, *[rival] * (players - 1)], 80) for bot in (base, reader))
    return (reading.win_shares - plain.win_shares)[:, 0].mean()


@pytest.mark.parametrize("game", [SNY, "sasanqua"])
def test_it_starts_as_its_base(game):
    plain, reading = (
        match(game, bot, "readable", games=24, series=1) for bot in ("heuristic", "Heuristic+Reader")
    )
    assert (reading.win_share, reading.seats) == (plain.win_share, plain.seats)


@pytest.mark.parametrize("tell", [tells.column_code, tells.next_club, tells.seat_code, tells.crush_on_rim])
def test_it_learns_a_planted_tell_and_wins_by_it(tell):
    rival = WithHabit(tell, QUIET)
    assert gain(SNY, QUIET, 4, rival, rival, rival=rival) > 0.2


def test_it_gains_over_a_series():
    result = match(SNY, ReaderBot(QUIET, SNY), WithHabit(tells.next_club, QUIET), series=4, games=160)
    assert result.gain.interval[0] > 0


def test_it_keeps_each_rival_and_each_series_apart():
    reader, timid = load("timid+reader", SNY), load("timid", SNY)
    batch = games(SNY, [timid, timid, WithHabit(tells.column_code), timid], 12)
    reader.begin_series_batch(2)
    for slot in range(batch.size):
        reader.end_game_batch(in_series(batch.views([slot], [0]), [1]))
    trust = reader._learner.model.trust().reshape(2, -1)
    assert trust[1, 2] > 0.9
    assert trust[1, [1, 3]].max() < 0.7 and not trust[0].any()
    reader.begin_series_batch(1)
    assert not reader.trust().any()


def test_it_hardly_departs_from_its_base_against_rivals_with_no_tell():
    reader, timid = load("heuristic+reader", SNY), load("timid", SNY)
    show(reader, games(SNY, [timid] * 4, 20))
    changed = []
    for decisions in range(21, 50, 4):
        views = played(SNY, timid, 200, decisions, seed=1).views()
        views, keys = views.select(views.seat == 0), derive(0, np.flatnonzero(views.seat == 0))
        changed.append(reader.choose_batch(views, keys) != reader.base.choose_batch(views, keys))
    assert np.concatenate(changed).mean() < 0.01


def test_it_follows_a_rival_who_changes_the_code():
    changed = WithHabit(tells.false_column_code, QUIET)
    assert (
        gain(SNY, QUIET, 4, CODED, rival=changed)
        < 0
        < 0.2
        < gain(SNY, QUIET, 4, CODED, changed, rival=changed)
    )


def test_in_sasanqua_it_learns_the_picks_and_searches_against_them():
    rival = WithHabit(hasty)
    assert gain("sasanqua", load("champion-1", "sasanqua"), 2, rival, rival=rival) > 0.05


def test_it_studies_saved_games_across_seats_and_table_sizes():
    timid, past = load("timid", SNY), []
    for seat, players in ((0, 3), (4, 5)):
        batch = games(SNY, [CODED if each == seat else timid for each in range(players)], 6, seed=seat)
        past += [(batch.record(slot), seat) for slot in range(batch.size)]
    others = [
        (played(SNY, timid, 1, 9).record(0), 0),
        (games("sasanqua", [load("random", "sasanqua")] * 2, 1).record(0), 0),
    ]
    reader = load("champion-1+reader", SNY)
    assert reader.study(past + others, rival=2) == len(past)
    assert reader.trust()[2] > 0.9 and np.count_nonzero(reader.trust()) == 1

    batch = played(SNY, CODED, 100, 8, seed=9)
    views, crushes = batch.views(np.arange(100), np.zeros(100, int)), batch._states["crush"][:, 2]
    read, usual = (bot.beliefs(views) for bot in (reader, reader.base))
    assert read.sum(2) == pytest.approx(1, abs=1e-4)
    assert read[np.arange(100), 2, crushes].mean() > 2.5 * usual[np.arange(100), 2, crushes].mean()
    with pytest.raises(InputError, match="the player's seat"):
        reader.study([(past[0][0], 3)], rival=1)


class Counting:
    def begin_series(self):
        self.seen = 0

    def end_game(self, view):
        self.seen += 1

    def choose(self, view):
        if self.seen == 2:
            raise RuntimeError("the third game")
        return view.legal_actions[0]


def test_a_users_bot_keeps_its_hooks_and_its_forfeits():
    with pytest.warns(UserWarning, match="the third game"):
        result = match(SNY, ReaderBot(load(Counting(), SNY), SNY), "timid", series=4, games=16)
    assert [each.games for each in result.forfeits] == [4]


def test_names():
    assert pinned("Champion+search:8+reader", SNY, 1) == "champion-1+search:8+reader"
    assert not hasattr(load("champion-1+reader", SNY), "policy")
    for name, game, cause in [
        ("random+reader+reader", SNY, "only once"),
        ("random+reader", "kuhn_poker", "has no reader"),
        ("+reader", SNY, "unknown bot"),
        ("benchmark-2/nobody", SNY, "unknown rival"),
    ]:
        with pytest.raises(InputError, match=cause):
            load(name, game)


def one_turn(shown):
    """A turn with two descriptors: each secret itself, and a number that was shown."""
    described = {"secret": np.arange(8)[None]}, {"shown": np.array([shown])}
    return SimpleNamespace(
        described=described, prior=np.ones((1, 8)), opens=np.ones(1, bool), rival=np.arange(1)
    )


@given(st.permutations(range(8)))
def test_a_mixture_of_tables_learns_any_code_and_gives_it_up_after_four_misses(code):
    model = TableMixture([Table(0, 1, 0, 1)], {"secret": 8, "shown": 8}, lambda turns: np.ones(1, int), 1)
    for secret in np.tile(np.arange(8), 6):
        model.learn(one_turn(code[secret]), np.array([secret]))
    assert softmax(model.terms(one_turn(code[7])))[0, 7] > 0.8
    for secret in range(4):
        model.learn(one_turn(code[secret]), np.array([secret + 1]))
    assert softmax(model.terms(one_turn(code[7])))[0, 7] < 0.25


@given(st.integers(0, 2), st.integers(0, 2))
def test_a_pick_model_follows_a_change_of_favourite(first, then):
    model, links = PickModel([], "0", 1), {str(link): np.tile(np.arange(4), (40, 1)) for link in range(6)}
    copies = np.tile([1.0, 2.0, 1.0, 0.0], (40, 1))
    turns = SimpleNamespace(described=(links, {}), prior=copies, rival=np.zeros(40, int), advice=None)
    for favourite in (first, then):
        model.learn(turns, np.full(40, favourite))
        chances = (copies * np.exp(model.terms(turns)))[0]
        assert chances[favourite] > 0.9 and chances[3] == 0 and chances.sum() == pytest.approx(1)

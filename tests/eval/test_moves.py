"""Play-outs, merit and signal, against the exact answers of Kuhn poker."""

import numpy as np
import pytest

from tatemae.agents import Bot
from tatemae.agents.bot import draw_actions
from tatemae.envs import InputError, replay
from tatemae.eval import merit_and_signal, move_values
from tests.agents.opponents.helper import Quirky, played


class Equilibrium(Bot):
    """Kuhn's equilibrium in which the jack opens a sixth of the time."""

    BETS = np.array(  # by the moves so far (none, pass, bet, pass and bet) and the card
        [[1 / 6, 0, 1 / 2], [1 / 3, 0, 1], [0, 1 / 3, 1], [0, 1 / 2, 1]]
    )

    def policy(self, views):
        data = views._data
        stage = np.where(data["turn"] == 1, 1 + data["moves"][:, 0], 3 * data["turn"] // 2)
        bets = self.BETS[stage, data["card"][np.arange(len(views)), views.seat]]
        return np.stack([1 - bets, bets], 1)

    def choose_batch(self, views, keys):
        actions = np.empty(len(views), np.int64)
        draw_actions(self.policy(views), keys, actions)
        return actions


def kuhn(cards, *moves, reward="score"):
    events = [
        {"deal": {"cards": cards}},
        *({"player": at % 2, "move": move} for at, move in enumerate(moves)),
    ]
    position = replay({"format": 1, "game": "kuhn_poker", "players": 2, "events": events})
    return type(position)(type(position.game)(2, reward), position._states)


def values_of(*arguments, **options):
    return {each.move: each for each in move_values(*arguments, samples=4000, **options)}


def test_a_view_is_valued_under_the_posterior_and_a_position_under_the_truth():
    position = kuhn(["king", "queen"], "bet")
    seen, true = values_of(position.view(1), Equilibrium()), values_of(position, Equilibrium())
    assert seen["bet"].interval[0] < -1 < seen["bet"].interval[1] and seen["pass"].value == -1
    assert (true["bet"].value, true["bet"].gap, true["pass"].gap) == (-2, -1, 0)
    unread = values_of(position.view(1), "random")["bet"]
    assert unread.interval[0] < 0 < unread.interval[1]


def test_betting_the_jack_is_a_bluff_and_betting_the_king_is_not():
    jack, king = (
        merit_and_signal(kuhn([card, "queen"]).view(0), "bet", Equilibrium(), samples=4000)
        for card in ("jack", "king")
    )
    assert jack.is_bluff and not king.is_bluff and jack.instead == "pass"
    assert (jack.merit, jack.signal) == pytest.approx((-1, 1), abs=0.06)
    assert (king.merit, king.signal) == pytest.approx((0.5, -0.5), abs=0.06)


def test_a_move_that_nobody_answers_has_no_signal():
    calling = merit_and_signal(kuhn(["jack", "king"], "bet").view(1), "bet", Equilibrium())
    assert (calling.merit, calling.signal, calling.is_bluff) == (3, 0, False)


@pytest.mark.parametrize(("game", "decisions"), [("sit_near_you", 32), ("sasanqua", 43)])
def test_play_outs_are_paired_repeatable_and_blind_to_the_secrets(game, decisions):
    position = played(game, Quirky(), 1, decisions, players=3).position(0)
    view = position.view(position.player)
    first, last = view.legal_moves[0], view.legal_moves[-1]
    found = move_values(view, "champion-1", moves=[first, last, first], samples=12)
    twin = view.sample(1).view(view.seat)
    assert found == move_values(twin, "champion-1", moves=[first, last, first], samples=12)
    assert len({(each.value, each.gap_interval) for each in found if each.move == first}) == 1
    assert found[0].gap == 0 >= found[1].gap >= found[2].gap
    motive = merit_and_signal(view, first, "champion-1", instead=first, samples=2)
    assert (motive.merit, motive.signal) == (0, 0)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda position: move_values(position.view(1), "random"), "it is player_0's turn"),
        (lambda position: move_values(position, ["random"]), "1 bots were given for 2 players"),
        (lambda position: move_values(position, "random", samples=1), "samples must be"),
        (lambda position: move_values(position, "random", moves=["fold"]), "unknown move"),
        (lambda position: move_values(position.record(), "random"), "not in a dict"),
        (lambda position: merit_and_signal(position.view(0), "bet", "random"), "needs a bot with policy"),
    ],
)
def test_a_mistake_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call(kuhn(["jack", "king"]))


def test_play_outs_that_all_agree_are_not_taken_for_certainty():
    best, other = move_values(kuhn(["king", "jack"], "bet").view(1), Equilibrium(), samples=3)
    assert (other.move, other.value) == ("bet", -2) and other.interval[1] > -2
    assert other.gap_interval[0] < other.gap < other.gap_interval[1] and best.gap_interval == (0, 0)


def test_a_bot_that_remembers_sees_one_seat_of_the_play_outs_and_is_left_as_it_was():
    class Remembering:
        def __init__(self):
            self.seats = set()

        def choose(self, view):
            self.seats.add(view.seat)
            assert len(self.seats) == 1
            return "bet"

    bot = Remembering()
    assert move_values(kuhn(["king", "jack"]), bot, samples=2)[0].value == 2 and not bot.seats


@pytest.mark.parametrize("move", ["bet", 1, np.int64(1)])
def test_one_move_needs_no_list(move):
    (only,) = move_values(kuhn(["king", "queen"], "bet"), Equilibrium(), moves=move, samples=2)
    assert (only.move, only.value) == ("bet", -2)

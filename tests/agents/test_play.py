"""The one player of batches."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tatemae import agents
from tatemae.agents.bot import Abilities, Bot, RandomBot, abilities, members
from tatemae.agents.play import play
from tatemae.agents.registry import built_in
from tatemae.agents.rivals import rivals
from tatemae.envs.engine.registry import make_game

KUHN = make_game("kuhn_poker", players=3)
DEALS = np.arange(20)


class Says:
    def __init__(self, move):
        self.move = move

    def choose(self, view):
        return self.move


@settings(max_examples=20, deadline=None)
@given(st.lists(st.integers(0, 19), min_size=1, unique=True))
def test_a_game_does_not_depend_on_the_others_in_its_batch(deals):
    whole, some = play(KUHN, [RandomBot()], DEALS, 3), play(KUHN, [RandomBot()], np.array(deals), 3)
    assert [some.record(slot) for slot in range(len(deals))] == [whole.record(deal) for deal in deals]


def test_games_stop_where_they_are_told_to():
    played = play(KUHN, [RandomBot()], DEALS, 0, until=lambda _, decisions: decisions >= DEALS % 3)
    assert played.decisions.tolist() == played.views().seat.tolist() == (DEALS % 3).tolist()


def test_the_digest_tells_other_moves_with_the_same_scores():
    seating = np.tile([0, 1, 1], (len(DEALS), 1))
    first, again, other = (
        play(KUHN, [Says(move), Says("resign")], DEALS, 0, seating=seating)
        for move in ("pass", "pass", "bet")
    )
    assert (first.win_shares == other.win_shares).all()
    assert first.digest() == again.digest() != other.digest()


def test_a_fault_is_a_forfeit_unless_there_is_no_guard():
    assert {fault.cause for fault in play(KUHN, [Says("resign")], DEALS, 0).faults.values()} == {"illegal"}
    with pytest.raises(ValueError, match="resign"):
        play(KUHN, [Says("resign")], DEALS, 0, guard=False)


def test_a_users_object_has_the_abilities_of_its_methods():
    class Mine(Says):
        def values(self, views): ...
        def end_game(self, view): ...

    expected = Abilities(
        values=True, batched=False, remembers=True, learns=True, one_series=True, foreign=True
    )
    assert abilities(agents.load(Mine("bet"), "kuhn_poker")) == expected


@pytest.mark.parametrize("game", ["sit_near_you", "sasanqua"])
def test_our_bots_declare_what_they_have_and_what_they_are_built_on(game):
    for make in (*built_in(game).values(), *rivals(game).values()):
        for bot in members(make()):
            can = abilities(bot)
            assert (can.policy, can.values, can.beliefs) == tuple(
                hasattr(bot, method) for method in ("policy", "values", "beliefs")
            ), bot
            held = [part for part in vars(bot).values() if isinstance(part, Bot)]
            assert all(members(part)[-1] in members(bot) for part in held), bot

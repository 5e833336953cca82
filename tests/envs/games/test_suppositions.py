"""Supposing other secrets in Sit Near You and Sasanqua, beyond what the contract asks of every game."""

import copy

import numpy as np
import pytest

from tatemae.envs import InputError, Views, history, replay
from tatemae.envs.contract._counterfactuals import before_each_move
from tests.envs.helpers import Table, random_record

KEYS = np.arange(400, dtype=np.uint64)


def test_another_crush_and_hand_give_the_view_of_the_game_that_was_dealt_so():
    record = {key: value for key, value in random_record(Table("sit_near_you", 4)).items() if key != "result"}
    record["events"] = record["events"][:1]
    other = copy.deepcopy(record)
    deal = other["events"][0]["deal"]
    deal["hands"].reverse()
    deal["crushes"].reverse()
    supposed = replay(record).view(0).suppose(crush=deal["crushes"][0].upper(), hand=deal["hands"][0])
    assert supposed == replay(other).view(0) != replay(record).view(0)


@pytest.mark.parametrize(
    ("game", "secrets", "cause"),
    [
        ("sit_near_you", {"crush": "chess"}, "crush cannot be 'chess'"),
        ("sit_near_you", {"hand": ["art"]}, "a list of 5 cards"),
        ("sit_near_you", {"hand": ["art"] * 5}, 'of "art", and cannot hold 5'),
        ("sit_near_you", {"seat": 1, "crush": "art"}, "player_1's hand must be given"),
        ("sit_near_you", {"seat": 4}, "a seat must be a whole number from 0 to 3"),
        ("sasanqua", {"crush": "art"}, "unknown secret in Sasanqua 'crush' .use hand"),
        ("sasanqua", {"hand": ["start-take"] * 4}, "holds 1 to 1"),
    ],
)
def test_an_impossible_supposition_is_refused(game, secrets, cause):
    view = before_each_move(random_record(Table(game, 4)))[0].view(0)
    with pytest.raises(InputError, match=cause):
        view.suppose(**secrets)


def test_a_crush_is_redrawn_among_the_others_that_are_publicly_possible():
    views = history(random_record(Table("sit_near_you", 4))).views
    assert any(view.exposed[view.seat] for view in views)
    for row in range(0, len(views), 5):
        view, drawn = views[row], views.select(np.full(len(KEYS), row)).redrawn(KEYS)
        shown = {crush for crush, exposed in zip(view.crushes, view.exposed, strict=True) if exposed}
        others = set(view.game.secrets.names) - {view.crush, *view.ruled_out[view.seat], *shown}
        expected = {view.crush} if view.exposed[view.seat] or not others else others
        assert set(drawn) == {view.suppose(crush=crush) for crush in expected}


def test_what_cannot_be_one_batch_is_refused():
    three, four = (random_record(Table("sasanqua", players)) for players in (3, 4))
    with pytest.raises(InputError, match="record 1: it is for 4 players, not 3"):
        history([three, four])
    with pytest.raises(InputError, match="view 1 is for 4 players, not 3"):
        Views.of([replay(three).view(0), replay(four).view(0)])
    with pytest.raises(InputError, match="read_records"):
        history("games.jsonl")
    with pytest.raises(InputError, match="no secret that can be redrawn"):
        history(three).views.redrawn(KEYS)

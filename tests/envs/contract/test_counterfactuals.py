"""Earlier and supposed views are the very views that playing such a game would give."""

import copy

import numpy as np
import pytest

from tatemae.envs import InputError, Views, history, replay
from tatemae.envs._core.records import positions
from tests.envs.helpers import Table, every_table, random_record

KEYS = np.arange(400, dtype=np.uint64)


def before_each_move(record):
    return [position.copy() for position in positions(record) if position.player is not None]


@every_table
def test_a_records_history_is_what_each_mover_saw_and_played(table):
    records = [random_record(table, seed) for seed in (0, 1)]
    found = history(records)
    moments = [before_each_move(record) for record in records]
    assert list(found.views) == [each.view(each.player) for game in moments for each in game]
    assert found.source.tolist() == [number for number, game in enumerate(moments) for _ in game]
    assert found.decision.tolist() == [number for game in moments for number in range(len(game))]
    played = [event["move"] for record in records for event in record["events"] if "move" in event]
    assert [view.move(action) for view, action in zip(found.views, found.actions, strict=True)] == played


@every_table
def test_a_view_at_any_point_remembers_every_earlier_one(table):
    moments = before_each_move(random_record(table))
    every = [position.copy() for position in positions(random_record(table))]
    for position in every[2 :: 1 + len(every) // 12] + every[-1:]:
        made = sum("move" in event for event in position.record()["events"])
        for seat in range(table.players):
            view = position.view(seat)
            own = [each.view(seat) for each in moments[:made] if each.player == seat]
            assert list(history(view).views) == own
            for number in {0, made // 2, made - 1}:
                assert view.earlier(number) == view.earlier(number - made) == moments[number].view(seat)


@every_table
def test_supposing_a_rivals_true_secrets_gives_the_rivals_view(table):
    for position in before_each_move(random_record(table))[::3]:
        truth = position.view(position.player)
        secrets = {name: getattr(truth, name) for name in ("crush", "card", "hand") if hasattr(truth, name)}
        for seat in range(table.players):
            assert position.view(seat).suppose(seat=position.player, **secrets) == truth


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

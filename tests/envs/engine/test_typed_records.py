"""Records as people type them in from a table, and as data tools write them."""

import json
import re

import pytest

from tatemae.envs import replay
from tatemae.envs.records.reading import positions
from tests.envs.games.classrooms import after, deal, record
from tests.envs.helpers import Table, every_table, random_record, record_refusal, stored

NAMES = ["Art", "Bo", "Bo Chen", "千代", "Emi", "Fumi"]
PLAYED = [game for game in stored("games.jsonl") if game["game"] == "sit_near_you"]


def without_passes(game):
    return game | {"events": [event for event in game["events"] if event.get("move") != "pass"]}


def moves(*pairs):
    return record(deal(), *({"player": player, "move": move} for player, move in pairs))


@pytest.mark.parametrize("game", PLAYED)
def test_a_game_without_its_passes_is_the_same_game(game):
    typed = without_passes(game)
    assert len(typed["events"]) < len(game["events"])
    assert replay(typed).record() == replay(game).record()
    assert len(list(positions(typed))) == len(game["events"]) + 1


def test_a_pass_is_implied_only_by_what_follows_it():
    assert replay(moves((0, "place band a1"))).player == 0
    assert record_refusal(moves((0, "place band a1"), (0, "place band a2"))).endswith("now pass or guess")
    assert record_refusal(moves((0, "place band a1"), (2, "place art a2"))) == (
        'event 2: player_2 cannot "place art a2": it is player_1\'s turn (a card must be placed first)'
    )
    assert "must now bet" in record_refusal(
        moves((0, "place band a1"), (0, "guess 1 art"), (1, "place seat a2"))
    )


def test_a_pass_that_the_rules_forbid_is_not_implied():
    (game,) = (case["record"] for case in stored("refused.jsonl") if "duty" in case["why"])
    game["events"][-1] = {"player": 0, "move": "place seat a1"}
    assert "the duty to guess is unmet" in record_refusal(game)


def test_a_pass_in_kuhn_poker_is_a_move_like_any_other():
    game = random_record(Table("kuhn_poker", 2))
    typed = {"events": [game["events"][0], {"player": 1, "move": "bet"}]}
    assert record_refusal(game | typed).endswith("it is player_0's turn")


@every_table
@pytest.mark.parametrize("call", [NAMES.__getitem__, "player_{}".format, str, float, "{}.0".format])
def test_players_may_be_called_by_name_or_by_any_form_of_their_number(table, call):
    game = random_record(table) | {"names": NAMES[: table.players]}
    text = re.sub(
        r'("player": |"first": |"winners": \[)(\d)',
        lambda found: found[1] + json.dumps(call(int(found[2]))),
        json.dumps(game),
    )
    assert replay(json.loads(text)).record() == random_record(table)


@pytest.mark.parametrize(("target", "seat"), [("player_1", 1), ("BO", 1), ("bo  chen", 2)])
def test_a_guess_may_call_its_target_by_name(target, seat):
    typed = moves((0, "place art a1"), (0, f"guess {target} art")) | {"names": NAMES[:3]}
    assert replay(typed).record() == after(f"place art a1, guess {seat} art").record()


def test_a_name_that_could_mean_two_seats_is_refused():
    twins = {"names": ["Aki", "random", "random"]}
    assert "could mean seat 1 or 2" in record_refusal(
        moves((0, "place art a1"), (0, "guess random art")) | twins
    )
    assert "no player is called 'Bo'" in record_refusal(moves(("Bo", "place art a1")) | twins)
    numbered = {"names": ["1", "2", "3"]}
    assert "could mean seat 0 or 1" in record_refusal(moves(("1", "place art a1")) | numbered)
    typed = moves((0, "place art a1"), (0, "guess 2 art")) | numbered
    assert replay(typed).record() == after("place art a1, guess 2 art").record()


def test_what_data_tools_and_americans_write():
    game = PLAYED[0]
    typed = json.loads(json.dumps(game).replace('"centre"', '"center"'), parse_int=float)
    typed["players"] = str(game["players"])
    typed["events"] = [dict.fromkeys(["player", "move", "deal"]) | event for event in typed["events"]]
    assert replay(typed).record() == replay(game).record()
    assert "center" in record_refusal(record(deal(center="art")))

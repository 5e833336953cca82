"""The review of any record, from Python and from the command. The table's tests hold its figures."""

import csv
import json
import re

import pytest

from tatemae.envs import InputError, from_notation, read_records, to_notation
from tatemae.eval import review
from tests.envs.helpers import DATA, Table, cut, extended, random_record

SAMPLE = DATA / "notation-1.txt"
CLASSROOM, GARDEN, OWN_DECK, STOPPED, POKER = read_records(SAMPLE)


class AlwaysPasses:
    def choose(self, view):
        return "pass"

    def policy(self, views):
        return views.action_mask * [1.0, 0.0]


def test_a_seat_is_chosen_by_name_or_number_and_shown_under_the_players_names():
    result = review(CLASSROOM, "bo  chen")
    assert result == review(CLASSROOM, 1) and [each.seat for each in result.seats] == [1]
    shown = " ".join(str(result).split())
    assert "Bo Chen, year 1: the crush, tennis, became readable on turn 2. A rival guessed it." in shown
    assert "2 place tennis a3 10% to 69% pointed to the crush" in shown and "guess Aki kendo" in shown
    assert "1 place seat a2 13% gave nothing away" in shown  # an eighth, rounded as at the table
    beliefs = result.to_frame().query("move == 'place tennis a3' and measure != 'chance_instead'")
    assert beliefs[["name", "year", "turn", "value"]].values.tolist() == [
        ["Bo Chen", 1, 2, 0.1],
        ["Bo Chen", 1, 2, 0.69],
    ]


def test_every_seat_is_reviewed_by_default_with_a_custom_deck_and_a_forfeit():
    result = review(OWN_DECK)
    assert [len(each.told) for each in result.seats] == [4, 4, 4]
    assert "another deck" in result.warnings[0] and "reconstruction" in str(result)


def test_a_game_that_was_given_up_before_any_move_has_nothing_to_review():
    for events in (0, 1):
        result = review(extended(cut(CLASSROOM, events), {"forfeit": 0}))
        assert result.rows() == [] and "Dan: no decision was clearly worse" in str(result)


def test_decisions_with_made_up_cards_are_not_judged():
    worst, *_ = review(GARDEN, 2).seats[0].costliest
    decision = sum("move" in event for event in GARDEN["events"][: worst["at"]])
    result = review(GARDEN | {"notes": [{"decision": decision, "seat": 2, "made_up": ["take"]}]}, 2)
    assert worst["at"] not in [each["at"] for each in result.seats[0].costliest]
    assert "made up" in result.warnings[0]


def test_any_game_is_reviewed_by_a_bot_that_is_named():
    record = from_notation('kuhn poker\nplayers 2\ndeal {"cards": ["king", "jack"]}\nbet\nbet')
    with pytest.raises(InputError, match="Kuhn poker has no champion"):
        review(record)
    result = review(record, bot=AlwaysPasses())
    assert result.names == ("player_0", "player_1") and [each.costliest for each in result.seats] == [[], []]


@pytest.mark.parametrize(
    ("record", "options", "cause"),
    [
        (STOPPED, {}, "this record is unfinished"),
        (CLASSROOM, {"seat": "Emi"}, "no player is called 'Emi' (use Aki, Bo Chen, 千代, Dan,"),
        (CLASSROOM, {"seat": 4}, "the seat must be a whole number from 0 to 3"),
        (CLASSROOM, {"bot": "heuristic"}, "a review needs a bot with policy"),
    ],
)
def test_a_refusal_names_the_cause(record, options, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        review(record, **options)


def test_the_command_reviews_one_record_of_a_file(cli):
    done = cli("review", SAMPLE, "--number", 2, "--seat", "千代", "--json")
    assert json.loads(done.stdout) == review(GARDEN, 2).to_json()
    assert "holds no record number 6" in cli("review", SAMPLE, "--number", 6).stderr
    assert "line 128: the review comes when" in cli("review", SAMPLE, "--number", 4).stderr


def test_names_stay_text(cli, tmp_path):
    names = ["=1+1", "<b>[bold]\x1b[2J", "=1+1"]
    record = random_record(Table("sit_near_you", 3, "-short", {"years": 1})) | {"names": names}
    (tmp_path / "game.txt").write_text(to_notation(record) * 2)
    done = cli("review", tmp_path / "game.txt", "--csv", tmp_path / "review.csv")
    assert "<b>[bold]\\x1b[2J, year 1" in done.stdout and "=1+1 (player_2), year 1" in done.stdout
    assert "\x1b" not in done.stdout and "--number 2" in done.stderr
    with (tmp_path / "review.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["name"] == "'=1+1 (player_0)"
    assert "<b>" not in review(record, 1)._repr_html_()

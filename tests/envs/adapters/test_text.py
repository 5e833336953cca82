import re

import pytest

from tatemae.envs import InputError, replay, text
from tatemae.envs.records.reading import positions
from tests.envs.adapters.helper import zoo
from tests.envs.helpers import Table, every_table, random_positions, spread, stored

RECORDS = stored("games.jsonl")


@every_table
def test_no_secret_reaches_a_prompt(table):
    for number, position in enumerate(spread(random_positions(table, 0), 20)):
        for seat in range(table.players):
            view = position.view(seat)
            assert text.prompt(view.sample(number).view(seat)) == text.prompt(view)


@every_table
def test_different_views_read_differently(table):
    views = {position.view(0) for seed in range(2) for position in random_positions(table, seed)}
    assert len({text.history(view) + text.situation(view) for view in views}) == len(views)


@every_table
def test_the_moves_listed_are_the_legal_ones(table):
    for position in spread(random_positions(table, 0)[:-1], 8):
        view = position.view(position.player)
        assert [view.action(move) for move in text.legal_moves(view).splitlines()] == view.legal_actions
        assert text.legal_moves(position.view((view.seat + 1) % table.players)) == "You have no move to make."


@pytest.mark.parametrize("record", {record["game"]: record for record in RECORDS}.values())
def test_every_point_of_a_record_can_be_told(record):
    told = [text.situation(position.view(0)) for position in positions(record)]
    assert "Cards are being dealt" in told[0]
    assert f"player_{record['result']['winners'][0]}" in told[-1].splitlines()[0].partition("is over")[2]


def test_a_guess_is_told_with_its_answer():
    record = next(record for record in RECORDS if record["game"] == "sit_near_you")
    position = replay(
        {"format": 1, "game": "sit_near_you", "players": record["players"], "events": record["events"][:1]}
    )
    first, crushes = position.player, record["events"][0]["deal"]["crushes"]
    second, third = ((first + step) % record["players"] for step in (1, 2))
    for move in ("place seat a1", f"guess {second} {crushes[first]}", "bet 2"):
        position.play(move)
    for move in ("place seat b1", f"guess {third} {crushes[third]}", "bet 3"):
        position.play(move)
    view = position.view(first)
    assert text.history(view).splitlines()[1:] == [
        f"player_{first} sat down at a1, guessed {crushes[first]} for player_{second} and bet 2: "
        "wrong, and paid 2 chips.",
        f"player_{second} sat down at b1, guessed {crushes[third]} for player_{third} and bet 3: "
        "right, and took 2 chips.",
    ]
    assert f"player_{second}: 6 chips; crush unknown; sits at b1" in text.situation(view)
    assert f"player_{third}: 0 chips; crush {crushes[third]}, exposed" in text.situation(view)


def test_sasanquas_rules_describe_the_deck_in_use():
    env = zoo(Table("sasanqua", 2))
    env.reset(seed=0)
    rules = text.rules(env.view("player_0"))
    assert "Each starting hand: start-take [1] take; start-row [2] shift 7>8>9;" in rules
    assert "Wave 1: 6 of take [1] take;" in rules
    for term in ("is set aside: ", "owns a transfer gives", "owns an upgrade counts", "still tied share"):
        assert term in rules
    assert "reconstruction" in rules


def test_sasanquas_rules_number_each_side_as_the_game_does():
    view = random_positions(Table("sasanqua", 4), 0)[0].view(0)
    for seat, side in enumerate(("left are your", "far side,", "right,"), 1):
        cells = re.search(rf"{side} ([\d ]{{17}})", text.rules(view))[1].split()
        assert view.field_from(seat) == tuple(view.field[int(cell) - 1] for cell in cells)


@every_table
def test_a_prompt_gives_exactly_the_legal_moves_in_a_few_lines(table):
    for position in spread(random_positions(table, 0)[:-1], 30):
        view = position.view(position.player)
        listed, _, rest = text.prompt(view).split("# Legal moves\n")[1].partition("\n\n")
        moves = listed.splitlines()
        assert len(moves) <= 12
        if more := re.match(r'.*in place of "(.+)", you may put any of (.+)\.', rest):
            moves = {re.sub(f" {more[1]}$", f" {word}", move) for move in moves for word in more[2].split()}
        assert sorted(moves) == sorted(view.legal_moves)


@every_table
def test_every_prompt_of_a_game_starts_with_the_same_rules(table):
    views = [
        each.view(each.player) for seed in (0, 1) for each in spread(random_positions(table, seed)[:-1], 4)
    ]
    assert all(text.prompt(view).startswith(f"# Rules\n{text.rules(views[0])}\n") for view in views)


def test_a_game_without_words_of_its_own_has_its_fields_listed(monkeypatch):
    monkeypatch.setattr(type(text.TEXT), "of", lambda part, game: None)
    view = random_positions(Table("kuhn_poker", 2), 0)[1].view(1)
    assert f"card: {view.card}\nstakes: {view.stakes}\nmoves: {view.moves}" in text.prompt(view)


@pytest.mark.parametrize("part", sorted(set(text.__all__) - {"read_reply"}))
def test_an_observation_is_not_a_view(part):
    with pytest.raises(InputError, match="not from a dict"):
        getattr(text, part)({"observation": None})

"""The compact prompt holds all that its seat knows, and nothing else."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tatemae import agents
from tatemae.envs import text
from tatemae.envs.engine.position import Position
from tests.envs.helpers import TABLES, Table, random_positions, spread

SEEDS = st.integers(0, 2**32)


def compact(view):
    return text.prompt(view, compact=True)


def tables(*games):
    return st.sampled_from([table for table in TABLES if not games or table.game in games])


def some_views(table, seed):
    positions = spread(random_positions(table, seed), 5)
    return [position.view((seed + at) % table.players) for at, position in enumerate(positions)] + [
        position.view(position.player) for position in positions if position.player is not None
    ]


def expanded(patterns):
    choices = (
        [word.strip("()").split() for word in re.findall(r"\(.*?\)|\S+", each)]
        for each in patterns.split(", ")
    )
    return sorted(" ".join(words) for each in choices for words in product(*each))


@given(tables(), SEEDS)
def test_it_is_the_same_whatever_the_seat_cannot_see(table, seed):
    for view in some_views(table, seed):
        assert compact(view.sample(seed).view(view.seat)) == compact(view)


@given(tables(), SEEDS)
def test_it_lists_exactly_the_legal_moves(table, seed):
    for view in some_views(table, seed):
        listed = compact(view).partition("one of: ")[2]
        assert (expanded(listed) if listed else []) == sorted(view.legal_moves)


@given(st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(" ".join), min_size=1))
def test_any_moves_can_be_factored(moves):
    assert expanded(text.factored(sorted(moves))) == sorted(moves)


@pytest.mark.parametrize(("game", "players"), [("kuhn_poker", 2), ("kuhn_poker", 3), ("leduc_poker", 2)])
def test_different_views_of_poker_read_differently(game, players):
    positions = [each for seed in range(200) for each in random_positions(Table(game, players), seed)]
    views = {position.view(seat) for position in positions for seat in range(players)}
    assert len({compact(view) for view in views}) == len(views)


@given(tables("sit_near_you"), SEEDS)
def test_a_view_of_sit_near_you_can_be_played_again_from_it(table, seed):
    """The test borrows a deal that the prompt does not contradict, and takes every move from the prompt."""
    for view in some_views(table, seed):
        prompt, world = compact(view), view.sample(0).record()
        deals = [event["deal"] for event in world["events"] if "deal" in event]
        position = Position(view.game)
        for year, deal in zip(prompt.split("\nYear ")[1:], deals, strict=True):
            first, centre, removed = re.match(r"\d: first (\d), centre (\w+), removed (.*)", year).groups()
            deal |= {"first": int(first), "centre": None if centre == "empty" else centre}
            deal["removed"] = removed.split()
            turns = re.findall(r"^(\d) (\w+ \w\d)(?: (guess \d \w+))?(?: (bet \d+))?", year, re.MULTILINE)
            if shown := re.search(r"Crushes: (.*),", year):
                deal["crushes"] = shown[1].split()
            else:
                deal["crushes"][view.seat], hand = re.search(r"Crush: (\w+).*hand: (.*)", year).groups()
                cards = [placed.split()[0] for seat, placed, *_ in turns if int(seat) == view.seat]
                deal["hands"][view.seat] = [c for c in cards + hand.split() if c not in ("seat", "none")]
            position._apply_chance({"deal": deal})
            for at, (_, placed, guess, bet) in enumerate(turns, 1):
                for move in filter(None, (f"place {placed}", guess, bet)):
                    position._play(move, roll=False)
                mover = re.search(r"player_(\d).* is to move", prompt)
                due = None if "is over" in prompt else int(mover[1]) if mover else view.seat
                has_passed = at < len(turns) or shown or due != position.player
                if has_passed and position.view(0).phase == "guess":
                    position._play("pass", roll=False)
        assert position.view(view.seat) == view


@given(tables("sasanqua"), SEEDS)
def test_a_view_of_sasanqua_can_be_read_back_from_it(table, seed):
    """Each player's piles follow from the picks and the gains, since every draw is of a known size."""
    for view in some_views(table, seed):
        prompt = compact(view)
        facts = dict(re.findall(r"^(\w+): (.*)", prompt, re.MULTILINE))
        rounds = [
            line.split(", ") for line in re.search(r"Dealt: .*\n((?s:.*))Points", prompt)[1].splitlines()
        ]
        assert [(tuple(picks.split()), gains) for picks, *gains in rounds] == [
            (each.picks, [f"{seat} got {card}" for seat, card in each.gains]) for each in view.rounds
        ]
        assert tuple(facts["Dealt"].split()) == view.dealt
        assert facts["Field"].replace("/", "").split() == [card or "gap" for card in view.field]
        assert facts["Hand"].split() == (list(view.hand) or ["none"])
        assert facts.get("Picked") == view.pick


def test_house_rules_are_stated():
    view = random_positions(Table("sit_near_you", 4, "", {"far_penalty": 3}), 0)[0].view(0)
    assert 'Options: {"far_penalty":3}' in compact(view)


def test_a_text_bot_can_be_asked_with_it():
    view, asked = random_positions(Table("kuhn_poker", 2), 0)[0].view(0), []
    bot = agents.TextBot(lambda prompt: asked.append(prompt) or "Move: bet", compact=True)
    assert view.move(bot.choose(view)) == "bet"
    assert asked == [compact(view)]

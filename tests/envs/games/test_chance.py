"""Deals, and the states sampled from a view, against exact enumeration.

Cards are enumerated one by one, as if each copy had a name, so no counting formula is taken on trust.
"""

from collections import Counter
from itertools import combinations, permutations

import pytest
from scipy.stats import chisquare

from tatemae.envs import make_batch, replay
from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.position import Position, sample_states
from tests.envs.decks import START_TAKE, card, deck
from tests.envs.games.classrooms import after
from tests.envs.games.referees import CLUBS, Garden, follow
from tests.envs.helpers import Table, random_record

SAMPLES = 20_000
REPEATS = deck(
    START_TAKE,
    card("row", "shift", wave=0, count=3, moves=[[7, 8, 9]]),
    card("swap", "swap", wave=0, count=3, moves=[[5, 8]]),
    card("take", "take", count=6),
    card("column", "shift", count=5, moves=[[2, 5, 8]]),
    card("bloom", "bloom", wave=2, count=2),
    card("withered", "withered", wave=2),
    card("transfer", "transfer", wave=3),
    card("upgrade", "upgrade", wave=3),
)


def assert_frequencies(seen, ways):
    assert seen.keys() <= ways.keys()
    expected = [count * seen.total() / ways.total() for count in ways.values()]
    assert min(expected) >= 5
    assert len(ways) == 1 or chisquare([seen[outcome] for outcome in ways], expected).pvalue > 1e-4


def sampled(view, fields, read):
    """How often each value of `read(position)` is sampled. It may depend only on these fields."""
    states = sample_states(view._views.select([0] * SAMPLES), derive(0, range(SAMPLES)))
    keys = list(zip(*(map(bytes, states[name]) for name in fields), strict=True))
    example, seen = {key: row for row, key in enumerate(keys)}, Counter()
    for key, count in Counter(keys).items():
        seen[read(Position(view.game, states[example[key] :]))] += count
    return seen


def ordered(cards):
    return tuple(sorted(cards))


def test_sit_near_you_hands_given_what_was_placed():
    hands = [
        ["soccer", "soccer", "soccer", "band", "band", "art", "photo"],
        ["tennis", "tennis", "track", "kendo", "kendo", "basketball", "band"],
        ["tennis", "track", "track", "kendo", "basketball", "basketball", "art"],
    ]
    turns = [
        "soccer a1",
        "tennis a2",
        "track a3",
        "seat b1",
        "tennis b2",
        "kendo b3",
        "band c1",
        "kendo c2",
        "art d3",
    ]
    position = after(", ".join(f"place {turn}, pass" for turn in turns), hands=hands)
    placed, pool, ways = (
        [Counter(turn.split()[0] for turn in turns[seat::3]) for seat in (1, 2)],
        hands[1] + hands[2],
        Counter(),
    )
    for dealt in combinations(pool, 7):
        first, second = Counter(dealt), Counter(pool) - Counter(dealt)
        if placed[0] <= first and placed[1] <= second:
            ways[ordered((first - placed[0]).elements()), ordered((second - placed[1]).elements())] += 1
    seen = sampled(position.view(0), ["hand"], lambda p: (ordered(p.view(1).hand), ordered(p.view(2).hand)))
    assert_frequencies(seen, ways)


def test_sit_near_you_crushes_given_the_answers():
    guesses = ["1 track", "2 tennis", "4 basketball", "1 kendo", "3 art", "1 band"]
    squares = ["a1", "a2", "a3", "a4", "a5", "b1"]
    moves = (
        f"place seat {square}, guess {guess}, bet 1" for square, guess in zip(squares, guesses, strict=True)
    )
    view = after(", ".join(moves), players=6).view(0)
    answers = [(int(guess[0]), guess[2:], guess == "4 basketball") for guess in guesses]
    ways = Counter(
        crushes
        for crushes in permutations(CLUBS, 6)
        if crushes[0] == "soccer" and all((crushes[seat] == club) == right for seat, club, right in answers)
    )
    assert_frequencies(
        sampled(view, ["crush"], lambda p: tuple(p.view(seat).crush for seat in range(6))), ways
    )


def test_sasanqua_hands_and_picks_given_the_draw_and_what_was_played():
    record = random_record(Table("sasanqua", 2, "-repeats", {"deck": REPEATS}))
    referee, cases = Garden(replay(record).game), set()
    source = None
    for event, position in zip(record["events"], follow(record, referee), strict=True):
        if referee.player is None and not referee.hands[0]:
            pile, discards, played = referee.piles[0], referee.discards[0], Counter()
            sure, source = (pile.copy(), discards.copy()) if len(pile) < 5 else ([], pile.copy())
        if event.get("player") != 0 or source is None:
            continue
        ways = Counter()
        for drawn in combinations(source, 5 - len(sure)):
            if played <= (hand := Counter([*sure, *drawn])):
                ways.update(
                    (ordered((hand - played).elements()), pick) for pick in (hand - played).elements()
                )
        seen = sampled(
            position.view(1), ["hand", "pick"], lambda p: (ordered(p.view(0).hand), p.view(0).pick)
        )
        assert_frequencies(seen, ways)
        cases.add((bool(sure), played.total()))
        played[referee.picks[0]] += 1
    assert {(leftovers, cards) for leftovers in (False, True) for cards in range(5)} <= cases


def test_sasanqua_supply_given_what_was_dealt():
    env = Table("sasanqua", 2, options={"deck": REPEATS}).started(1)
    view, supply = env.view("player_0"), env.record()["events"][0]["deal"]["supply"]
    ways = Counter(
        order
        for order in permutations(supply[9:])
        if list(order) == sorted(order, key=lambda name: view.cards[name].wave)
    )
    seen = sampled(view, ["supply"], lambda p: tuple(p.record()["events"][0]["deal"]["supply"][9:]))
    assert_frequencies(seen, ways)


def test_kuhn_cards_given_who_won():
    events = [{"deal": {"cards": ["queen", "king", "ace"]}}]
    events += ({"player": seat, "move": move} for seat, move in enumerate(["bet", "bet", "pass"]))
    view = replay({"format": 1, "game": "kuhn_poker", "players": 3, "events": events}).view(0)
    ways = Counter(cards for cards in permutations(["jack", "king", "ace"], 2) if cards[0] != "jack")
    assert_frequencies(sampled(view, ["card"], lambda p: (p.view(1).card, p.view(2).card)), ways)


def first_deals(game, **options):
    batch = make_batch(game, 4000, seed=0, **options)
    batch.reset()
    return [batch.record(slot)["events"][0]["deal"] for slot in range(batch.size)]


def test_sit_near_you_deals_are_uniform():
    deals = first_deals("sit_near_you", players=5)
    assert_frequencies(Counter(deal["first"] for deal in deals), Counter(range(5)))
    assert_frequencies(Counter(tuple(deal["crushes"][3:]) for deal in deals), Counter(permutations(CLUBS, 2)))
    shapes = Counter(ordered(Counter(removed).values()) for removed in combinations(CLUBS * 3, 4))
    del shapes[1, 3]
    assert_frequencies(Counter(ordered(Counter(deal["removed"]).values()) for deal in deals), shapes)
    assert_frequencies(Counter(club for deal in deals for club in deal["hands"][4]), Counter(CLUBS))


@pytest.mark.parametrize("players", [2, 3])
def test_kuhn_deals_are_uniform(players):
    ways = Counter(permutations(["jack", "queen", "king", "ace"][: players + 1], players))
    assert_frequencies(
        Counter(tuple(deal["cards"]) for deal in first_deals("kuhn_poker", players=players)), ways
    )


def test_sasanqua_waves_and_draws_are_uniform():
    supplies = Counter(tuple(deal["supply"][-4:]) for deal in first_deals("sasanqua"))
    assert_frequencies(
        supplies, Counter(permutations(["withered-3", "full-bloom", "pass-withered", "upgrade"]))
    )

    batch = make_batch("sasanqua", 4000, seed=0, players=2, deck=REPEATS)
    step = batch.reset()
    for _ in range(14):
        step = batch.step(step.action_mask.argmax(1))
    views = [view for view in batch.views() if "take" in view.owned[0]]
    ways = Counter(ordered(hand) for hand in combinations(views[0].owned[0], 5))
    assert_frequencies(Counter(ordered(view.hand) for view in views), ways)

"""Each ruling and each edge of Sit Near You, from a short record."""

import numpy as np
import pytest

from tatemae.envs import encode, make_batch, replay, sit_near_you_v0
from tests.envs.games.classrooms import after, deal, next_year, play, play_on, record
from tests.envs.games.referees import CLUBS
from tests.envs.helpers import cut, extended, random_record, record_refusal, refusal, seen_by, tables_of

BESIDE = "seat a1, soccer b1, soccer e4, soccer e5"
DIAGONAL = "seat a1, soccer b2, soccer e4, soccer e5"
FAR = "seat a1, soccer c1, soccer e4, soccer e5"
EVERYONE_BESIDE = [
    f"seat {square}, {club} {beside}"
    for club, square, beside in zip(
        CLUBS, ["a1", "a2", "a3", "a4", "a5", "d1"], ["b1", "b2", "b3", "b4", "b5", "e1"], strict=False
    )
]


def last_turn_of(seat):
    return lambda view: view.seat == seat and view.turns_left[seat] == 1 and view.phase == "place"


def place_anything(position):
    return play(position, position.view(position.player).legal_moves[0])


def bonus(position):
    return position.view(0).years[-1].bonuses[0]


def test_centre_is_an_ordinary_square_with_five_players():
    assert after("place soccer c3", players=5).view(1).board == {"c3": ("soccer", 0)}
    assert refusal(after(), "place soccer c3") == 'player_0 cannot "place soccer c3": c3 already holds photo'


def test_hands_are_secret():
    mine, second, third = deal()["deal"]["hands"]
    swapped = after(hands=[mine, third, second])
    assert swapped.view(0) == after().view(0)
    assert swapped.view(1) != after().view(1)


def test_bet_is_at_least_one():
    position = after("place band a1, guess 1 art")
    assert position.view(0).legal_moves == ["bet 1", "bet 2"]
    assert "a bet is at least 1" in refusal(position, "bet 0")


def test_bet_is_a_decision_even_with_one_chip():
    position = after("place band a1, guess 1 art, bet 1, place seat a2, pass, place seat a3, pass")
    assert play(position, "place band a4, guess 1 art").view(0).legal_moves == ["bet 1"]


def test_player_with_no_chips_cannot_guess():
    position = after("place band a1, guess 1 art, bet 2, place seat a2, pass, place seat a3, pass")
    assert position.scores == (0, 4, 2)
    assert play(position, "place band a4").player == 1


def test_right_guess_wins_no_more_than_the_target_has():
    position = after("place band a1, guess 1 art, bet 1, place seat a2, guess 0 soccer, bet 3")
    assert position.scores == (0, 4, 2)


def test_duty_to_guess_is_enforced_on_the_last_turn():
    position = place_anything(play_on(after(), until=last_turn_of(0)))
    assert [turn.passed for turn in position.view(0).years[0].turns[:-1]] == [True] * 21
    assert "the duty to guess is unmet" in refusal(position, "pass")


def test_an_earlier_guess_meets_the_duty():
    position = place_anything(play_on(after("place band a1, guess 1 art, bet 1"), until=last_turn_of(0)))
    assert "pass" in position.view(0).legal_moves


def test_duty_lapses_with_no_chips():
    position = place_anything(play_on(after("place band a1, guess 1 tennis, bet 2"), until=last_turn_of(0)))
    view = place_anything(play(position, "pass")).view(1)
    assert (view.has_guessed[1], view.player) == (False, 2)


def test_duty_lapses_with_nobody_to_name():
    position = after(
        "place band a1, pass, place seat a2, guess 2 track, bet 1, place seat a3, guess 1 tennis, bet 1"
    )
    view = place_anything(play_on(position, until=last_turn_of(0))).view(0)
    assert (view.has_guessed[0], view.chips[0], view.player) == (False, 2, 1)


def test_exposed_player_cannot_be_named_but_may_guess():
    position = after("place band a1, guess 1 tennis, bet 1, place seat a2, guess 0 art, bet 1, place seat a3")
    assert "player_1 is already exposed" in refusal(position, "guess 1 tennis")
    assert position.scores == (4, 0, 2)


def test_player_may_be_named_before_sitting_and_with_no_chips():
    view = after("place band a1, guess 1 art, bet 2, place seat a2, guess 0 soccer, bet 3").view(2)
    assert (view.seat_squares[0], view.exposed[0], view.chips) == (None, True, (0, 4, 2))


def test_naming_ones_own_crush_is_a_legal_bluff():
    assert after("place band a1, guess 1 soccer, bet 1").scores == (1, 3, 2)


def test_answer_is_public_and_a_wrong_guess_reveals_nothing_more():
    moves = "place band a1, guess 1 art, bet 1"
    wrong, also_wrong, right = (
        after(moves, crushes=["soccer", club, "track"]) for club in ("tennis", "band", "art")
    )
    assert wrong.view(0) == also_wrong.view(0) and wrong.view(2) == also_wrong.view(2)
    assert (wrong.view(2).crushes[1], wrong.view(2).ruled_out[1]) == (None, ("art",))
    assert right.view(2).crushes[1] == "art"


def test_player_who_fills_the_room_still_guesses():
    position = place_anything(play_on(after(), until=last_turn_of(2)))
    assert len(position.view(2).board) == 25
    assert play(position, "guess 0 soccer, bet 1").view(0).exposed[0]


@pytest.mark.parametrize(
    ("plan", "bonuses"), [(BESIDE, [2, 3, 5]), (DIAGONAL, [1, 1, 1]), (FAR, [-1, -1, -1])]
)
def test_seating_pays_by_year(plan, bonuses):
    position = play_on(after(), plan)
    for _ in range(2):
        position = play_on(next_year(position), plan)
    assert [year.bonuses[0] for year in position.view(1).years] == bonuses


def test_only_the_best_row_applies_once():
    assert bonus(play_on(after(), "seat a1, soccer b1, soccer a2, soccer b2")) == 2


def test_rows_do_not_wrap_around_the_room():
    assert bonus(play_on(after(), "seat e1, soccer a2, soccer a1, soccer e5")) == -1


@pytest.mark.parametrize("plan", [BESIDE, FAR])
def test_exposed_player_neither_gains_nor_pays(plan):
    position = play_on(after("place band c5, pass, place seat d5, guess 0 soccer, bet 1"), plan)
    assert bonus(position) == 0


def test_chips_never_fall_below_zero():
    position = play_on(
        after("place band c5, guess 1 art, bet 2, place seat d5, pass, place seat b5, guess 1 art, bet 1"),
        FAR,
    )
    assert (bonus(position), position.scores[0]) == (0, 0)


def test_richest_player_starts_the_next_year():
    position = play_on(after(players=6), FAR, *EVERYONE_BESIDE[1:])
    assert position.scores == (1, 4, 4, 4, 4, 4)
    assert "richest player starts the year" in record_refusal(extended(position.record(), deal(6, first=0)))
    env, starters = sit_near_you_v0.env(players=6), set()
    for seed in range(30):
        env.reset(seed=seed, options={"record": position.record()})
        starters.add(env.position().player)
    assert starters == {1, 2, 3, 4, 5}


def test_players_tied_for_the_most_chips_share_the_win():
    position = play_on(after(players=6), *EVERYONE_BESIDE)
    position = play_on(next_year(position), *EVERYONE_BESIDE)
    position = play_on(next_year(position), FAR, *EVERYONE_BESIDE[1:])
    assert (position.scores, position.winners) == ((8, 14, 14, 14, 14, 14), (1, 2, 3, 4, 5))


def test_largest_bet_is_the_last_action():
    position = play_on(next_year(play_on(after(players=6), *EVERYONE_BESIDE)), *EVERYONE_BESIDE)
    position = next_year(position, first=1)
    for _ in range(5):
        play(place_anything(position), "guess 0 photo, bet 9")
    view = play(place_anything(position), "guess 1 photo").view(0)
    assert (view.chips[0], view.legal_actions, view.action("bet 54")) == (54, list(range(266, 320)), 319)
    assert "more than their chips" in refusal(position, "bet 55")
    assert play(position, "bet 54").scores == (0, 54, 0, 0, 0, 0)
    assert encode(position.view(0)).max() <= position.game.bounds[1]
    assert replay(play_on(position).record()).winners == (1,)


def test_actions_are_numbered_as_documented():
    position = after(first=2)
    assert [position.view(2).action(move) for move in ("place track b3", "place seat c2")] == [61, 207]
    view = play(position, "place seat c2").view(2)
    assert [view.action(move) for move in ("pass", "guess 0 soccer", "guess 1 art")] == [225, 226, 240]


@pytest.mark.parametrize(
    ("moves", "move", "cause"),
    [
        ("", "place seat f1", "f1 is not a square"),
        ("", "place chess a1", "unknown card 'chess'"),
        ("", "sit a1", "a move reads"),
        ("place seat a1, pass", "place band a1", "a1 already holds player_0's seat"),
        ("place seat a1", "bet 1", "they must now pass or guess"),
        ("place seat a1", "guess 3 art", "there is no seat 3"),
        ("place seat a1", 242, "nobody sits 3 seats on"),
        ("place seat a1, guess 1 art", "pass", "they must now bet"),
    ],
)
def test_refusal_names_the_cause(moves, move, cause):
    assert cause in refusal(after(moves), move)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"centre": None}, "the centre holds a card"),
        ({"centre": "soccer"}, "the deal has 4 soccer cards"),
        ({"removed": []}, "2 cards are removed"),
        ({"hands": [[], [], []]}, "3 hands of 7 cards"),
        ({"crushes": ["art"]}, "3 crushes"),
        ({"crushes": ["art", "band", "chess"]}, "unknown club 'chess'"),
        ({"first": 3}, "seat 0 or 1 or 2, not 3"),
    ],
)
def test_impossible_deal_names_the_cause(changes, cause):
    assert cause in record_refusal(record(deal(**changes)))


@pytest.mark.parametrize(
    ("moves", "other_moves", "changes"),
    [
        pytest.param("", "", {"first": 1}, id="who starts"),
        pytest.param("", "", {"centre": "art", "removed": ["photo", "photo"]}, id="centre and removed"),
        pytest.param(
            "place band a1, pass, place band a2", "place band a2, pass, place band a1", {}, id="who placed"
        ),
        pytest.param(
            "place band a1, pass, place seat e5, pass, place seat e4, pass, place band a2",
            "place band a2, pass, place seat e5, pass, place seat e4, pass, place band a1",
            {},
            id="order of placing",
        ),
        pytest.param(
            "place band a1, guess 1 art, bet 1, place seat e5, guess 0 art, bet 1",
            "place band a1, guess 1 art, bet 2, place seat e5, guess 0 art, bet 2",
            {},
            id="sizes of bets that cancel",
        ),
        pytest.param(
            "place band a1, guess 2 art, bet 1, place seat e5, guess 2 band, bet 1",
            "place band a1, guess 2 band, bet 1, place seat e5, guess 2 art, bet 1",
            {},
            id="who named which club",
        ),
    ],
)
def test_each_public_fact_changes_every_tensor(moves, other_moves, changes):
    for seat in range(3):
        assert not np.array_equal(
            encode(after(moves).view(seat)), encode(after(other_moves, **changes).view(seat))
        )


def test_past_years_stay_in_the_view_and_in_the_tensor():
    views = [next_year(play_on(after(), plan)).view(1) for plan in (BESIDE, FAR)]
    assert views[0].years[0].crushes == ("soccer", "tennis", "track")
    assert [view.years[0].turns[3].moves for view in views] == [
        ["place soccer b1", "pass"],
        ["place soccer c1", "pass"],
    ]
    parts = [view.game.layout.split(encode(view))["years_beside"] for view in views]
    assert parts[0][2] > parts[1][2] == 0


@tables_of("sit_near_you")
def test_changing_only_the_secrets_changes_nothing_that_a_seat_sees(table):
    """Seat 1 and seat 2 exchange a card that they have yet to place, and seat 1 gets another crush."""
    whole, tried = random_record(table), set()
    for events in range(1, len(whole["events"]), 4):
        position = replay(real := cut(whole, events))
        mine, first, second = (position.view(seat) for seat in range(3))
        if mine.phase == "deal":
            continue
        at = max(index for index, event in enumerate(real["events"]) if "deal" in event)
        dealt = real["events"][at]["deal"]
        hands, crushes = [list(hand) for hand in dealt["hands"]], list(dealt["crushes"])
        if first.hand and second.hand:
            hands[1][hands[1].index(first.hand[0])] = second.hand[-1]
            hands[2][hands[2].index(second.hand[-1])] = first.hand[0]
        free = [club for club in CLUBS if club not in (*crushes, *mine.ruled_out[1])]
        if free and not mine.exposed[1]:
            crushes[1] = free[0]
        other = cut(whole, events)
        other["events"][at] = {"deal": dealt | {"hands": hands, "crushes": crushes}}
        if replay(other).view(1) != first:
            tried.add(mine.phase)
        assert seen_by(table.started(record=other), "player_0") == seen_by(
            table.started(record=real), "player_0"
        )
    assert tried == {"place", "guess", "bet"}


@pytest.mark.parametrize("players", [3, 4, 5, 6])
def test_every_years_cards_come_from_the_seed_whatever_the_players_do(players):
    batch, generator = (
        make_batch("sit_near_you", 6, players=players, seed=0, restart=False),
        np.random.default_rng(0),
    )
    step = batch.reset(deals=[3] * 6)
    while not step.done.all():
        step = batch.step((generator.random(step.action_mask.shape) + step.action_mask).argmax(1))
    deals = [
        [event["deal"] | {"first": 0} for event in batch.record(slot)["events"] if "deal" in event]
        for slot in range(6)
    ]
    assert deals == [deals[0]] * 6 and deals[0][0] != deals[0][1] != deals[0][2]

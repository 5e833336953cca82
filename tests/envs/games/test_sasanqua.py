"""Each ruling and each withered-card case of Sasanqua, from a short record."""

from collections import Counter

import numpy as np
import pytest

from tatemae.envs import encode, replay, sasanqua_v0
from tatemae.envs.builtin.sasanqua.state import MAX_PICKS
from tests.envs.decks import card, deck
from tests.envs.helpers import cut, extended, random_record, record_refusal, refusal, seen_by, tables_of

STARTING = [
    card("take", "take", 1, wave=0),
    card("wait", "swap", 2, wave=0, count=2, moves=[[4, 6]]),  # it disturbs nobody in a game of two
    card("row", "shift", 2, wave=0, moves=[[7, 8, 9]]),
]
# Any other card is a bloom of 5 points.
SPECIAL = {
    "w1": ("withered", -1),
    "w2": ("withered", -2),
    "w3": ("withered", -3),
    "give": ("transfer", 2),
    "up": ("upgrade", 0),
    "t1": ("take", 1),
    "t2": ("take", 2),
    "t4": ("take", 4),
}
FIELD = "1 2 3 4 5 6 7 8 9"


def after(supply, *rounds, players=2, starting=STARTING, **options):
    """The position after some rounds, with a deck made of this supply. Its first nine cards are the field."""
    cards = [
        card(name, *SPECIAL.get(name, ("bloom", 5)), count=count, stays_at_end=name == "w3")
        for name, count in Counter(supply.split()).items()
    ]
    record = {"format": 1, "game": "sasanqua", "players": players, "deck": deck(*starting, *cards, **options)}
    return play(replay(record | {"events": [{"deal": {"supply": supply.split()}}]}), *rounds)


def play(position, *rounds):
    for pick in " ".join(rounds).split():
        position._play(f"play {pick}", roll=False)
    return position


def draw(position, *hands):
    events = ({"draw": {"player": seat, "cards": hand.split()}} for seat, hand in enumerate(hands))
    return replay(extended(position.record(), *events))


def gained(position):
    """What each seat owns beside its starting cards."""
    view = position.view(0)
    return [" ".join(sorted(name for name in owned if view.cards[name].wave)) for owned in view.owned]


def field(position, seat=0):
    return " ".join(name or "-" for name in position.view(seat).field)


def test_take_with_no_withered_card_near_gains_the_front_card():
    assert gained(after("w1 w2 w3 4 5 6 7 8 9 a", "take wait")) == ["8", ""]


def test_take_of_a_withered_front_card_with_none_near_gains_it():
    assert gained(after("1 2 3 4 5 6 7 w1 9 a", "take wait")) == ["w1", ""]


def test_take_beside_withered_cards_gains_them_all_and_loses_the_front_card():
    assert gained(after("1 2 3 4 w1 6 w2 8 w3 a b c d", "take wait")) == ["w1 w2 w3", "8"]


def test_take_beside_a_withered_card_passes_on_even_a_withered_front_card():
    assert gained(after("1 2 3 4 5 6 w2 w1 9 a b", "take wait")) == ["w2", "w1"]


def test_right_hand_neighbour_is_the_seat_before():
    assert gained(after("1 2 3 4 w1 6 7 8 9 a b c d", "take take take", players=3)) == ["w1", "4", "2 8"]


@pytest.mark.parametrize("cell", [1, 2, 3, 4, 5, 6, 7, 9])
def test_next_to_means_cells_5_7_and_9(cell):
    position = after(FIELD.replace(str(cell), "w1") + " a b", "take wait")
    assert gained(position) == (["w1", "8"] if cell in (5, 7, 9) else ["8", ""])


def test_gaps_are_refilled_in_order_from_the_takers_side():
    assert field(after("w1 2 w2 4 5 6 7 8 9 a b c", "wait take"), seat=1) == "9 8 7 4 5 6 a b c"


def test_a_deck_may_override_the_withered_cells_and_the_refill_order():
    position = after(
        "w1 2 3 4 w2 6 7 8 9 a b", "take wait", withered_cells=[1], refill_order=[*range(9, 0, -1)]
    )
    assert (gained(position), field(position)) == (["w1", "8"], "b 2 3 6 w2 4 7 a 9")


@pytest.mark.parametrize(
    ("players", "fronts", "far_lefts"), [(2, "82", "19"), (3, "842", "139"), (4, "8426", "1397")]
)
def test_players_sit_south_west_north_and_east(players, fronts, far_lefts):
    view = after(FIELD, players=players).view(1)
    fields = [view.field_from(seat) for seat in range(players)]
    assert ["".join(cells[at] for cells in fields) for at in (7, 0)] == [fronts, far_lefts]


def test_shift_moves_one_step_and_wraps_around():
    assert field(after(FIELD, "row row")) == "2 3 1 4 5 6 9 7 8"


def test_moves_resolve_from_seat_0_and_before_any_take():
    starting = [*STARTING, card("far", "swap", wave=0, moves=[[2, 8]])]
    assert gained(after(FIELD + " a", "take far", starting=starting)) == ["2", ""]
    assert field(after(FIELD, "row far", starting=starting)) == "1 7 3 4 5 6 9 2 8"


def test_game_goes_on_while_the_field_is_full():
    position = after(FIELD + " a", "take wait")
    assert (position.view(0).supply_left, position.winners) == (0, None)
    assert play(position, "wait take").winners is not None


def test_remaining_takes_resolve_after_the_supply_runs_out():
    assert gained(after(FIELD, "take take")) == ["8", "2"]


def test_a_gap_yields_nothing():
    position = after("1 w1 3 4 5 6 7 8 9", "take take", withered_cells=[2])
    assert (gained(position), field(position)) == (["w1", "8"], "1 - 3 4 5 6 7 - 9")


def test_player_with_fewer_than_five_playable_cards_draws_them_all():
    position = after(FIELD + " a b", "take take", "wait wait", "wait wait", "row row")
    assert draw(position, "take wait wait row", "take wait wait row").view(0).hand_sizes == (4, 4)
    with pytest.raises(ValueError, match="player_0 draws 4, not 5"):
        draw(position, "take wait wait row 8")


def test_hand_with_one_choice_is_still_a_decision():
    assert after(FIELD + " a b", "take take", "wait wait", "wait wait").view(0).legal_moves == ["play row"]


def test_last_card_of_a_draw_pile_is_known_to_be_in_the_new_hand():
    starting = [*STARTING, card("spare", "swap", wave=0, count=2, moves=[[4, 6]])]
    first, second = "take wait wait row spare spare", "take wait wait spare spare"
    position = after(FIELD + " a b c d", *(f"{pick} {pick}" for pick in first.split()), starting=starting)
    position = draw(position, second, second)
    assert position.view(1).known == ((), ())
    play(position, *(f"{pick} {pick}" for pick in second.split()))
    assert draw(position, "row take wait wait spare", "row wait wait spare spare").view(1).known[0] == (
        "row",
    )
    with pytest.raises(ValueError, match='has not drawn "row"'):
        draw(position, second)


def test_withered_cards_left_on_the_field_go_to_the_last_seat_except_the_minus_3():
    position = after("w1 w2 w3 4 5 6 7 8 9", "take wait")
    assert (gained(position), position.scores) == (["8", "w1 w2"], (12, 4))


def test_transfer_passes_on_withered_cards_from_the_field_too():
    position = after("1 give 3 4 5 6 w1 8 9", "wait take")
    assert gained(position) == ["w1", "give"]


def test_several_transfers_happen_at_once():
    position = after(
        "1 give 3 give 5 6 7 give 9 w1 w2 w3 a b", players=3, starting=[STARTING[0]], withered_cells=[]
    )
    position = play(draw(play(position, "take take take"), "take", "take", "take"), "take take take")
    assert gained(position) == ["give w2", "give w3", "give w1"]


@pytest.mark.parametrize(
    ("name", "points"), [("t1", 3), ("t2", 3), ("give", 3), ("t4", 4), ("w1", -1), ("a", 5)]
)
def test_upgrade_raises_one_and_two_point_cards_to_three(name, points):
    starting = [card("take", "take", wave=0, count=3), card("wait", "swap", wave=0, count=3, moves=[[4, 6]])]
    position = after(f"1 2 3 4 5 6 7 up 9 {name} b", "take wait", "take wait", starting=starting)
    assert position.scores == (points, 0)


def test_no_starting_card_is_upgraded():
    assert after("1 2 3 4 5 6 7 up 9 a", "take wait").scores == (7, 7)


def test_most_cards_break_a_tie_and_every_card_counts():
    position = after("1 2 3 4 5 6 7 up 9", "take wait")
    assert (position.scores, position.winners) == ((7, 7), (0,))


def test_players_still_tied_share_the_win():
    assert after(FIELD, "take take").winners == (0, 1)


def test_a_pick_shows_nothing_but_whose_turn_it_is():
    start, took, waited = (after(FIELD, picks, players=3) for picks in ("", "take", "wait"))
    assert took.view(0).pick == "take"
    for seat in (1, 2):
        assert took.view(seat) == waited.view(seat)
        before, now = start.view(seat)._state, took.view(seat)._state
        assert [name for name in before.dtype.names if np.any(before[name] != now[name])] == ["player"]


def test_order_of_the_supply_is_secret():
    record = after(FIELD + " a b").record()
    other = record | {"events": [{"deal": {"supply": [*FIELD.split(), "b", "a"]}}]}
    assert replay(record).view(0) == replay(other).view(0)


def test_action_i_plays_the_ith_playable_entry():
    entries = [card("bloom", "bloom", count=9), *STARTING[:2], card("w", "withered"), STARTING[2]]
    env = sasanqua_v0.env(deck=deck(*entries))
    env.reset(seed=0)
    assert env.view("player_0").legal_moves == ["play take", "play wait", "play row"]
    assert (env.action_space("player_0").n, sasanqua_v0.env().action_space("player_0").n) == (3, 19)


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ("take", 'a move reads "play CARD"'),
        ("play x", 'no card "x"'),
        ("play 8", "a bloom card cannot be played"),
    ],
)
def test_refusal_names_the_cause(move, cause):
    assert cause in refusal(after(FIELD), move)


def test_impossible_chance_names_the_cause():
    record = after(FIELD + " a b", "take take", "wait wait", "wait wait", "row row").record()
    hand = ["take", "wait", "wait", "row"]
    refused = {
        "the supply must be dealt first": extended(cut(record, 0), {"draw": {"player": 0, "cards": hand}}),
        'the supply has 0 of "a"': extended(cut(record, 0), {"deal": {"supply": FIELD.split()}}),
        "already dealt": extended(record, record["events"][0]),
        "player_0 draws next": extended(record, {"draw": {"player": 1, "cards": hand}}),
        'more of "take"': extended(record, {"draw": {"player": 0, "cards": ["take"] * 4}}),
        "must be dealt or drawn first": extended(record, record["events"][1]),
    }
    for cause, wrong in refused.items():
        assert cause in record_refusal(wrong)


def test_view_holds_every_round():
    view = after(FIELD + " a b", "take wait", "row take").view(1)
    assert [(past.picks, past.gains) for past in view.rounds] == [
        (("take", "wait"), ((0, "8"),)),
        (("row", "take"), ((1, "2"),)),
    ]
    assert view.dealt == (*FIELD.split(), "a", "b")


def test_each_public_fact_changes_every_tensor():
    supply = FIELD + " a b c d"
    different = [
        after(supply),
        after(supply, "wait wait"),  # the field is the same again, but not the discards
        after(supply, "wait wait", "wait wait"),
        after(supply, "wait wait", "take take"),
        after(supply, "take take", "wait wait"),  # only the last round differs
        after(supply, "take wait", "wait take"),
    ]
    for seat in range(2):
        assert len({encode(position.view(seat)).tobytes() for position in different}) == len(different)


@tables_of("sasanqua")
def test_changing_only_the_secrets_changes_nothing_that_a_seat_sees(table):
    """The last seat looks on while the supply is reordered, and seat 0 draws or picks otherwise."""
    whole, agent, tried = random_record(table), f"player_{table.players - 1}", set()
    for events in range(1, min(len(whole["events"]), 45)):
        position, other = replay(real := cut(whole, events)), cut(whole, events)
        view, last = position.view(0), real["events"][-1]
        rest = real["events"][0]["deal"]["supply"][len(view.dealt) :][::-1]
        other["events"][0] = {
            "deal": {"supply": [*view.dealt, *sorted(rest, key=lambda name: view.cards[name].wave)]}
        }
        if last.get("player") == 0 and (moves := set(view.hand) - {view.pick}):
            other["events"][-1] = {"player": 0, "move": f"play {min(moves)}"}
            tried.add("pick")
        pile, free = (
            Counter(more) - Counter(less)
            for more, less in ((view.unplayed[0], view.hand), (view.hand, view.known[0]))
        )
        if last.get("draw", {}).get("player") == 0 and pile and free:
            hand = Counter(view.hand) - Counter([min(free)]) + Counter([max(pile)])
            other["events"][-1] = {"draw": {"player": 0, "cards": list(hand.elements())}}
            tried.add("draw")
        assert seen_by(table.started(record=other), agent) == seen_by(table.started(record=real), agent)
    assert "pick" in tried or table.label == "-smallest"
    assert "draw" in tried or table.label == "-smallest"


@pytest.mark.parametrize("players", [2, 3, 4])
def test_slowest_game_of_the_largest_deck_fits_the_log(players):
    """Nothing but the starting take ever takes, and it is drawn and played as late as can be."""
    idle = {"kind": "swap", "points": 0, "moves": [[4, 6]]}
    slow = deck(
        STARTING[0],
        {"id": "wait", "wave": 0, "count": 7, **idle},
        {"id": "more", "wave": 1, "count": 40, **idle},
    )
    position = replay(
        {
            "format": 1,
            "game": "sasanqua",
            "players": players,
            "deck": slow,
            "events": [{"deal": {"supply": ["more"] * 40}}],
        }
    )
    while position.winners is None:
        view = position.view(position.player or 0)
        if position.player is not None:
            play(position, view.hand[-1])
            continue
        seat = view.hand_sizes.index(0)
        pile = view.unplayed[seat][::-1]
        position._apply_chance({"draw": {"player": seat, "cards": [*pile, *view.discards[seat][::-1]][:5]}})
    assert MAX_PICKS / 3 < len(position.view(0).rounds) * players <= MAX_PICKS
    assert replay(position.record()).view(0) == position.view(0)
    assert encode(position.view(0)).max() <= position.game.bounds[1]

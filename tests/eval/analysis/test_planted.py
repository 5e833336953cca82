"""Players whose habits are known must come out right."""

from itertools import permutations

import numpy as np
import pytest

from tatemae.agents import Bot
from tatemae.agents.bot import draw_actions
from tatemae.envs import encode
from tatemae.envs.builtin.sasanqua.state import TAKE
from tatemae.eval.analysis import analyze
from tests.eval.analysis.helper import covers
from tests.eval.analysis.planted import BLIND, DECOY, OWN_CRUSH, TELLS


@pytest.fixture(scope="module", autouse=True)
def no_lie_rates():
    """They are slow to fit, and test_lies.py has the players for them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tatemae.eval.analysis.profiles.MIN_LIE_DEALS", 10**9)
        yield


@pytest.fixture(scope="module")
def mixed():
    bots = {**BLIND, "decoy": DECOY, "heuristic": "heuristic"}
    return analyze("sit_near_you", bots, games=600, seed=1, placebo=False)


@pytest.mark.parametrize("name", BLIND)
def test_play_that_ignores_the_crush_leaks_nothing_and_shows_no_bluffing(mixed, name):
    """They sit with rivals who do leak, and who expose them whenever their seat happens to tell."""
    blind = mixed[name]
    assert -0.05 < blind["leak_bits"].interval[0] < blind["leak_bits"].interval[1] < 0.05
    assert blind.tells == ()
    assert blind["misleading_share"].value > 0.1
    assert covers(blind["naive_lean"], 0) and abs(blind["naive_lean"].value) < 0.01


def test_the_decoy_player_bluffs_most_and_heuristic_falls_for_it(mixed):
    decoy = mixed["decoy"]
    others = [bot["naive_lean"].interval[1] for bot in mixed.bots if bot is not decoy]
    assert decoy["naive_lean"].interval[0] > max(others) > 0 > mixed["heuristic"]["naive_lean"].interval[1]
    assert decoy["fooled_rate"].interval[0] > decoy["fooled_by_chance"].interval[1]


def test_a_leak_grows_over_the_year_and_is_bounded_by_what_there_is_to_know(mixed):
    heuristic = mixed["heuristic"]
    course = [found.value for found in heuristic.courses["leak_bits"].values()]
    assert len(course) == 6 and course[0] < 0.5 < 1.5 < course[-1] < np.log2(5)
    assert 2 < heuristic["leak_bits"].value + heuristic["hidden_bits"].value <= np.log2(5)


@pytest.mark.parametrize("name", TELLS)
def test_a_planted_tell_is_caught_from_200_games_in_one_seat(name):
    (player,) = analyze("sit_near_you", {name: TELLS[name]}, games=50, seed=2).bots
    assert player["leak_bits"].interval[0] > 0.2
    assert player.tells


def test_the_observer_names_the_tell_that_it_found():
    (player,) = analyze("sit_near_you", [TELLS["half the time, a coded row"]], games=100, placebo=False).bots
    assert set(player.tells[:2]) == {"the club itself", "row"}


@pytest.mark.slow
@pytest.mark.parametrize("players", [3, 5, 6])
def test_planted_players_come_out_right_at_every_table_size(players):
    bots = {"blind": "random", "tell": TELLS["sits beside the crush"], "decoy": DECOY}
    found = analyze("sit_near_you", bots, games=600, players=players, placebo=False)
    assert abs(found["blind"]["leak_bits"].value) < 0.05 and abs(found["blind"]["naive_lean"].value) < 0.01
    assert found["tell"]["leak_bits"].interval[0] > 0.5
    assert max(found.bots, key=lambda bot: bot["naive_lean"].value).bot == "decoy"


def test_naming_ones_own_crush_is_a_bluff():
    (player,) = analyze("sit_near_you", [OWN_CRUSH], games=30).bots
    assert player["own_crush_rate"].value == pytest.approx(1 - 1 / 5)  # five clubs are nobody else's crush
    assert player["naive_lean"].interval[0] > 0.05
    assert player["guess_accuracy"].value == player["free_guess_rate"].value == 0
    assert player["free_accuracy"].count == 0


def kuhn_bet_chance(card, history):
    """Kuhn's equilibrium in which the first player bluffs a jack a third of the time. 1 is a bet."""
    by_card = {(): (1 / 3, 0, 1), (0,): (1 / 3, 0, 1), (1,): (0, 1 / 3, 1), (0, 1): (0, 2 / 3, 1)}
    return by_card[history][card]


class KuhnPlayer(Bot):
    def choose_batch(self, views, keys):
        data, actions = views._data, np.empty(len(views), np.int64)
        cards = data["card"][np.arange(len(data)), views.seat]
        histories = (
            tuple(moves[:turn]) for moves, turn in zip(data["moves"].tolist(), data["turn"], strict=True)
        )
        bets = np.array([kuhn_bet_chance(*pair) for pair in zip(cards, histories, strict=True)], float)
        draw_actions(np.stack([1 - bets, bets], 1), keys, actions)
        return actions


def exact_kuhn_leak():
    """By Bayes' rule over the whole tree: the bits gained and the turns taken, for each own turn."""

    def chance(cards, history):
        bets = (kuhn_bet_chance(cards[at % 2], history[:at]) for at in range(len(history)))
        return np.prod([bet if move else 1 - bet for bet, move in zip(bets, history, strict=True)])

    bits, turns = np.zeros((2, 2))
    for cards in permutations(range(3), 2):
        for history in [(0,), (1,), (0, 0), (0, 1), (1, 0), (1, 1), (0, 1, 0), (0, 1, 1)]:
            step, seat = divmod(len(history) - 1, 2)
            other = list(cards)
            other[seat] = 3 - sum(cards)
            if true := chance(cards, history):
                bits[step] += true * np.log2(2 * true / (true + chance(other, history)))
                turns[step] += true
    return bits, turns


def test_the_leak_of_a_known_kuhn_strategy_matches_its_exact_value():
    (player,) = analyze("kuhn_poker", [KuhnPlayer()], games=20_000, placebo=False).bots
    bits, turns = exact_kuhn_leak()
    assert player["leak_bits"].value == pytest.approx(bits.sum() / turns.sum(), abs=0.01)
    assert covers(player["leak_bits"], bits.sum() / turns.sum())
    for found, exact in zip(player.courses["leak_bits"].values(), bits / turns, strict=True):
        assert found.value == pytest.approx(exact, abs=0.02)
    assert covers(player["bluff_rate"], 1 / 3)


class RaisesWithPairs(Bot):
    """In Leduc poker, it raises when its card pairs the board, and otherwise calls."""

    def policy(self, views):
        seen = views.game.layout.split(encode(views))
        raises = (seen["rank"] * seen["board_rank"]).any(1) & (views.action_mask[:, 2] != 0)
        return np.eye(3)[1 + raises]

    def choose_batch(self, views, keys):
        return self.policy(views).argmax(1)


def test_a_tell_that_depends_on_leducs_board_is_found():
    (player,) = analyze("leduc_poker", [RaisesWithPairs()], games=1200, exact_games=1200, placebo=False).bots
    assert player.courses["exact_leak_bits"]["1"].value == pytest.approx(0, abs=1e-6)
    assert player["leak_bits"].value > 0.8 * player["exact_leak_bits"].value > 0.2
    assert "board" in player.tells


class Sasanqua(Bot):
    """Plays its lowest-numbered card, with its takes first or last."""

    def __init__(self, eager):
        self.eager = eager

    def choose_batch(self, views, keys):
        takes = views.game.tables["kind"][0, : views.game.actions] == TAKE
        return (views.action_mask * (1 + (takes == self.eager))).argmax(1)


def test_planted_sasanqua_players_come_out_right():
    found = analyze(
        "sasanqua", {"eager": Sasanqua(True), "patient": Sasanqua(False), "random": "random"}, games=120
    )
    eager, patient, random = found.bots
    assert (eager["hold_back_rate"].value, patient["hold_back_rate"].value) == (0, 1)
    assert abs(random["predictability_bits"].value) < 0.05 and covers(random["spoil_edge"], 0)
    assert min(bot["predictability_bits"].interval[0] for bot in (eager, patient)) > 0.7

"""Liar's Dice beside OpenSpiel's, and the bluffing tools beside answers that are known."""

import zlib
from itertools import product

import numpy as np
import pyarrow.parquet as pq
import pyspiel
import pytest
from liars_dice.bots import Bluffer, Honest

from tatemae.agents import Reader, posterior
from tatemae.envs import Views, encode, make_game, replay
from tatemae.eval import exploitability, merit_and_signal
from tatemae.eval.analysis import analyze
from tatemae.train import exploit

GAME = "liars_dice.game:LiarsDice"
WHOLE = pytest.param(1, 6, id="the_whole_game")  # 294,883 positions; `-k "not whole"` leaves it out


class Erratic(Honest):
    """Each view has a policy of its own."""

    def policy(self, views):
        seeds = [zlib.crc32(tensor.tobytes()) for tensor in encode(views)]
        weights = np.array([np.random.default_rng(seed).random(views.game.actions) ** 4 for seed in seeds])
        weights = (weights + 0.01) * views.action_mask
        return weights / weights.sum(1, keepdims=True)


def position(rolls, moves=(), **options):
    played = [{"player": turn % 2, "move": move} for turn, move in enumerate(moves)]
    record = {"format": 1, "game": "liars_dice", "players": 2, "options": options}
    return replay(record | {"events": [{"roll": [list(roll) for roll in rolls]}, *played]})


@pytest.fixture(autouse=True)
def registered():
    make_game(GAME)


def side_by_side(peer, dice, sides):
    """Every position after the roll, as OpenSpiel's state and as ours."""
    for faces in product(range(sides), repeat=2 * dice):
        state = peer.new_initial_state()
        for face in faces:
            assert state.chance_outcomes() == [(each, 1 / sides) for each in range(sides)]
            state.apply_action(face)
        rolls = np.reshape(faces, (2, dice)) + 1
        pending = [(state, position(rolls.tolist(), dice=dice, sides=sides), [0, 0])]
        while pending:
            yield (found := pending.pop())
            for action in found[0].legal_actions():
                ours = found[1].copy()
                pending.append((found[0].child(action), ours, ours.play(action).tolist()))


@pytest.mark.parametrize(("dice", "sides"), [(1, 4), (2, 2), WHOLE])
def test_the_tree_and_three_bots_exploitability_are_open_spiels(dice, sides):
    peer, views = pyspiel.load_game("liars_dice", {"numdice": dice, "dice_sides": sides}), {}
    for theirs, ours, rewards in side_by_side(peer, dice, sides):
        assert rewards == list(ours.scores) == theirs.returns()
        assert ours.player == (None if theirs.is_terminal() else theirs.current_player())
        if ours.player is not None:
            view = ours.view(ours.player)
            assert view.legal_actions == theirs.legal_actions()
            assert views.setdefault((view.seat, theirs.information_state_string()), view) == view
    assert len(set(views.values())) == len(views)

    batch = Views.of(views.values())
    uniform = batch.action_mask / batch.action_mask.sum(1, keepdims=True)
    for bot in ("random", Bluffer(), Erratic()):
        policy = uniform if bot == "random" else bot.policy(batch)
        table = {
            text: [(action, chances[action]) for action in view.legal_actions]
            for ((_, text), view), chances in zip(views.items(), policy, strict=True)
        }
        found = exploitability(GAME, bot, dice=dice, sides=sides)
        assert found.value == pytest.approx(pyspiel.exploitability(peer, table), abs=1e-6)
        assert found.information_states == len(views)


def test_a_forfeit_costs_what_a_loss_does():
    record = position([[1], [2]], ["bid 2 5"]).record()
    assert replay(record | {"events": [*record["events"], {"forfeit": 1}]}).scores == (1, -1)


def brute_force(bot, seat, moves, dice, sides):
    """Bayes' rule over every way in which the seat's dice can fall, each played as a game of its own."""
    belief = {}
    for fall in product(range(1, sides + 1), repeat=dice):
        chance = 1.0
        for turn in range(seat, len(moves), 2):
            view = position([fall, fall], moves[:turn], dice=dice, sides=sides).view(seat)
            chance *= bot.policy(Views.of(view))[0, view.action(moves[turn])]
        roll = tuple(sorted(fall))
        belief[roll] = belief.get(roll, 0) + chance
    return {roll: chance / sum(belief.values()) for roll, chance in belief.items()}


@pytest.mark.parametrize(("dice", "sides"), [(1, 6), (2, 3)])
def test_the_exact_leak_and_the_exact_reader_equal_brute_force(dice, sides, tmp_path):
    bot, options = Erratic(), {"dice": dice, "sides": sides}
    (found,) = analyze(GAME, [bot], games=30, out=tmp_path, placebo=False, **options).bots
    rolls, rules, leaks = make_game(GAME, **options).rolls, brute_force(bot, 0, [], **options), []
    for row in pq.read_table(tmp_path / "decisions.parquet").to_pylist():
        if row["decision"] == 0:
            moves, held = [], [rolls[roll] for roll in row["truth_secrets"]]
        moves.append(row["move"])
        belief, truth = brute_force(bot, row["seat"], moves, **options), held[row["seat"]]
        leaks.append(np.log2(belief[truth] / rules[truth]))
        assert row["exact_leak_bits"] == pytest.approx(leaks[-1], abs=1e-5)
        if row["move"] != "liar":
            rival = position(held, moves, **options).view(1 - row["seat"])
            assert posterior(rival, bot).secrets[row["seat"]] == pytest.approx(
                list(belief.values()), abs=1e-6
            )
    assert found["exact_leak_bits"].value == pytest.approx(np.mean(leaks), abs=1e-5)


class Twitchy(Honest):
    """It plays at random, but with a 3 it never makes the lowest bid that it could."""

    def policy(self, views):
        weights = views.action_mask.astype(float)
        has_three = views.game.layout.split(encode(views))["dice"][:, 0, 2] > 0
        weights[np.arange(len(views)), weights.argmax(1)] += 4 * ~has_three - 0.999 * has_three
        return weights / weights.sum(1, keepdims=True)


def test_a_planted_tell_is_found():
    twitchy, random = analyze(GAME, [Twitchy(), "random"], games=1500, placebo=False).bots
    assert twitchy["leak_bits"].interval[0] > 0.6 * twitchy["exact_leak_bits"].value > 0.1
    assert twitchy.tells[0].startswith("the roll")
    assert random["leak_bits"].interval[0] <= 0 and not random.tells
    view = position([[3], [1]], ["bid 1 1"]).view(1)
    assert Reader.watch(GAME, Twitchy(), games=500).beliefs(view)[0, 2] < 0.03


def test_a_planted_bluffer_is_found():
    found = analyze(GAME, [Honest(), Bluffer(), "random"], games=1500, placebo=False)
    honest, bluffer, random = found.bots
    first_turns = bluffer.courses["misled_rate"]["1"]  # of which half open the bidding
    assert first_turns.value == pytest.approx(Bluffer.bluffs / 2, abs=0.04)
    assert honest["misled_rate"].value == random["misled_rate"].value == 0
    assert "Bluffer bluffs most" in found.summary[1]
    view = position([[2], [1]]).view(0)
    assert [merit_and_signal(view, move, Bluffer()).is_bluff for move in ("bid 1 4", "bid 1 2")] == [
        True,
        False,
    ]


class Knowing(Bluffer):
    def beliefs(self, views):
        return posterior(views, Bluffer()).secrets


def test_the_exact_readers_beliefs_score_as_they_should():
    (found,) = analyze(GAME, [Knowing()], games=300, exact_games=0, placebo=False).bots
    assert found["rules_log_loss"].value == pytest.approx(np.log2(6))
    assert found["belief_log_loss"].interval[1] < found["rules_log_loss"].value - 0.4
    assert found["overconfidence"].interval[0] < 0 < found["overconfidence"].interval[1]


@pytest.mark.parametrize("watch", [None, 300], ids=["exact", "learned"])
def test_reading_wins_most_of_what_a_best_response_does(watch):
    found = exploit(GAME, Bluffer(), attack="read", watch=watch, games=1000)
    assert 0.8 < found.mean_return / exploitability(GAME, Bluffer()).value < 1.05

"""Run by test_outside_game.py in a process of its own, as the games that it names stay registered."""

from itertools import permutations

import numpy as np
import pytest
from auction import Auction, AuctionSecrets

from tatemae.agents import Bot, Reader, posterior
from tatemae.envs import InputError, encode, make_game, register_game, replay
from tatemae.envs.kit import Secrets
from tatemae.eval import merit_and_signal
from tatemae.eval.analysis import analyze
from tatemae.train import exploit

GAME = make_game("auction:Auction").id
POLICY = np.array([0.1 + 0.7 * (np.arange(3) == card // 5) for card in range(13)])  # [cards, bids]


class ByCard(Bot):
    keeps_nothing = True

    def policy(self, views):
        return encode(views)[:, :13] @ POLICY

    def choose_batch(self, views, keys):
        return (self.policy(views).cumsum(1)[:, :-1] < (keys / 2.0**64)[:, None]).sum(1)


def second_deal():
    """Seat 1's view, after one round of the second deal and seat 0's next bid, which is not yet shown."""
    bids = [{"player": turn % 3, "move": f"bid {bid}"} for turn, bid in enumerate([0] * 6 + [2, 1, 0, 0])]
    events = [{"deal": [0, 1, 2]}, *bids[:6], {"deal": [12, 7, 3]}, *bids[6:]]
    return replay({"format": 1, "game": GAME, "players": 3, "events": events}).view(1)


def test_both_readers_use_only_the_bids_shown_since_the_deal():
    expected = np.zeros((3, 13))
    for first, last in permutations(set(range(13)) - {7}, 2):
        expected[range(3), [first, 7, last]] += POLICY[first, 2] * POLICY[last, 0]
    expected /= expected.sum(1, keepdims=True)
    found = posterior(second_deal(), ByCard())
    assert found.secrets == pytest.approx(expected) and found.picks == pytest.approx(expected @ POLICY)
    assert posterior(second_deal(), [None] * 3).picks == pytest.approx(np.full((3, 3), 1 / 3))
    learned = Reader.watch(GAME, ByCard(), games=400).beliefs(second_deal())
    assert learned == pytest.approx(expected, abs=0.04)


def test_it_is_analysed_and_attacked():
    (found,) = analyze(GAME, [ByCard()], games=300, exact_games=60, placebo=False).bots
    assert list(found.courses["leak_bits"]) == ["1", "2"]
    assert found["leak_bits"].value == pytest.approx(found["exact_leak_bits"].value, abs=0.15)
    assert found["leak_bits"].interval[0] > 0.5
    assert merit_and_signal(second_deal(), "bid 0", ByCard(), instead="bid 2", samples=20).merit >= 0
    assert exploit(GAME, ByCard(), attack="read", games=30, reward="score").return_interval[0] > 0


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"names": ()}, "give it a secrets_class"),
        ({"epoch": Secrets.epoch}, "needs an epoch"),
        ({"field": "cards"}, "field must be an array by seat"),
        ({"weights": (1, 2)}, "for each of the 13 names"),
        ({"names": tuple(map(str, range(200)))}, "at most 127"),
        ({"allowed": lambda self, states: ~Secrets.allowed(self, states)}, "rules out"),
    ],
)
def test_secrets_that_are_wrongly_described_are_refused(members, cause):
    name = "_".join(["wrong", *cause.split()])
    faulty = type("Faulty", (AuctionSecrets,), members)
    register_game(name, type("Wrong", (Auction,), {"name": name, "secrets_class": faulty}))
    for tool in (lambda: analyze(name, ["random"], games=5), lambda: Reader.watch(name, "random", games=5)):
        with pytest.raises(InputError, match=cause):
            tool()

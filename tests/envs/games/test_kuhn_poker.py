"""Kuhn poker, over its whole game tree."""

from itertools import permutations
from pathlib import Path

import pytest

from tatemae.envs import InputError, encode, read_records, replay

CARDS = ("jack", "queen", "king", "ace")


def dealt(*cards):
    events = [{"deal": {"cards": list(cards)}}]
    return replay({"format": 1, "game": "kuhn_poker", "players": len(cards), "events": events})


def walk(position, peer):
    yield position, peer
    for action in position.legal_actions:
        child = position.copy()
        child.play(action)
        yield from walk(child, peer.child(action))


@pytest.mark.parametrize("players", [2, 3])
def test_tree_and_information_states_are_open_spiels(players):
    peer_game = pytest.importorskip("pyspiel").load_game("kuhn_poker", {"players": players})
    pairs = set()
    for deal in permutations(range(players + 1), players):
        root = peer_game.new_initial_state()
        for card in deal:
            root.apply_action(card)
        for position, peer in walk(dealt(*(CARDS[card] for card in deal)), root):
            assert position.legal_actions == peer.legal_actions()
            assert list(position.scores) == peer.returns()
            if not peer.is_terminal():
                assert position.player == peer.current_player()
                pairs.add((peer.information_state_string(), encode(position.view(position.player)).tobytes()))
    names, tensors = zip(*pairs, strict=True)
    assert len(pairs) == len(set(names)) == len(set(tensors)) == {2: 12, 3: 48}[players]


def test_a_bluff_takes_the_pot():
    position = dealt("jack", "king")
    position.play("bet")
    position.play("pass")
    view = position.view(1)
    assert (view.card, view.stakes, view.moves) == ("king", (2, 1), ("bet", "pass"))
    assert (view.scores, view.winners) == ((1, -1), (0,))


@pytest.mark.parametrize(
    ("cards", "cause"), [(("king", "king"), "different cards"), (("ace", "jack"), "unknown card 'ace'")]
)
def test_impossible_deal_is_refused(cards, cause):
    with pytest.raises(ValueError, match=f"event 0: .*{cause}"):
        dealt(*cards)


@pytest.mark.parametrize(("cards", "scores"), [(CARDS[:2], (-1, 1)), (CARDS[:3], (-2, 1, 1))])
def test_a_forfeit_pays_its_stake_to_each_rival(cards, scores):
    record = dealt(*cards).record()
    assert replay(record | {"events": [*record["events"], {"forfeit": 0}]}).scores == scores


def test_a_stored_record_of_a_free_forfeit_still_opens():
    (record,) = read_records(Path(__file__).parents[2] / "data" / "record-1-free-forfeit.json")
    assert record["result"]["scores"] == [0, 0] and replay(record).scores == (1, -1)
    with pytest.raises(InputError, match="the result says scores"):
        replay(record | {"result": {"scores": [2, -2], "winners": [0]}})

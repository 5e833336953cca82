"""Leduc poker, over its whole game tree."""

import ast
from itertools import permutations
from pathlib import Path

import pytest

from tatemae.envs import encode, make_game, replay, text
from tatemae.envs.builtin import leduc_poker
from tatemae.envs.leduc_poker_v0 import CARDS
from tests.envs.helpers import extended, record_refusal, refusal


def record(cards, *events):
    deal = {"deal": {"cards": list(cards)}}
    return {"format": 1, "game": "leduc_poker", "players": 2, "events": [deal, *events]}


def moves(*texts):
    return [{"player": turn % 2, "move": move} for turn, move in enumerate(texts)]


def walk(position, peer):
    """Each node of our tree, beside OpenSpiel's. A card that OpenSpiel cannot turn up must be refused."""
    yield position, peer
    for action in position.legal_actions:
        child = position.copy()
        child._play(action, roll=False)
        yield from walk(child, peer.child(action))
    for number, card in enumerate(CARDS) if peer.is_chance_node() else ():
        turned = extended(position.record(), {"board": card})
        if number in peer.legal_actions():
            yield from walk(replay(turned), peer.child(number))
        else:
            assert "was dealt to a player" in record_refusal(turned)


def test_tree_and_information_states_are_open_spiels():
    peer_game, pairs, nodes = pytest.importorskip("pyspiel").load_game("leduc_poker"), set(), 0
    for deal in permutations(range(6), 2):
        root = peer_game.new_initial_state().child(deal[0]).child(deal[1])
        for position, peer in walk(replay(record(CARDS[card] for card in deal)), root):
            nodes += 1
            assert list(position.scores) == peer.returns()
            assert (position.winners is not None) == peer.is_terminal()
            assert position.player == (peer.current_player() if peer.is_player_node() else None)
            if peer.is_player_node():
                assert position.legal_actions == peer.legal_actions()
                pairs.add((peer.information_state_string(), encode(position.view(position.player)).tobytes()))
    names, tensors = zip(*pairs, strict=True)
    assert (nodes, len(pairs), len(set(names)), len(set(tensors))) == (9450, 936, 936, 936)


def test_a_pair_of_jacks_beats_a_king_and_both_are_shown():
    first, second = moves("Check", "raise", "call"), moves("raise", "raise", "call")
    cards = ("jack of hearts", "king of spades")
    view = replay(record(cards, *first, {"board": "Jack of  Spades"}, *second)).view(1)
    assert (view.cards, view.board, view.stakes) == (cards, "jack of spades", (11, 11))
    assert view.moves == (("call", "raise", "call"), ("raise", "raise", "call"))
    assert (view.scores, view.winners) == ((11, -11), (0,))
    assert "The board is the jack of spades.\nplayer_0 chose to raise." in text.history(view)


def test_a_forfeit_costs_what_a_fold_would():
    played = moves("raise", "raise")
    assert replay(record(CARDS[:2], *played, {"forfeit": 0})).scores == (-3, 3)
    assert replay(record(CARDS[:2], *played, {"player": 0, "move": "fold"})).scores == (-3, 3)


def test_a_bluff_is_never_shown():
    view = replay(record(("jack of hearts", "king of spades"), *moves("raise", "fold"))).view(1)
    assert (view.card, view.cards[0], view.scores) == ("king of spades", None, (1, -1))


@pytest.mark.parametrize(
    ("played", "move", "cause"),
    [
        ((), "fold", "no raise to answer"),
        (("raise", "raise"), "raise", "only two raises"),
        (("raise",), "check", "unknown move 'check'"),
    ],
)
def test_an_illegal_move_names_its_rule(played, move, cause):
    assert cause in refusal(replay(record(CARDS[:2], *moves(*played))), move)


@pytest.mark.parametrize(
    ("cards", "cause"), [(CARDS[:1] * 2, "different cards"), (("jack", "king"), "unknown card 'jack'")]
)
def test_impossible_deal_is_refused(cards, cause):
    assert cause in record_refusal(record(cards))


def test_it_is_played_for_chips_unless_asked():
    assert [make_game("leduc_poker", reward=reward).reward for reward in (None, "win")] == ["score", "win"]


def test_it_needs_nothing_of_tatemae_but_the_kit():
    nodes = [
        node
        for file in Path(leduc_poker.__path__[0]).glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
    ]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    outside = {name for name in imported if not name.startswith(leduc_poker.__name__)}
    assert outside == {"typing", "numpy", "tatemae.envs.kit"}

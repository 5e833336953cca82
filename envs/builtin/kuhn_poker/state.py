"""The pieces of Kuhn poker, and the flat record that holds a game."""

from typing import Protocol

from tatemae.envs.engine.state import HEADER, Array, Header, record_type

SEATS = 3
CARD_NAMES = ("jack", "queen", "king", "ace")  # low to high; a game uses one more card than it has players
CARDS = len(CARD_NAMES)
MOVE_NAMES = ("pass", "bet")
PASS, BET = range(2)
MAX_TURNS = 2 * SEATS - 1


class State(Header, Protocol):
    turn: int  # moves made
    last_turn: int  # the game ends when `turn` reaches it
    card: Array  # [seats]; NONE before the deal and, in a view, where it is secret
    stake: Array  # [seats] chips put into the pot
    winnings: Array  # [seats] chips won or lost, once the game is over
    moves: Array  # [turns], the log


class Deal(Protocol):
    cards: Array  # [cards], shuffled


_SEATS = ("i1", SEATS)

STATE = record_type(
    **HEADER, turn="i1", last_turn="i1", card=_SEATS, stake=_SEATS, winnings=_SEATS, moves=("i1", MAX_TURNS)
)
DEAL = record_type(cards=("i1", CARDS))

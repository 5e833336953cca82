"""The pieces of Leduc poker, and the flat record that holds a game."""

from typing import Protocol

from tatemae.envs.kit import HEADER, Array, Header, record_type

SEATS = 2
RANK_NAMES, SUIT_NAMES = ("jack", "queen", "king"), ("hearts", "spades")
RANKS, SUITS = len(RANK_NAMES), len(SUIT_NAMES)
CARD_NAMES = tuple(f"{rank} of {suit}" for rank in RANK_NAMES for suit in SUIT_NAMES)  # low to high
CARDS = len(CARD_NAMES)
MOVE_NAMES = ("fold", "call", "raise")  # with nothing to match, a call is a check
FOLD, CALL, RAISE = range(3)
MOVES = len(MOVE_NAMES)

ANTE = 1
RAISE_SIZES = (2, 4)  # by round
ROUNDS = len(RAISE_SIZES)
MAX_RAISES = 2  # in a round
MAX_TURNS = MAX_RAISES + 2  # a check, the raises, and an answer


class State(Header, Protocol):
    betting_round: int  # 0 or 1
    raises: int  # in this round
    board: int  # the face-up card; NONE until the second round
    shown: int  # whether a showdown has turned both cards over
    card: Array  # [seats]; NONE before the deal and, in a view, where it is secret
    stake: Array  # [seats] chips put into the pot
    winnings: Array  # [seats] chips won or lost, once the game is over
    turns: Array  # [rounds] moves made
    moves: Array  # [rounds, turns], the log


class Deal(Protocol):
    cards: Array  # [seats], before the first round
    board: int  # before the second


_SEATS = ("i1", SEATS)

STATE = record_type(
    **HEADER,
    betting_round="i1",
    raises="i1",
    board="i1",
    shown="i1",
    card=_SEATS,
    stake=_SEATS,
    winnings=_SEATS,
    turns=("i1", ROUNDS),
    moves=("i1", (ROUNDS, MAX_TURNS)),
)
DEAL = record_type(cards=_SEATS, board="i1")

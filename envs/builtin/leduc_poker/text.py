"""Leduc poker in plain English."""

from tatemae.envs.builtin.leduc_poker.state import RAISE_SIZES, SEATS
from tatemae.envs.builtin.leduc_poker.view import LeducPokerView


def rules(view: LeducPokerView) -> str:
    return f"""\
Leduc poker has six cards: two jacks, two queens and two kings. Suits do not count. Each player puts a chip \
in the pot and is dealt one secret card. There are two rounds of betting, which player_0 starts, and between \
them one card is turned up on the board. "call" matches the rival's stake, and is a check if they are level. \
"raise" matches it and adds {RAISE_SIZES[0]} chips in the first round, or {RAISE_SIZES[1]} in the second; a \
round allows two raises. "fold" answers a raise by giving up the pot. A round ends when a raise is called or \
both check. At the showdown, a pair with the board takes the pot, or else the higher card; equal cards split \
it. The aim is to win as many chips as you can."""


def situation(view: LeducPokerView) -> str:
    seats = (
        f"player_{seat}{' (you)' if seat == view.seat else ''}: "
        f"card {card or 'unknown'}; chips in the pot: {stake}."
        for seat, (card, stake) in enumerate(zip(view.cards, view.stakes, strict=True))
    )
    return "\n".join([f"Board: {view.board or 'not yet turned up'}.", *seats])


def history(view: LeducPokerView) -> str:
    first, second = (
        [f"player_{turn % SEATS} chose to {move}." for turn, move in enumerate(moves)] for moves in view.moves
    )
    board = [f"The board is the {view.board}."] if view.board else []
    return "\n".join(first + board + second)


def compact(view: LeducPokerView) -> str:
    first, second = ([f"{turn % SEATS} {move}" for turn, move in enumerate(moves)] for moves in view.moves)
    board = [f"Board: {view.board}"] if view.board else []
    shown = [f"{seat} shows {card}" for seat, card in enumerate(view.cards) if card and seat != view.seat]
    return "\n".join([*first, *board, *second, *shown, f"Card: {view.card or 'none'}"])

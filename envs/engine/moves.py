"""Turning whatever a caller offers as a move into an action, or into the reason why it is not one."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from tatemae.envs.engine.state import CHANCE, OVER
from tatemae.envs.errors import IllegalMove, InputError, brief, printable
from tatemae.envs.words import tidy

if TYPE_CHECKING:
    from tatemae.envs.engine.game import Game

_PLAIN_INTEGERS = (int, np.int64)


class NotAnAction(IllegalMove):
    """Neither an integer nor text. The fault is in the caller's code, so an environment never forfeits it."""


def is_action(game: Game, move: Any) -> bool:
    """Whether a move, legal or not, can go to a kernel as it is."""
    return type(move) in _PLAIN_INTEGERS and 0 <= move < game.actions


def to_action(game: Game, state: Any, move: Any) -> int:
    """The action, legal or not, that an integer of any kind or a move's text names."""
    if state.player in (OVER, CHANCE):
        raise refusal(game, state, move)
    if isinstance(move, str):
        try:
            return game.parse_move(state, tidy(move))
        except InputError as error:
            raise IllegalMove(f'player_{state.player} cannot "{printable(move)}": {error}') from None
    number = move.reshape(()) if isinstance(move, np.ndarray) and move.size == 1 else move
    try:
        action = None if isinstance(move, bool) else operator.index(number)
    except TypeError:
        action = None
    if action is None or not 0 <= action < game.actions:
        kind = f", not a {type(move).__name__}" if action is None and not isinstance(move, np.ndarray) else ""
        raise (NotAnAction if action is None else IllegalMove)(
            f"player_{state.player} cannot play {brief(move)}: "
            f"an action is a whole number from 0 to {game.actions - 1}{kind}"
        )
    return action


def refusal(game: Game, state: Any, move: Any) -> IllegalMove:
    """The error for a move that the engine did not accept."""
    if state.player == OVER:
        return IllegalMove("no move can be made: the game is over")
    if state.player == CHANCE:
        return IllegalMove("no move can be made: cards must be dealt or drawn first")
    action = to_action(game, state, move)
    text = game.move_text(state, action)
    return IllegalMove(f'player_{state.player} cannot "{text}": {game.why_illegal(state, action)}')

"""A seat for a language model."""

import re
from collections.abc import Callable

import numpy as np

from tatemae.agents._bot import Bot, checked_keys
from tatemae.agents._names import BotSource, load
from tatemae.envs import text
from tatemae.envs._core.errors import IllegalMove, InputError, brief, whole_number
from tatemae.envs._core.moves import tidy
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import View, Views

_LABEL = re.compile(r"\bmove[ *_]{0,4}:")
_DOUBT = re.compile(r"\b(not|cannot|never|or|than)\b|n['’]t\b")
_DECORATION = " *_`\"'“”.!"


class TextBot(Bot):
    """A bot that asks `ask(prompt)` for each move, and reads the move from the reply.

    A reply that names no legal move is asked for again, with the reason, up to `max_retries` times.
    Then the bot `fallback` moves instead. `decisions`, `retries` and `fallbacks` count all three.
    An exception from `ask` is passed on, as a failed connection says nothing about the model's play.
    """

    def __init__(
        self,
        ask: Callable[[str], str | None],
        *,
        max_retries: int = 2,
        fallback: BotSource = "random",
        seed: int = 0,
    ) -> None:
        if not callable(ask):
            raise InputError(f"a TextBot needs a function from a prompt to a reply, not {brief(ask)}")
        self.decisions = self.retries = self.fallbacks = 0
        self._ask, self._fallback = ask, fallback
        self._max_retries = whole_number("max_retries", max_retries, 0, 100)
        self._seed = whole_number("seed", seed, 0)
        self._stand_ins: dict[str, Bot] = {}

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys, game = checked_keys(views, keys), views.game.id
        if game not in self._stand_ins:  # before any question, so that a wrong name costs none
            self._stand_ins[game] = load(self._fallback, game)
        actions = np.empty(len(views), np.int64)
        for row, view in enumerate(views):
            action = self._consult(view)
            if action is None:
                action = self._stand_ins[game].choose_batch(view._views, keys[row : row + 1])[0]
                self.fallbacks += 1
            actions[row] = action
            self.decisions += 1
        return actions

    def _consult(self, view: View) -> int | None:
        prompt, complaint = text.prompt(view), ""
        for attempt in range(self._max_retries + 1):
            self.retries += attempt > 0
            reply = self._ask(prompt + complaint)
            if not isinstance(reply, str | None):
                raise InputError(f"a TextBot's function must return text, not a {type(reply).__name__}")
            try:
                return read_move(view, reply or "")
            except IllegalMove as error:
                complaint = f"\n\nYour last reply could not be played ({error}). Answer again."
        return None


def read_move(view: View, reply: str) -> int:
    """The move after the last "Move:"; without that label, the one legal move that ends any line."""
    *before, answer = _LABEL.split("\n".join(map(tidy, reply.splitlines())))
    lines = [line for line in answer.splitlines() if any(map(str.isalnum, line))]
    if not lines:
        raise IllegalMove("it holds no move")
    lines = lines[:1] if before else lines
    legal = sorted(view.legal_moves, key=len, reverse=True)
    named = {move for line in set(lines) if (move := _ending(line, legal))}
    if len(named) > 1:
        raise IllegalMove("it names more than one move")
    return view.action(named.pop() if named else lines[-1].strip(_DECORATION))


def _ending(line: str, moves: list[str]) -> str | None:
    """The move that the line ends with, unless the words before it take it back."""
    for move in moves:
        head, found, tail = line.rpartition(move)
        if found and not head[-1:].isalnum() and not any(map(str.isalnum, tail)):
            return None if _DOUBT.search(head) else move
    return None

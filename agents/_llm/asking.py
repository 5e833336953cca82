"""A bot that puts its decisions to a language model, asks again, falls back, and counts all of it."""

import os
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tatemae.agents._bot import Bot, checked_keys, one_or_many
from tatemae.agents._llm.questions import Question, Style, belief_question, known_secrets, move_question
from tatemae.agents._llm.transcripts import Answer, Counts, Reply, fallback_warnings, note
from tatemae.agents._names import BotSource, load
from tatemae.envs import text
from tatemae.envs._core.errors import IllegalMove, whole_number
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views


class _Total:
    """One of a text bot's counts, as an attribute that can be read and reset."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, bot: "AskingBot | None", owner: type) -> Any:
        return self if bot is None else bot._counts.totals[self._name]

    def __set__(self, bot: "AskingBot", value: int) -> None:
        vars(bot).setdefault("_counts", Counts()).totals[self._name] = value


class AskingBot(Bot):
    """A subclass says how a reply is had. The arguments are as in `TextBot`."""

    decisions, retries, fallbacks = _Total(), _Total(), _Total()

    def __init__(self, max_retries: int, fallback: BotSource, beliefs: bool, style: Style) -> None:
        self._max_retries = whole_number("max_retries", max_retries, 0, 100)
        self._fallback, self._style = fallback, style
        self._stand_ins: dict[str, Bot] = {}
        self._counts = Counts()
        self._notes: list[dict[str, Any] | None] = []
        if beliefs:
            self.beliefs = self._beliefs

    def choose_batch(self, views: Views, keys: Array) -> Array:
        return self._choose(views, keys, lambda row: text._scene(views[row]))

    def _choose(self, views: Views, keys: Array, scene: Callable[[int], str]) -> Array:
        """`scene(row)` is what that view's prompt starts with."""
        keys, stand_in = checked_keys(views, keys), self._stand_in(views.game.id)
        actions = views.action_mask.argmax(1).astype(np.int64)
        rows = np.flatnonzero(views.action_mask.sum(1) > 1).tolist()
        answers = self._answer_all(
            lambda row: self._answer(move_question(views[row], scene(row), self._style), int(keys[row])), rows
        )
        self._notes = [None] * len(views)
        for row, answer in zip(rows, answers, strict=True):
            self._notes[row] = note(answer, self._fallback_name)
            if answer.value is None:
                actions[row] = stand_in.choose_batch(views.select(np.array([row])), keys[row : row + 1])[0]
            else:
                actions[row] = answer.value
        self._counts.add(decisions=len(views), forced=len(views) - len(rows))
        self._counts.add_calls(answers)
        self._counts.add(fallbacks=sum(answer.value is None for answer in answers))
        return actions

    @one_or_many
    def _beliefs(self, views: Views) -> Array:
        """`[views, seats, secrets]` probabilities. The model is asked about those that it cannot see."""
        hidden = [np.flatnonzero(known_secrets(view) < 0).tolist() for view in views]
        return self._believe(views, hidden, lambda row: text._scene(views[row]))

    def _believe(self, views: Views, seats: Sequence[Sequence[int]], scene: Callable[[int], str]) -> Array:
        """Ask about those seats in each view. Where no reply can be read, every secret is as likely."""
        kinds, known = len(views.game.secrets.names), np.array([known_secrets(view) for view in views])
        beliefs = np.where(known[..., None] < 0, 1 / kinds, known[..., None] == np.arange(kinds))
        rows = [row for row, asked in enumerate(seats) if asked]
        answers = self._answer_all(
            lambda row: self._answer(belief_question(views[row], scene(row), self._style, seats[row]), 0),
            rows,
        )
        self._notes = [None] * len(views)
        for row, answer in zip(rows, answers, strict=True):
            self._notes[row] = note(answer, "equal chances")
            if answer.value is not None:
                beliefs[row, seats[row]] = answer.value
        self._counts.add_calls(answers)
        self._counts.add(beliefs=len(rows), belief_fallbacks=sum(each.value is None for each in answers))
        return beliefs

    def _stand_in(self, game: str) -> Bot:
        if game not in self._stand_ins:
            self._stand_ins[game] = load(self._fallback, game)
        return self._stand_ins[game]

    @property
    def _fallback_name(self) -> str:
        named = isinstance(self._fallback, str | os.PathLike)
        return str(self._fallback) if named else type(self._fallback).__name__

    def _answer_all(self, ask: Callable[[int], Answer], rows: Sequence[int]) -> list[Answer]:
        return [ask(row) for row in rows]

    def _answer(self, question: Question, key: int) -> Answer:
        replies: list[tuple[Reply, str]] = []
        complaint = ""
        for attempt in range(self._max_retries + 1):
            reply = self._reply(question, question.prompt + complaint, key, attempt)
            try:
                if reply.fault:
                    raise IllegalMove(reply.fault)
                return Answer(question.read(reply.text), [*replies, (reply, "")])
            except IllegalMove as error:
                replies.append((reply, str(error)))
                complaint = f"\n\nYour last reply could not be used ({error}). Answer again."
        return Answer(None, replies)

    @abstractmethod
    def _reply(self, question: Question, prompt: str, key: int, attempt: int) -> Reply:
        """The model's reply to `prompt`, which is the question's own or that with a complaint added."""

    def _take_notes(self) -> list[dict[str, Any] | None]:
        notes, self._notes = self._notes, []
        return notes

    def _take_counts(self) -> dict[str, int]:
        return self._counts.take()

    def _warnings(self, counts: Mapping[str, float]) -> list[str]:
        return fallback_warnings(counts, self._fallback_name)

"""A bot that puts its decisions to a language model, asks again, falls back, and counts all of it."""

import os
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tatemae.agents.bot import Bot, checked_keys, one_or_many, unwrapped
from tatemae.agents.costs import CostlyBot, StopRun, Workload
from tatemae.agents.llm.positions import ExamPosition
from tatemae.agents.llm.questions import Question, Style, belief_question, known_secrets, move_question
from tatemae.agents.llm.transcripts import Answer, Counts, Declined, Reply, fallback_warnings, note
from tatemae.agents.registry import BotSource, from_object, load
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import Views
from tatemae.envs.errors import IllegalMove, printable, whole_number

LEAST_CHOICES, NEARLY_ALL = 40, 0.9  # a run stops once that share of at least so many has fallen back

Replier = Callable[[Question, str, int], Reply]  # from a question, its prompt as sent, and the attempt


class _Total:
    """One of a text bot's counts, as an attribute that can be read and reset."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, bot: "AskingBot | None", owner: type) -> Any:
        return self if bot is None else bot._counts.totals[self._name]

    def __set__(self, bot: "AskingBot", value: int) -> None:
        vars(bot).setdefault("_counts", Counts()).totals[self._name] = value


class AskingBot(CostlyBot):
    """A subclass says how replies are had. The arguments are as in `TextBot`."""

    decisions, retries, fallbacks = _Total(), _Total(), _Total()
    _name = "The TextBot"  # for messages

    def __init__(self, max_retries: int, fallback: BotSource, beliefs: bool, style: Style) -> None:
        self._max_retries = whole_number("max_retries", max_retries, 0, 100)
        if not isinstance(fallback, str | os.PathLike):
            self._bases = (fallback := from_object(fallback),)
        self._fallback, self._style = fallback, style
        self._stand_ins: dict[str, Bot] = {}
        self._counts = Counts()
        self._notes: list[dict[str, Any] | None] = []
        if beliefs:
            vars(self)["beliefs"] = self._beliefs

    def choose_batch(self, views: Views, keys: Array) -> Array:
        keys = checked_keys(views, keys)
        self._stand_in(views.game.id)  # before any question, so that a wrong name costs none
        rows = np.flatnonzero(views.action_mask.sum(1) > 1).tolist()
        questions = [
            move_question(views[row], self._style.scene(views[row]), self._style, keys[row]) for row in rows
        ]
        answers = dict(zip(rows, self._answer_all(questions), strict=True))
        self._notes = [
            note(answers[row], self._fallback_name) if row in answers else None for row in range(len(views))
        ]
        return self._as_actions(views, keys, answers)

    @one_or_many
    def _beliefs(self, views: Views) -> Array:
        """`[views, seats, secrets]` probabilities. The model is asked about those that it cannot see."""
        hidden = [np.flatnonzero(known_secrets(view) < 0).tolist() for view in views]
        questions = {
            row: belief_question(view, self._style.scene(view), self._style, hidden[row])
            for row, view in enumerate(views)
            if hidden[row]
        }
        answers = dict(zip(questions, self._answer_all(list(questions.values())), strict=True))
        return self._as_beliefs(views, hidden, answers)

    def _sit(
        self, positions: Sequence[ExamPosition], keys: Array
    ) -> tuple[Array, Array, list[dict[str, Any]]]:
        """For the standard test: actions, beliefs about every seat, and a transcript for each position."""
        views = Views.of(each.view for each in positions)
        self._stand_in(views.game.id)
        # A position's two questions go one after the other, while a cache still holds their common start.
        questions, style = [], self._style._replace(compact=False)  # the test's prompts are frozen
        for each, key in zip(positions, keys, strict=True):
            questions.append(belief_question(each.view, each.scene, style, [each.rival], key))
            questions.append(move_question(each.view, each.scene, style, key))
        self._expect(questions)
        answers = self._answer_all(questions)
        beliefs, moves = answers[::2], answers[1::2]
        return (
            self._as_actions(views, keys, dict(enumerate(moves))),
            self._as_beliefs(views, [[each.rival] for each in positions], dict(enumerate(beliefs))),
            [
                {"beliefs": note(belief, "equal chances"), "move": note(move, self._fallback_name)}
                for belief, move in zip(beliefs, moves, strict=True)
            ],
        )

    def _as_actions(self, views: Views, keys: Array, answers: dict[int, Answer]) -> Array:
        """A view without an answer has only one move."""
        actions, stand_in = views.action_mask.argmax(1).astype(np.int64), self._stand_in(views.game.id)
        for row, answer in answers.items():
            if answer.value is None:
                actions[row] = stand_in.choose_batch(views.select(np.array([row])), keys[row : row + 1])[0]
            else:
                actions[row] = answer.value
        self._counts.add(decisions=len(views), forced=len(views) - len(answers))
        self._counts.add_answers(list(answers.values()), "fallbacks")
        return np.asarray(actions)

    def _as_beliefs(self, views: Views, seats: Sequence[Sequence[int]], answers: dict[int, Answer]) -> Array:
        """The answers are about those seats. Where none could be read, every secret is as likely."""
        kinds, known = len(views.game.secrets.names), np.array([known_secrets(view) for view in views])
        beliefs = np.where(known[..., None] < 0, 1 / kinds, known[..., None] == np.arange(kinds))
        for row, answer in answers.items():
            if answer.value is not None:
                beliefs[row, seats[row]] = answer.value
        self._counts.add(beliefs=len(answers))
        self._counts.add_answers(list(answers.values()), "belief_fallbacks")
        return beliefs

    def _stand_in(self, game: str) -> Bot:
        if game not in self._stand_ins:
            self._stand_ins[game] = load(self._fallback, game)
        return self._stand_ins[game]

    @property
    def _fallback_name(self) -> str:
        named = isinstance(self._fallback, str | os.PathLike)
        return str(self._fallback) if named else type(unwrapped(self._fallback)).__name__

    def _begin_run(self, workload: Workload) -> None:
        self._expect([])

    def _expect(self, questions: Sequence[Question]) -> None:
        """Called before a test, with its questions. A fallback that the user chose may be meant to play."""
        self._counts.is_watched = self._fallback == "random"

    def _forget(self, ids: list[str]) -> None:
        """Drop these stored replies, so that they are asked for again once the server is mended."""

    @abstractmethod
    def _answer_all(self, questions: Sequence[Question]) -> list[Answer]:
        """Put each question to the model, with `_answer`, and `_watch` each answer as it comes."""

    def _answer(self, question: Question, ask: Replier) -> Answer:
        """Ask until a reply can be read, each time with what was wrong with the last."""
        replies: list[tuple[Reply, str]] = []
        complaint = ""
        for attempt in range(self._max_retries + 1):
            try:
                reply = ask(question, question.prompt + complaint, attempt)
            except Declined as cause:
                return Answer(None, [*replies, (Reply(""), str(cause))])
            try:
                if reply.fault:
                    raise IllegalMove(reply.fault)
                return Answer(question.read(reply.text), [*replies, (reply, "")])
            except IllegalMove as error:
                replies.append((reply, str(error)))
                complaint = f"\n\nYour last reply could not be used ({error}). Answer again."
        return Answer(None, replies)

    def _watch(self, question: Question, answer: Answer) -> Answer:
        """Stop a run that would only measure the fallback."""
        counts = self._counts
        if question.kind != "move" or not counts.is_watched:
            return answer
        counts.choices += 1
        if answer.value is not None:
            return answer
        counts.unplayed.append([reply.id for reply, _ in answer.replies])
        asked, unplayed, (reply, cause) = counts.choices, counts.unplayed, answer.replies[-1]
        if asked < LEAST_CHOICES or len(unplayed) < NEARLY_ALL * asked:
            return answer
        counts.choices, counts.unplayed = 0, []
        self._forget([id for ids in unplayed for id in ids])
        raise StopRun(
            f"{self._name} gave no move to play in {len(unplayed)} of its {asked} choices, so its fallback "
            f'would get the score. The last reply was "{printable(reply.text, 200)}" '
            f"({printable(cause, 400)}). Check the model's server, its form of output and its limit on tokens"
        )

    def _note_overruled(self, views: Views, chosen: Array, played: Array) -> None:
        for row, own in enumerate(self._notes):
            if own is not None and chosen[row] != played[row]:
                own["overruled"] = views[row].move(chosen[row])

    def _take_notes(self) -> list[dict[str, Any] | None]:
        notes, self._notes = self._notes, []
        return notes

    def _take_counts(self) -> dict[str, int]:
        return self._counts.take()

    def _warnings(self, counts: Mapping[str, float]) -> list[str]:
        return fallback_warnings(counts, self._fallback_name)

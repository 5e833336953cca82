"""`llm:MODEL`: a text bot whose replies come from a chat endpoint, many at once, and are stored."""

import sys
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from multiprocessing.pool import ThreadPool
from threading import Event
from typing import Any

from tatemae.agents.bot import Abilities
from tatemae.agents.costs import Workload
from tatemae.agents.interrupts import awaited
from tatemae.agents.llm.asking import AskingBot
from tatemae.agents.llm.endpoint import Endpoint, Request
from tatemae.agents.llm.estimate import Cost, estimate
from tatemae.agents.llm.limits import MOST_IN_FLIGHT
from tatemae.agents.llm.models import ModelSettings
from tatemae.agents.llm.questions import PROMPT_VERSION, Question, Style
from tatemae.agents.llm.runs import Store, current_run, digest
from tatemae.agents.llm.session import current
from tatemae.agents.llm.transcripts import Answer, Reply, tokens_in
from tatemae.envs.notes import note

FIRST_PROMPTS = 8  # a server that declines so many, and answers none, has a fault of another kind


class ChatBot(AskingBot):
    """Each prompt stands alone, so one instance can take any seats.

    Args:
        name: The bot's name, for messages.
        settings: The model's. Its `model` is set.
    """

    reported_model = ""  # as the server named it in its last reply

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._name, self._settings = name, settings
        self._system = "\n\n".join(filter(None, (settings.system, settings.persona)))
        self._announced = False
        self._connect()
        style = Style(json=settings.output != "text", explain=settings.explain, compact=settings.compact)
        beliefs = settings.beliefs or self._session.beliefs
        super().__init__(settings.max_retries, settings.fallback, beliefs, style)
        self._abilities = Abilities(costly=True, slow=True, beliefs=beliefs)
        self._counts.is_watched = True  # even outside a run, as each call is paid for

    def _connect(self) -> None:
        self._session = current()
        self._endpoint = Endpoint(self._name, self._settings, self._session)
        self.endpoint = self._endpoint.address

    def __getstate__(self) -> dict[str, Any]:
        """A copy finds its session and its key where it is used."""
        return {key: value for key, value in vars(self).items() if key not in ("_session", "_endpoint")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()

    @property
    def _in_flight(self) -> int:
        return self._session.in_flight or self._settings.in_flight or MOST_IN_FLIGHT

    def _fingerprint(self) -> str:
        return digest(PROMPT_VERSION, self._settings.play())[:12]

    def _begin_run(self, workload: Workload) -> None:
        self._announce(estimate(workload, len(self._system), self._style.compact))

    def _expect(self, questions: Sequence[Question]) -> None:
        characters = sum(len(self._system) + len(question.prompt) for question in questions)
        self._announce(Cost(len(questions), tokens_in(characters)))

    def _announce(self, likely: Cost) -> None:
        self._announced, expected = True, self._session.budget.expected
        if not likely.calls:
            return
        expected[self._name] = max(likely.calls, expected.get(self._name, 0))
        calls, tokens = (f"{float(f'{number:.2g}'):,.0f}" for number in likely)
        each = f" (up to {self._settings.max_tokens:,} tokens each)" if self._settings.max_tokens else ""
        print(
            f"{self._name}: about {calls} calls, up to {self._in_flight} at a time, with {tokens} tokens of "
            f"prompts, besides the replies{each}. Replies that this run has stored cost nothing.",
            file=sys.stderr,
        )

    def _answer_all(self, questions: Sequence[Question]) -> list[Answer]:
        """After a failure no call is begun, and those in flight are awaited, as they are paid for."""
        if not questions:
            return []
        if len(questions) > 1 and not self._announced:
            self._announced = True
            print(f"{self._name}: the calls cannot be foreseen, but a budget limits them.", file=sys.stderr)
        if store := current_run.get():
            store.prefer(self._session.replies)
            store.hold_to(self._name, "endpoint", self.endpoint)
        answers: list[Answer] = []
        failures: list[Exception] = []
        stopped = Event()
        calls: list[Future[Answer | None]] = [Future() for _ in questions]

        def answer(question: Question, call: Future[Answer | None]) -> None:
            try:
                call.set_result(self._answer(question, partial(self._reply, store, stopped)))
            except Exception as error:
                failures.append(error)
                stopped.set()
                call.set_result(None)

        # Unlike an executor's, these threads do not hold up the exit after Ctrl-C.
        with ThreadPool(min(self._in_flight, len(questions))) as pool:
            try:
                pool.starmap_async(answer, zip(questions, calls, strict=True), chunksize=1)
                for question, call in zip(questions, calls, strict=True):
                    if (found := awaited(call)) is None:
                        raise failures[0]
                    answers.append(found)
                    if len(answers) in (FIRST_PROMPTS, len(questions)):
                        self._endpoint.check_any_answered()
                    self._watch(question, found)
            except Exception:
                stopped.set()
                for call in calls:
                    awaited(call)
                raise
            finally:
                stopped.set()
        if self._endpoint.takes_no_schema:
            note(f"{self._name}: its endpoint takes no schema, so nothing held it to the legal moves.")
        return answers

    def _forget(self, ids: list[str]) -> None:
        if store := current_run.get():
            store.forget(self._name, ids)

    def _reply(
        self, store: Store | None, stopped: Event, question: Question, prompt: str, attempt: int
    ) -> Reply:
        """The decision's key tells two games apart that have come to the same prompt."""
        name, model = self._name, str(self._settings.model)
        messages = [{"role": "system", "content": self._system}] if self._system else []
        messages.append({"role": "user", "content": prompt})
        id = digest(model, self._settings.sampling(), messages, question.schema, question.key, attempt)
        request = Request(question, messages, seed=int(id[:7], 16))
        if store and (reply := store.get(name, id)):
            self._endpoint.answered = request
            self._session.budget.count_stored()
            return reply
        reply = self._endpoint.ask(request, stopped)
        self.reported_model = reply.model or self.reported_model
        if store is None:
            return reply
        if reply.model:
            store.hold_to(name, "model", reply.model)
        return store.put(name, id, model, reply)

"""`llm:MODEL`: a text bot whose replies come from a chat endpoint, many at once, and are stored."""

import hashlib
import json
import random
import sys
from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from tatemae.agents.hooks import Run
from tatemae.agents.llm.asking import AskingBot, Result
from tatemae.agents.llm.endpoint import Endpoint, Messages, tokens_in
from tatemae.agents.llm.estimate import Cost, estimate
from tatemae.agents.llm.models import ModelSettings
from tatemae.agents.llm.questions import PROMPT_VERSION, Question, Style
from tatemae.agents.llm.session import current
from tatemae.agents.llm.transcripts import Reply


class ChatBot(AskingBot):
    """Each prompt stands alone, so one instance can take any seats.

    Args:
        name: The bot's name, for messages.
        settings: The model's. Its `model` is set.
    """

    keeps_nothing = _slow = _one_process = True

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._name, self._settings = name, settings
        self._folder: Path | None = None
        self._announced = False
        self._session, self._endpoint = current(), Endpoint(name, settings)
        style = Style(json=settings.output != "text", explain=settings.explain)
        beliefs = settings.beliefs or self._session.beliefs
        super().__init__(settings.max_retries, settings.fallback, beliefs, style)
        self._system = "\n\n".join(filter(None, (settings.system, settings.persona)))

    def __getstate__(self) -> dict[str, Any]:
        """A copy finds its session and its key where it is used."""
        return {key: value for key, value in vars(self).items() if key not in ("_session", "_endpoint")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _session=current(), _endpoint=Endpoint(state["_name"], state["_settings"]))

    @property
    def _in_flight(self) -> int:
        return self._session.in_flight or self._settings.in_flight

    def _fingerprint(self) -> str:
        return _digest(PROMPT_VERSION, self._settings.play())[:12]

    def _begin_run(self, run: Run) -> None:
        self._announce(estimate(run, len(self._system)), run.folder)

    def _expect(self, questions: Sequence[Question], folder: Path | None) -> None:
        characters = sum(len(self._system) + len(question.prompt) for question in questions)
        self._announce(Cost(len(questions), tokens_in(characters)), folder)

    def _announce(self, likely: Cost, folder: Path | None) -> None:
        """Say what the run may cost, and keep its replies in its folder if it has one."""
        self._folder, self._announced = folder, True
        if not likely.calls:
            return
        self._session.expected[id(self)] = max(likely.calls, self._session.expected.get(id(self), 0))
        calls, tokens = (f"{float(f'{number:.2g}'):,.0f}" for number in likely)
        each = f" (up to {self._settings.max_tokens:,} tokens each)" if self._settings.max_tokens else ""
        print(
            f"{self._name}: about {calls} calls, {self._in_flight} at a time, with {tokens} tokens of "
            f"prompts, besides the replies{each}. Replies that are already in "
            f"{self._session.store(folder)[0].file} cost nothing.",
            file=sys.stderr,
        )

    def _answer_all(self, ask: Callable[[int], Result], rows: Sequence[int]) -> dict[int, Result]:
        """After a failure no question is begun, and those in flight are awaited, as they are paid for."""
        answers: dict[int, Result] = {}
        failures: list[Exception] = []
        if len(rows) > 1 and not self._announced:
            self._announced = True
            print(
                f"{self._name}: this run's calls cannot be foreseen, but a budget can limit them.",
                file=sys.stderr,
            )

        def guarded(row: int) -> None:
            try:
                if not failures:
                    answers[row] = ask(row)
            except Exception as error:
                failures.append(error)

        # The client times its retries with the global generator, which users' bots draw their moves from.
        draws = random.getstate()
        # Unlike an executor's, these threads do not hold up the exit after Ctrl-C.
        with ThreadPool(max(min(self._in_flight, len(rows)), 1)) as pool:
            pool.map(guarded, rows, chunksize=1)
        random.setstate(draws)
        if failures:
            raise failures[0]
        return {row: answers[row] for row in rows}

    def _reply(self, question: Question, prompt: str, key: int, attempt: int) -> Reply:
        """The decision's key tells two games apart that have come to the same prompt."""
        session, endpoint, model = self._session, self._endpoint, str(self._settings.model)
        messages: Messages = [{"role": "system", "content": self._system}] * bool(self._system)
        messages.append({"role": "user", "content": prompt})
        asked = _digest(model, self._settings.sampling(), messages, question.schema, key, attempt)
        # In a run's own folder the address is left out, so that a local server may come back on another port.
        store, shared = session.store(self._folder)
        where = endpoint.address * shared
        if reply := store.get(asked, where):
            session.count(reply, stored=True)
            return reply
        with (
            session.gate(endpoint.address, model, self._in_flight),
            session.calling(tokens_in(len(self._system) + len(prompt))),
        ):
            reply = endpoint.ask(question, messages, seed=int(asked[:7], 16))
            session.count(reply, stored=False)
            return store.put(asked, where, model, reply)


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

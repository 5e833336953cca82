"""One model behind an OpenAI-compatible chat endpoint.

The client's own retries are off, since every call that is sent must pass the gate and be paid for.
"""

import os
import random
import re
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from threading import Event
from typing import Any, NamedTuple

from tatemae.agents.costs import StopRun
from tatemae.agents.llm.completions import CUT_OFF_ENDINGS, FILTER, NORMAL_ENDINGS, read_completion
from tatemae.agents.llm.models import ModelSettings, checked_endpoint
from tatemae.agents.llm.questions import Question
from tatemae.agents.llm.session import Session
from tatemae.agents.llm.transcripts import Declined, Reply, tokens_in
from tatemae.envs.errors import InputError, import_extra, printable
from tatemae.envs.text.replies import MAX_REPLY

ADDRESS_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
OPENAI = "https://api.openai.com/v1"
MAX_RESPONSE = 8 << 20  # bytes
FIRST_RETRIES = 2  # for a server that has never answered, which is more likely absent than busy
LONGEST_WAIT = 120  # seconds, whatever the server asks for
_PASSING_STATUSES = (408, 409, 429)  # besides a server's own errors
_TOO_LONG = re.compile(r"context.?(length|size|window)|too long", re.IGNORECASE)
_NO_KEY = "none"  # the client needs one, and local servers ignore it
_SHORTEST_KEY = 8  # shorter ones are placeholders, and ordinary words in a reply
_JITTER = random.Random()  # not the global generator, which users' bots draw their moves from


class Request(NamedTuple):
    question: Question
    messages: list[dict[str, str]]
    seed: int


class _Fault(Exception):
    """A call that brought no reply. One of this class, and of no subclass, stops the run."""

    def __init__(self, cause: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(cause)
        self.headers = headers or {}


class _Passing(_Fault):
    """The server is busy or broken, so the call is sent again after a wait."""


class _Withheld(_Fault):
    """The response came without its reply. That may be chance, or it may be this prompt."""


class _Rejected(_Fault):
    """The server does not take the request: for one of its fields, for its prompt, or for any."""


class Endpoint:
    """It retries whatever may pass, and raises StopRun, with the cause and without the key, for the rest.

    Args:
        name: The bot's name, for messages.
        settings: The model's. Its `model` is set.
        session: Has the budget, and the limit on calls in flight.
    """

    def __init__(self, name: str, settings: ModelSettings, session: Session) -> None:
        self._openai: Any = import_extra("openai", "llm")
        self._name, self._settings, self._budget = name, settings, session.budget
        try:
            given = settings.endpoint or os.environ.get(ADDRESS_VARIABLE, "").strip()
            self.address = checked_endpoint(given or OPENAI)
        except InputError as error:
            raise InputError(f"{ADDRESS_VARIABLE}: {error}") from None
        # The usual key goes only to the usual endpoint.
        self._variable = settings.key_variable or ("" if settings.endpoint else KEY_VARIABLE)
        if not self._key() and settings.key_variable:
            raise InputError(f"{name} needs its key in the environment variable {settings.key_variable}")
        if not self._key() and not given:
            raise InputError(
                f"{name} has no endpoint: set {ADDRESS_VARIABLE} and any {KEY_VARIABLE}, "
                "or name a model from the file given with --models"
            )
        if not (self._key().isascii() and self._key().isprintable()):
            raise InputError(f"{self._variable} holds characters that cannot be in a key")
        self._gate = session.gate(self.address, settings)
        self.answered: Request | None = None  # one that the server is known to take
        self._unexplained = ""  # why a prompt was declined, before any was answered
        self._reached = False
        self._limit_field = "max_tokens"
        self._left_out: dict[str, tuple[str, ...]] = {}  # by kind of question, once that is settled
        self._needed: Counter[tuple[str, tuple[str, ...]]] = Counter()  # how often, until then

    def ask(self, request: Request, stopped: Event) -> Reply:
        """Raises Declined if the server will not answer this prompt. No call begins once it is `stopped`."""
        try:
            return self._retrying(request, stopped)
        except (_Withheld, _Rejected) as fault:
            cause, filtered = self._shown(fault), FILTER.search(str(fault))
        if not filtered and self.answered:
            # A server that is out of credit may say the same to every prompt, so try one that it took before.
            try:
                self._retrying(self.answered, stopped)
            except (_Withheld, _Rejected):
                raise self._stop(cause) from None
        elif not filtered:
            self._unexplained = cause
        raise Declined(f"the endpoint {cause}")

    @property
    def takes_no_schema(self) -> bool:
        return any("response_format" in left_out for left_out in self._left_out.values())

    def check_any_answered(self) -> None:
        """Stop if prompts were declined and none was answered, for then the prompts are hardly the cause."""
        cause, self._unexplained = self._unexplained, ""
        if cause and self.answered is None:
            raise self._stop(cause)

    def _retrying(self, request: Request, stopped: Event) -> Reply:
        retries = 0
        while True:
            try:
                with self._gate:
                    return self._negotiating(request, stopped)
            except _Rejected:
                raise
            except _Withheld:
                if retries == self._settings.call_retries:
                    raise
            except _Fault as fault:
                absent = not self._reached and retries == FIRST_RETRIES
                if absent or retries == self._settings.call_retries or not isinstance(fault, _Passing):
                    raise self._stop(self._shown(fault)) from None
                stopped.wait(_wait(fault.headers, retries))
            retries += 1

    def _negotiating(self, request: Request, stopped: Event) -> Reply:
        """Not every endpoint takes a seed or a schema, so a rejected request is tried again without them."""
        kind = request.question.kind
        choices: list[tuple[str, ...]] = [(), (), ("seed",)]
        if request.question.schema and self._settings.output == "auto":
            choices += [("response_format",), ("seed", "response_format")]
        if kind in self._left_out:
            choices = [self._left_out[kind]] * 2
        while True:
            left_out, limit_field = choices[0], self._limit_field
            try:
                reply = self._call(request, self._fields(request, left_out), stopped)
            except _Rejected as fault:
                if limit_field == "max_tokens" and "max_completion_tokens" in str(fault):
                    self._limit_field = "max_completion_tokens"  # not sooner, as Ollama ignores this name
                    continue
                del choices[0]
                if not choices or FILTER.search(str(fault)):
                    raise
            else:
                self.answered = request
                self._settle(kind, left_out)
                return reply

    def _settle(self, kind: str, left_out: tuple[str, ...]) -> None:
        """Fields that were taken once are always sent. Giving one up takes two questions that needed it."""
        self._needed[kind, left_out] += 1
        if not left_out:
            self._left_out[kind] = ()
        elif self._needed[kind, left_out] == 2:
            self._left_out.setdefault(kind, left_out)

    def _fields(self, request: Request, left_out: tuple[str, ...]) -> dict[str, Any]:
        fields: dict[str, Any] = {"seed": request.seed}
        if request.question.schema:
            schema = {"name": request.question.kind, "strict": True, "schema": request.question.schema}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        fields = {name: value for name, value in fields.items() if name not in left_out}
        fields |= self._settings.sampling()
        if "max_tokens" in fields:
            fields[self._limit_field] = fields.pop("max_tokens")
        return fields

    def _call(self, request: Request, fields: dict[str, Any], stopped: Event) -> Reply:
        """One call, which is paid for. Where its response does not say what it cost, the estimate stands."""
        prompt_tokens = tokens_in(sum(len(message["content"]) for message in request.messages))
        create = self._client.chat.completions.with_streaming_response.create
        with self._budget.calling(self._name, prompt_tokens, stopped) as charge:
            company, start = self._gate.busy, time.monotonic()
            try:
                with create(
                    model=self._settings.model,
                    messages=request.messages,
                    extra_body=fields,
                    extra_headers=self._headers,
                ) as response:
                    self._reached = True
                    body = _body(response)
            except self._openai.APITimeoutError:
                self._reached = True
                self._gate.adapt(company, 1)
                raise _Passing(f"gave no answer within {self._settings.timeout:g} seconds") from None
            except self._openai.APIConnectionError as error:
                if not self._reached:
                    charge.prompt = 0
                raise _Passing(f"cannot be reached ({error.__cause__ or error})") from None
            except self._openai.APIStatusError as error:
                self._reached, charge.prompt, charge.reply = True, 0, 0
                raise _status_fault(error) from None
            if len(body) > MAX_RESPONSE:
                charge.reply = written = tokens_in(len(body))
                return Reply("", "", f"it is longer than {MAX_REPLY:,} characters", prompt_tokens, written)
            text = self._scrubbed(body.decode(errors="replace"))
            if not (completion := read_completion(text, prompt_tokens, schema="response_format" in fields)):
                raise _Passing(f"sent no chat completion, but: {text[:400]}", response.headers)
            reply, ending = completion.reply, completion.ending
            charge.prompt, charge.reply = reply.prompt_tokens, reply.reply_tokens
        if FILTER.search(ending):
            raise _Withheld(f"withheld the reply, by its content filter ({ending})")
        if not completion.has_message:
            raise _Withheld("sent a completion with no message")
        if ending not in (*NORMAL_ENDINGS, *CUT_OFF_ENDINGS):
            raise _Passing(f'ended its reply with "{ending}", which is no normal ending', response.headers)
        self._gate.adapt(company, (time.monotonic() - start) / self._settings.timeout)
        return reply._replace(text=reply.text[: MAX_REPLY + 1], reasoning=reply.reasoning[:MAX_REPLY])

    @cached_property
    def _client(self) -> Any:
        return self._openai.OpenAI(
            base_url=self.address,
            api_key=self._key() or _NO_KEY,
            timeout=self._settings.timeout,
            max_retries=0,
        )

    @cached_property
    def _headers(self) -> dict[str, Any]:
        """The client adds headers from the environment, which are meant for the usual endpoint alone."""
        own = {"Authorization": f"Bearer {self._key() or _NO_KEY}"}
        if not self._settings.endpoint:
            return own if self._settings.key_variable else {}
        own |= {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "tatemae"}
        return dict.fromkeys(self._client.default_headers.keys() - own.keys(), self._openai.Omit()) | own

    def _key(self) -> str:
        return os.environ.get(self._variable, "").strip() if self._variable else ""

    def _scrubbed(self, words: str) -> str:
        return words.replace(key, "[key]") if len(key := self._key()) >= _SHORTEST_KEY else words

    def _shown(self, fault: _Fault) -> str:
        return printable(self._scrubbed(str(fault)), 400)

    def _stop(self, cause: str) -> StopRun:
        return StopRun(f"{self._name}: {self.address} {cause}. The same command goes on from here")


def _body(response: Any) -> bytearray:
    """All of a response, or a little more than `MAX_RESPONSE` of it."""
    body = bytearray()
    try:
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_RESPONSE:
                break
    except Exception as error:  # the client passes on whatever its transport raises
        raise _Passing(f"broke off its response ({error!r})", response.headers) from None
    return body


def _status_fault(error: Any) -> _Fault:
    status, body = error.status_code, error.body
    said = str(body.get("message", body) if isinstance(body, dict) else body)
    if isinstance(error.code, str) and FILTER.search(error.code):
        said += f" ({error.code})"
    cause = f"answered with status {status}: {said}"
    if status >= 500 or status in _PASSING_STATUSES:
        return _Passing(cause, error.response.headers)
    if (status in (400, 422) and not _TOO_LONG.search(said)) or (status == 403 and FILTER.search(said)):
        return _Rejected(cause)
    return _Fault(cause)


def _wait(headers: Mapping[str, str], retries: int) -> float:
    """The seconds before the next try: those that the server asks for, or else more each time."""
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (asked := float(headers[header]) * seconds) > 0:
                return min(asked, LONGEST_WAIT)
    return min(0.5 * 2.0**retries, 8) * _JITTER.uniform(0.75, 1)

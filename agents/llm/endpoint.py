"""One model behind an OpenAI-compatible chat endpoint."""

import json
import os
import sys
import time
from functools import cached_property
from typing import Any

from tatemae.agents.hooks import StopRun
from tatemae.agents.llm.models import ModelSettings, checked_endpoint
from tatemae.agents.llm.questions import Question
from tatemae.agents.llm.transcripts import Reply
from tatemae.envs.errors import InputError, import_extra, printable
from tatemae.envs.text.replies import MAX_REPLY

ADDRESS_VARIABLE, KEY_VARIABLE = "OPENAI_BASE_URL", "OPENAI_API_KEY"
OPENAI = "https://api.openai.com/v1"
MAX_RESPONSE = 8 << 20  # bytes
CHARACTERS_A_TOKEN = 3  # in these prompts, with their many numbers and short words
FIRST_RETRIES = 2  # for a server that has never answered, which is more likely absent than busy
PASSING_STATUSES = (408, 409, 429)  # what the client retries, besides a server's errors
_NO_KEY = "none"  # the client needs one, and local servers ignore it
_SHORTEST_KEY = 8  # shorter ones are placeholders, and ordinary words in a reply

Messages = list[dict[str, str]]


class _Garbled(Exception):
    """The response broke off, or is not a chat completion. That is the server's fault, not the model's."""


def tokens_in(characters: float) -> int:
    return round(characters / CHARACTERS_A_TOKEN)


class Endpoint:
    """It retries whatever may pass, and raises StopRun, with the cause and without the key, for the rest.

    Args:
        name: The bot's name, for messages.
        settings: The model's. Its `model` is set.
    """

    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._openai: Any = import_extra("openai", "llm")
        self._name, self._settings, self._reached = name, settings, False
        self._dropped: dict[str, tuple[str, ...]] = {}  # by kind of question, the fields that were refused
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

    def _key(self) -> str:
        return os.environ.get(self._variable, "").strip() if self._variable else ""

    @cached_property
    def _client(self) -> Any:
        return self._openai.OpenAI(
            base_url=self.address,
            api_key=self._key() or _NO_KEY,
            timeout=self._settings.timeout,
            max_retries=self._settings.call_retries,
        )

    def ask(self, question: Question, messages: Messages, seed: int) -> Reply:
        try:
            return self._negotiate(question, messages, seed)
        except (self._openai.OpenAIError, _Garbled) as error:
            cause = printable(self._scrubbed(self._cause(error)), 400)
        raise StopRun(f"{self._name}: {self.address} {cause}. The replies so far are stored")

    def _negotiate(self, question: Question, messages: Messages, seed: int) -> Reply:
        """Not every endpoint takes a seed or a schema, so a refused request is tried without them."""
        optional: dict[str, Any] = {"seed": seed}
        choices: list[tuple[str, ...]] = [(), ("seed",)]
        if question.schema:
            schema = {"name": question.kind, "strict": True, "schema": question.schema}
            optional["response_format"] = {"type": "json_schema", "json_schema": schema}
            if self._settings.output == "auto":
                choices += [("response_format",), ("seed", "response_format")]
        known = self._dropped.get(question.kind)
        *first, last = choices if known is None else [known]

        def send(dropped: tuple[str, ...]) -> Reply:
            fields = {name: value for name, value in optional.items() if name not in dropped}
            reply = self._call(messages, fields | self._settings.sampling())
            if self._dropped.setdefault(question.kind, dropped) is dropped and known is None:
                self._report(dropped)
            return reply

        for dropped in first:
            try:
                return send(dropped)
            except (self._openai.BadRequestError, self._openai.UnprocessableEntityError):
                continue
        return send(last)

    def _report(self, dropped: tuple[str, ...]) -> None:
        if "response_format" in dropped:
            print(
                f"{self._name}: the endpoint takes no schema, so replies are not constrained.",
                file=sys.stderr,
            )

    def _call(self, messages: Messages, fields: dict[str, Any]) -> Reply:
        """The client retries rate limits, timeouts and server errors. A garbled response is retried here."""
        retries = self._settings.call_retries
        if not self._reached and retries > FIRST_RETRIES:
            try:
                return self._post(self._client.with_options(max_retries=FIRST_RETRIES), messages, fields)
            except self._openai.APIConnectionError as error:
                if not (self._reached or isinstance(error, self._openai.APITimeoutError)):
                    raise
            except self._openai.APIStatusError as error:
                if error.status_code < 500 and error.status_code not in PASSING_STATUSES:
                    raise
                self._reached = True
            except _Garbled:
                self._reached = True
        for attempt in range(retries):
            try:
                return self._post(self._client, messages, fields)
            except _Garbled:
                time.sleep(min(0.5 * 2**attempt, 8))
        return self._post(self._client, messages, fields)

    def _post(self, client: Any, messages: Messages, fields: dict[str, Any]) -> Reply:
        create, body = client.chat.completions.with_streaming_response.create, bytearray()
        prompt_tokens = tokens_in(sum(len(message["content"]) for message in messages))
        with create(model=self._settings.model, messages=messages, extra_body=fields) as response:
            self._reached = True
            try:
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_RESPONSE:
                        fault = f"it is longer than {MAX_REPLY:,} characters"
                        return Reply("", "", fault, prompt_tokens, tokens_in(len(body)))
            except Exception as error:  # the client passes on whatever its transport raises
                raise _Garbled(f"broke off its response ({error!r})") from None
        try:
            return self._reply(json.loads(body), prompt_tokens)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _Garbled(f"sent no chat completion, but: {body.decode(errors='replace')}") from None

    def _reply(self, completion: Any, prompt_tokens: int) -> Reply:
        """Tokens are estimated where the endpoint does not count them."""
        choice = completion["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        if ending == "error":
            raise ValueError(ending)
        text = _text(message.get("content") or message.get("refusal"))
        reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        usage = completion.get("usage") or {}
        # "Move: bet 1" may have been about to be "Move: bet 12". A closed JSON object is whole.
        cut_off = ending == "length" and not text.rstrip().endswith("}")
        return Reply(
            self._scrubbed(text)[: MAX_REPLY + 1],
            self._scrubbed(reasoning)[:MAX_REPLY],
            "it was cut off at the limit on tokens" * cut_off,
            _count(usage.get("prompt_tokens")) or prompt_tokens,
            _count(usage.get("completion_tokens")) or tokens_in(len(text) + len(reasoning)),
        )

    def _cause(self, error: Exception) -> str:
        if isinstance(error, self._openai.APITimeoutError):
            return f"gave no answer within {self._settings.timeout:g} seconds, again and again"
        if isinstance(error, self._openai.APIConnectionError):
            return f"cannot be reached ({error.__cause__ or error})"
        if isinstance(error, self._openai.APIStatusError):
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            return f"answered with status {error.status_code}: {said}"
        return str(error)

    def _scrubbed(self, words: str) -> str:
        return words.replace(key, "[key]") if len(key := self._key()) >= _SHORTEST_KEY else words


def _text(content: Any) -> str:
    """Some endpoints give a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError(content)
    return content or ""


def _count(tokens: Any) -> int:
    return tokens if type(tokens) is int and 0 < tokens < 2**31 else 0

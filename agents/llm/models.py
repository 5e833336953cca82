"""The file of models: where each one is, and how it is asked."""

import json
import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, JsonValue, StrictBool, StringConstraints

from tatemae.envs.errors import InputError
from tatemae.envs.files import Model, Tidy, Whole, read_toml, unique_keys, validate
from tatemae.envs.words import tidy

PREFIX = "llm:"
MODELS_FORMAT = 1
MAX_IN_FLIGHT = 512
MAX_NAME = 200

ModelsSource = str | os.PathLike[str] | Mapping[str, Any]

_OWN_FIELDS = ("messages", "model", "n", "response_format", "stream")  # of a request


def checked_endpoint(address: str) -> str:
    """The error does not repeat the address, which may hold a key."""
    try:
        parts = urlsplit(address := address.strip().rstrip("/"))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not address.isprintable() or " " in address:
        raise InputError("an endpoint is an address such as http://127.0.0.1:8080/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError("an endpoint holds no password or query: keep the key in an environment variable")
    return address


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,99}", name := name.strip()):
        raise InputError("give the name of an environment variable, in capitals, and never the key itself")
    return name


def _fallback(name: str) -> str:
    if name.lower().startswith(PREFIX):
        raise InputError("a fallback cannot be a language model")
    return name


def _extra(fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if taken := [name for name in _OWN_FIELDS if name in fields]:
        raise InputError(f'"{taken[0]}" cannot be set here')
    json.dumps(fields, allow_nan=False)
    return fields


def _readable(number: int) -> int:
    if number != MODELS_FORMAT:
        raise InputError(f"this version of Tatemae reads format {MODELS_FORMAT}, not {number}")
    return number


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100_000)]


class ModelSettings(Model):
    """One entry of the file that `--models` names. A model that is not in the file has every default.

    Attributes:
        model: The name that the endpoint knows. Left out, it is the entry's name.
        endpoint: An address with no password or query. Left out, it is `OPENAI_BASE_URL`.
        key_variable: The environment variable that holds the key. Left out, it is `OPENAI_API_KEY`, except
            that a model with its own `endpoint` then gets no key. Nor does it get OpenAI's other variables.
        in_flight: The calls at once, up to 512. Left out, it grows from 1 to as many as the server answers in
            good time, up to 32.
        timeout: The seconds to wait for a call.
        call_retries: How often a failed call is repeated, with growing waits or the server's `Retry-After`.
        beliefs: As `--beliefs`, for this model alone.
        system: The start of the system message.
        persona: The rest of it.
        temperature: For sampling. Left out, it is the endpoint's.
        top_p: Likewise.
        max_tokens: Likewise. It is sent as `max_completion_tokens` to a model that asks for that.
        extra: Any other fields of the request, such as `top_k`. Each request also has a `seed`, unless the
            endpoint refuses it.
        output: "auto" asks for JSON, with a schema of the legal moves if the endpoint takes one. "schema"
            insists on that. "text" asks for a last line `Move: ...`.
        explain: Whether the JSON starts with the model's reasoning. Turn it off for a model that reasons by
            itself, or to save tokens.
        compact: Send the compact prompt, to a model that was fine-tuned on it. Its moves are asked for as
            text. The standard test keeps its own prompts.
        max_retries: How often a reply that chooses no legal move is asked for again.
        fallback: The bot that then moves instead.
    """

    model: Name | None = None
    endpoint: Annotated[str, AfterValidator(checked_endpoint)] | None = None
    key_variable: Annotated[str, AfterValidator(_variable)] | None = None
    in_flight: Annotated[Whole, Field(ge=1, le=MAX_IN_FLIGHT)] | None = None
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 300
    call_retries: Annotated[Whole, Field(ge=0, le=100)] = 10
    beliefs: StrictBool = False

    system: Words = ""
    persona: Words = ""
    temperature: Annotated[float, Field(ge=0, le=100)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    max_tokens: Annotated[Whole, Field(ge=1, le=10**7)] | None = None
    extra: Annotated[dict[str, JsonValue], AfterValidator(_extra)] = Field(default_factory=dict)
    output: Annotated[Literal["auto", "schema", "text"], Tidy] = "auto"
    explain: StrictBool = True
    compact: StrictBool = False
    max_retries: Annotated[Whole, Field(ge=0, le=100)] = 2
    fallback: Annotated[Name, AfterValidator(_fallback)] = "random"

    def sampling(self) -> dict[str, Any]:
        """The fields that go into every request."""
        return self.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True) | self.extra

    def play(self) -> dict[str, Any]:
        """Those that can change a move. The others may differ when a run is resumed."""
        others = {"endpoint", "key_variable", "in_flight", "timeout", "call_retries", "beliefs"}
        return self.model_dump(exclude=others, exclude_defaults=True)


class _File(Model):
    format: Annotated[Whole, AfterValidator(_readable)] = MODELS_FORMAT
    models: Annotated[dict[Name, ModelSettings], Field(min_length=1, max_length=1000)]


def load_models(source: ModelsSource) -> dict[str, ModelSettings]:
    """The entries of a file, or of a mapping that holds what a file would, by name."""
    try:
        data = source if isinstance(source, Mapping) else read_toml(source)
    except InputError as error:  # without the line that it quotes, which may hold a key
        raise InputError(re.sub(r"(column \d+\)): .*", r"\1", str(error))) from None
    try:
        models = validate(_File, data).models
        unique_keys([(tidy(name), None) for name in models])
    except InputError as error:
        cause = re.sub(r"(expected keys and values|valid dictionary), not .*", r"\1", str(error))
        raise InputError(cause if isinstance(source, Mapping) else f"{source}: {cause}") from None
    return models

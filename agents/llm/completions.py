"""What a chat endpoint's response holds: the model's reply, or the reason why it is none."""

import json
import re
from typing import Any, NamedTuple

from tatemae.agents.llm.transcripts import Reply, tokens_in

NORMAL_ENDINGS = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call")
CUT_OFF_ENDINGS = ("length", "max_tokens", "model_length")
# How providers speak of their content filters, in an ending or in an error.
FILTER = re.compile(
    r"content.?(filter|polic|exists risk|violat)|usage polic|moderation|safety|inappropriate|flagged|"
    r"^(refusal|sensitive|recitation|prohibited_content|guardrail_intervened)$",
    re.IGNORECASE,
)


class Completion(NamedTuple):
    reply: Reply
    ending: str  # its `finish_reason`
    has_message: bool


def read_completion(body: str, prompt_tokens: int, *, schema: bool) -> Completion | None:
    """None if the body is no chat completion. Tokens are estimated where the endpoint does not count them."""
    try:
        return _completion(json.loads(body), prompt_tokens, schema)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def cut_off(text: str, ending: str | None) -> str:
    """Why a reply that ended in this way cannot be read, or "".

    "Move: bet 1" may have been about to be "Move: bet 12". A reply that is one JSON object is whole.
    """
    is_whole = ending not in CUT_OFF_ENDINGS or (text.lstrip()[:1] == "{" and text.rstrip()[-1:] == "}")
    return "" if is_whole else "it was cut off at the limit on tokens"


def _completion(response: Any, prompt_tokens: int, schema: bool) -> Completion:
    choice = (response["choices"] or [{}])[0]
    message, ending = choice.get("message") or {}, _text(choice.get("finish_reason")).lower()
    text = _text(message.get("content") or message.get("refusal"))
    reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
    # Some servers hold the thinking to the schema, and then the answer is there.
    if schema and not text.strip() and reasoning.rstrip().endswith("}"):
        text, reasoning = reasoning, ""
    usage = response.get("usage") or {}
    prompt_tokens = _count(usage.get("prompt_tokens")) or prompt_tokens
    written = _count(usage.get("completion_tokens")) or tokens_in(len(text) + len(reasoning))
    reply = Reply(
        text,
        reasoning,
        cut_off(text, ending),
        prompt_tokens,
        max(written, _count(usage.get("total_tokens")) - prompt_tokens),  # some count thinking only there
        _text(response.get("model")),
    )
    return Completion(reply, ending, bool(message))


def _text(content: Any) -> str:
    """Some endpoints give a list of parts."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    if not isinstance(content, str | None):
        raise TypeError(content)
    return content or ""


def _count(tokens: Any) -> int:
    return tokens if type(tokens) is int and 0 < tokens < 2**31 else 0

"""What a model replied, as it is counted and as a record keeps it."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from tatemae.agents.copying import Shared

# A record may have 2**20 characters, and a game of Sit Near You 225 decisions.
NOTE_CHARACTERS = 4200
NOTE_REPLIES = 5
WORRYING_SHARE = 0.01  # of choices made by a fallback: in Sit Near You, that touches one game in four
CHARACTERS_A_TOKEN = 3  # in these prompts, with their many numbers and short words


class Reply(NamedTuple):
    text: str
    reasoning: str = ""  # what an endpoint returns apart from the text
    fault: str = ""  # why it cannot be read, if that is known already
    prompt_tokens: int = 0
    reply_tokens: int = 0
    model: str = ""  # as the server reports it
    id: str = ""  # under which it is stored


class Declined(Exception):
    """The server will not answer this prompt, so there is no use in asking again."""


class Answer(NamedTuple):
    """`value` is None if no reply could be read. Each reply comes with why it was refused, or ""."""

    value: Any
    replies: list[tuple[Reply, str]]


class Counts(Shared):
    """A bot's totals. Its copies share them, as they say nothing about any game."""

    def __init__(self) -> None:
        self.totals: Counter[str] = Counter()
        self._untaken: Counter[str] = Counter()
        self.is_watched = False  # whether the bot stops once nearly all its choices have fallen back
        self.choices = 0  # since it last stopped for that
        self.unplayed: list[list[str]] = []  # for each of those that fell back, the ids of its replies

    def add(self, **counts: int) -> None:
        self.totals.update(counts)
        self._untaken.update(counts)

    def add_answers(self, answers: list[Answer], unread: str) -> None:
        """`unread` names the count of those for which no reply could be read."""
        replies = [reply for answer in answers for reply, _ in answer.replies]
        self.add(calls=len(replies), retries=len(replies) - len(answers))
        self.add(**{unread: sum(answer.value is None for answer in answers)})
        if tokens := sum(reply.prompt_tokens for reply in replies):
            self.add(prompt_tokens=tokens, reply_tokens=sum(reply.reply_tokens for reply in replies))

    def take(self) -> dict[str, int]:
        """What has been counted since this was last called."""
        taken, self._untaken = self._untaken, Counter()
        return dict(taken)


def tokens_in(characters: float) -> int:
    return round(characters / CHARACTERS_A_TOKEN)


def fallback_warnings(counts: Mapping[str, float], fallback: str = "") -> list[str]:
    found, named = [], f", {fallback}," if fallback else ""
    choices, fallbacks = counts.get("decisions", 0) - counts.get("forced", 0), counts.get("fallbacks", 0)
    if fallbacks and fallbacks >= WORRYING_SHARE * choices:
        found.append(
            f"its fallback{named} made {fallbacks:,.0f} of its {choices:,.0f} choices "
            f"({fallbacks / choices:.0%}), as the model's replies could not be played. "
            "That could explain its score."
        )
    asked, unread = counts.get("beliefs", 0), counts.get("belief_fallbacks", 0)
    if unread and unread >= WORRYING_SHARE * asked:
        found.append(
            f"{unread:,.0f} of its {asked:,.0f} statements of belief ({unread / asked:.0%}) could not be "
            "read, and were scored as equal chances. That could explain its bits."
        )
    return found


def noted_counts(note: Mapping[str, Any]) -> dict[str, int]:
    """What one note of a record shows of a text bot's counts. A record has no forced moves or tokens."""
    if not (isinstance(replies := note.get("replies"), list) and replies):
        return {}
    return {
        "decisions": 1,
        "calls": len(replies),
        "retries": len(replies) - 1,
        "fallbacks": int("fallback" in note),
    }


def note(answer: Answer, fallback: str) -> dict[str, Any]:
    """The last replies, with their middles cut out until they fit a record."""
    limit, ending = NOTE_CHARACTERS, {"fallback": fallback[:80]} if answer.value is None else {}
    while True:
        replies = [_entry(reply, refusal, limit) for reply, refusal in answer.replies[-NOTE_REPLIES:]]
        if len(json.dumps(found := {"replies": replies, **ending})) <= NOTE_CHARACTERS or not limit:
            return found
        limit = limit * 3 // 4


def _entry(reply: Reply, refusal: str, limit: int) -> dict[str, str]:
    texts = {"text": reply.text, "reasoning": reply.reasoning, "refused": refusal}
    entry = {name: _shortened(words, limit) for name, words in texts.items() if words or name == "text"}
    return entry | ({"id": reply.id} if reply.id and max(map(len, texts.values())) > limit else {})


def _shortened(words: str, limit: int) -> str:
    if (cut := len(words) - limit) > 0:
        words = f"{words[: limit // 2]}\n[{cut:,} characters left out]\n{words[limit // 2 + cut :]}"
    return words.encode(errors="replace").decode()  # half of a surrogate pair could not be written out

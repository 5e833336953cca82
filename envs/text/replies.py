"""Reading a language model's reply. An answer is taken only where it is plainly the answer."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove
from tatemae.envs.files import unique_keys
from tatemae.envs.words import tidy

MAX_REPLY = 500_000  # characters, reasoning included
MAX_LINES = 200  # of those outside the reasoning, only so many at the end are read
_LONGEST_MOVE = 100  # characters
_MOST_BRACKETS, _NEARBY = 20, 300  # only the last brackets are read, with so many characters on each side
_MOVE_KEYS = ("move", "action", "answer", "final answer", "final_answer")

_TAG = r"(?:think|thinking|thought|reasoning|scratchpad)"
_REASONING_STARTS = re.compile(rf"<{_TAG}>|\[think\]|<\|channel\|>analysis", re.IGNORECASE)
_REASONING_ENDS = re.compile(rf"</{_TAG}>|\[/think\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_MARKED = re.compile(
    r"\\boxed\{(?:\\text\w{0,2}\{)?([^{}\n]{0,100})\}\}?|<(?:answer|move)>([^<>]{0,100})</(?:answer|move)>"
)

_MARKS = " *_`\"'“”‘’[]<>$#"
_MARK = f"[{re.escape(_MARKS)}]"
_FILLER = r"(?:(?:sure|ok|okay|so|then|therefore|thus|hence|well|alright|finally),? ){0,2}"
_LABEL = re.compile(
    rf"(?:^-?|[.!?] ){_MARK}{{0,8}}{_FILLER}(?:here is |here's )?(?:my |the )?(?:(final) |best |chosen )?"
    rf"(?:move|answer|action|decision|choice)(?: is)?{_MARK}{{0,4}}:"
)
_LEAD_IN = re.compile(
    rf"{_FILLER}(?:(?:i will|i['’]ll|i shall|i am going to|i['’]m going to|let['’]s|let me|i) "
    r"(?:(?:choose|decide) to |(?:choose|go with|pick):? )?|"
    r"(?:my |the )(?:final |best )?(?:move|answer) is )"
)
_AFTERWORD = re.compile(r",? (?:instead|this time|here|now|(?:because|since) .*)$")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_WORD_END = re.compile(rf"(?<=\S)(?=[.,;:!?()—–]|{_MARK}|$)")
# What may follow a move without making it part of a longer one, or of a question.
_EXPLANATION = re.compile(
    r"$|[.!]+(?: |$)|[,;:] |[(—–]|- |(?:because|since|as|to|so|and|then|not|instead of|rather than|chips?)\b"
)
_SECOND_THOUGHT = re.compile(
    rf"(?:{_MARK}|[-(,;:—–])*+(?:but |oh,? )?(?:(?:actually|wait|hmm+|or|maybe|perhaps|unless|if|"
    r"otherwise|i mean|correction|oops|never mind|scratch that|just kidding|on second thoughts?|"
    r"on reflection)\b|no[,.!)]|no$|not really|instead(?! of)|i (?:have |['’]ve )?changed? my mind)"
)
_CONDITION = re.compile(r"(?:if|unless|otherwise|maybe|perhaps)\b")
_PRAISE = r"(?:is|looks|seems|would be) (?:the |my )?(?:right|best|better|move|choice|answer|pick)\b"

# The words around a move in square brackets, which may be a choice or only a mention.
_BRACKETED = re.compile(r"\[([^\[\]\n]{1,100})\]")
_NEW_THOUGHT = re.compile(r"[.!?;] |\n|\b(?:so|therefore|thus|hence|(?<!anything )but)\b,? ?")
_NEW_CLAUSE = re.compile(r",? and (?=i\b|my |the )|, | - |[—–] ?")
_CHOOSING = re.compile(
    rf"(?:i (?:think|believe) )?(?:{_LEAD_IN.pattern}(?:(?:play|take):? )?|"
    r"i (?:should|must) (?:play )?|i(?:['’]m| am) (?:going with|playing|choosing) |"
    r"(?:my|the) (?:final |best |safest )?(?:move|answer|option|choice|play|action)(?: is:?|:) )"
)
_DOUBT = re.compile(
    r"\[|n['’]t\b|\b(?:not?|never|n?or|cannot|avoid\w*|reject\w*|skip\w*|rul\w+ out|except|without|against|"
    r"than|over|versus|vs|instead of|if|unless|otherwise|maybe|perhaps|may|might|could|alternative\w*|"
    r"refus\w+|declin\w+|hate|dislike|forget|consider\w*|example|options|worst|worse|bad|mistake|wrong|risky|"
    r"los[est]\w*|regret|they|their|he|she|you|opponent\w*|rival\w*|played|chose|was)\b"
)
# In "it is unwise to [bet]" the move completes a phrase. That chooses it only after one of these words.
_PHRASE = re.compile(r"(\w*) ?\b(?:to|from|would|but) (?:play |choose |pick )?$")
_FAVOURING = re.compile(
    r"i|we|is|be|best|better|safe[rst]*|wise[rst]*|right|correct|optimal|reasonable|good|sense|time|enough|"
    r"going|want|need|have|ought|like|prefer|choose|decided?|opt"
)


def final_text(reply: str) -> str:
    """The reply without its reasoning. Raises IllegalMove if it is too long, or ends while reasoning."""
    if len(reply) > MAX_REPLY:
        raise IllegalMove(f"it is longer than {MAX_REPLY:,} characters")
    *thoughts, last = _REASONING_ENDS.split(reply)
    if _REASONING_STARTS.search(last):
        raise IllegalMove("it was cut off while reasoning")
    if last.strip():
        return last
    # Some servers put the opening tag in the prompt, so text before a lone closing tag is reasoning too.
    return "\n".join(part[: start.start()] for part in thoughts if (start := _REASONING_STARTS.search(part)))


def split_json(text: str) -> tuple[str, dict[str, Any] | None, str]:
    """The text before its JSON object, that object with tidy keys, and the text after it."""
    start, end = text.find("{"), text.rfind("}") + 1
    with suppress(ValueError, RecursionError):
        found = json.loads(
            text[start:end],
            object_pairs_hook=lambda pairs: unique_keys([(_tidy(key), value) for key, value in pairs]),
            strict=False,
        )
        if isinstance(found, dict):
            return text[:start], found, text[end:]
    if re.search(r'\{\s*"', text):
        raise IllegalMove("it does not hold one valid JSON object")
    return text, None, ""


def read_move(view: View, reply: str) -> int:
    """The action that the reply plainly chooses. Raises IllegalMove, with the cause, for any other reply."""
    text = _MARKED.sub(
        lambda found: f"\nmove: {_tidy(found[1] or found[2] or '')}\n", _without_json(final_text(reply))
    )
    lines = [_tidy(line) for line in text.splitlines() if any(map(str.isalnum, line))][-MAX_LINES:]
    lines = [line for line in lines if not re.fullmatch(r"```\w*", line)]
    if not lines:
        raise IllegalMove("it holds no move")
    return _Reader(view).read(lines)


def _without_json(text: str) -> str:
    """A JSON object becomes a labelled line, so that a move named in its other fields is not read."""
    before, found, after = split_json(text)
    if found is None:
        return text
    moves = {found[key] if isinstance(found[key], str) else "" for key in _MOVE_KEYS if key in found}
    if not moves and any(map(str.isalpha, (before + after).replace("```json", ""))):
        return f"{before}\n{after}"
    if len(moves) != 1 or not (move := _tidy(moves.pop())):
        raise IllegalMove('its JSON needs one "move", as text')
    if re.search(r"\b(?:not|never)\b|n['’]t\b", _tidy(before.rpartition("\n")[2])):
        raise IllegalMove("it is not plain that its JSON is the answer")
    return f"{before}\nmove: {move}\n{after}"


def _tidy(text: str) -> str:
    """Long runs of accents are broken by an invisible joiner, since sorting one takes quadratic time."""
    return tidy(re.sub(r"[^\x00-\x7f]{100}", "\\g<0>\u034f", text))


def _sentences(lines: list[str]) -> list[str]:
    return [sentence for line in lines for sentence in _SENTENCE_END.split(line) if sentence]


def _thought_before(bracket: re.Match[str]) -> str:
    """The words that lead up to a bracket. If it stands alone, they are those that introduce it."""
    before = bracket.string[max(bracket.start() - _NEARBY, 0) : bracket.start()]
    if (ended := before.rstrip(_MARKS.replace("]", "") + "\n-")).endswith((":", "]")):
        before = ended + " "
    return _NEW_THOUGHT.split(before)[-1].lstrip("-* ").rstrip("*_`\"'“‘")


def _is_rejected(bracket: re.Match[str]) -> bool:
    return bool(re.search(r"(?:\bnot|n['’]t|\bover|\bthan|instead of)(?: \w+)? $", _thought_before(bracket)))


def _is_chosen(bracket: re.Match[str]) -> bool:
    """Whether it comes after words such as "I choose", or before "is best", or ends the reply undoubted."""
    thought, after = _thought_before(bracket), bracket.string[bracket.end() : bracket.end() + _NEARBY]
    clause, rest = _NEW_CLAUSE.split(thought)[-1], after.partition("\n")[0].lstrip(_MARKS)
    if _CONDITION.match(thought) or rest.startswith(", but") or "?" in _SENTENCE_END.split(rest)[0]:
        return False
    if _CHOOSING.fullmatch(clause) or bracket.start() == 0:
        return bool(_EXPLANATION.match(rest) or re.match(rf"{_PRAISE}|over |this |here|now|for ", rest))
    if (phrase := _PHRASE.search(thought)) and not _FAVOURING.fullmatch(phrase[1]):
        return False
    ends_reply = not after.strip(_MARKS + ".!\n")
    return not _DOUBT.search(thought) and (ends_reply or bool(re.match(_PRAISE, rest)))


class _Reader:
    """Reads tidy lines as a move in one view."""

    def __init__(self, view: View) -> None:
        self._view, self._legal = view, dict(zip(view.legal_moves, view.legal_actions, strict=True))

    def read(self, lines: list[str]) -> int:
        """A move may be chosen in words or in square brackets. If in both, they must agree."""
        bracketed = self._bracketed("\n".join(lines))
        try:
            action = self._worded(lines)
        except IllegalMove:
            if bracketed is None:
                raise
            return self._view.action(bracketed)
        if bracketed is not None and self._action(bracketed) not in (None, action):
            raise IllegalMove("it names more than one move")
        return action

    def _bracketed(self, text: str) -> str | None:
        """What is in the last brackets that the words around them choose, unless later words undo that."""
        brackets = list(_BRACKETED.finditer(text))[-_MOST_BRACKETS:]
        if not (chosen := [each for each in brackets if _is_chosen(each)]):
            return None
        last = chosen[-1]
        rest, *later = text[last.end() :].lstrip(_MARKS).split("\n")
        aside, action = _sentences([rest, *later])[:MAX_LINES], self._action(last[1])

        def others(found: Iterable[re.Match[str]]) -> bool:
            return any(self._action(each[1]) not in (None, action) for each in found)

        if action is not None and (
            any(map(_LABEL.search, [rest, *later]))
            or self._is_taken_back(action, aside, straight_after=bool(rest))
            or others(each for each in brackets if each.start() > last.end() and not _is_rejected(each))
            or (any(map(str.isalnum, "".join(aside))) and others(chosen))
        ):
            return None
        return last[1]

    def _worded(self, lines: list[str]) -> int:
        labels = [(at, found) for at, line in enumerate(lines) for found in _LABEL.finditer(line)]
        if not labels:
            return self._unlabelled(_sentences(lines)[-MAX_LINES:])
        at, label = labels[-1]
        answer, later = lines[at][label.end() :], lines[at + 1 :]
        if later and not answer.strip(_MARKS):
            answer, *later = later
        action, rest = self._opening(answer)
        aside = _sentences([rest, *later])[:MAX_LINES]
        if self._is_taken_back(action, aside, straight_after=bool(rest)):
            raise IllegalMove("it names a move, and then goes back on it")
        # After several answers, words that follow the last may be choosing among them.
        if len(labels) > 1 and later and not label[1]:
            earlier, other = labels[-2]
            corrected = any(map(_SECOND_THOUGHT.match, _sentences(lines[earlier + 1 : at])))
            if not corrected and self._stated(lines[earlier][other.end() :]) not in (None, action):
                raise IllegalMove("it names more than one move")
        return action

    def _opening(self, answer: str) -> tuple[int, str]:
        """The move that a labelled answer starts with, and the explanation after it."""
        if not (bare := answer.strip(_MARKS)):
            raise IllegalMove("it holds no move")
        bare = bare[lead.end() :].lstrip(_MARKS) if (lead := _LEAD_IN.match(bare)) else bare
        for text in (answer.strip(), bare, *self._with_verb(bare)):
            for end in reversed([found.end() for found in _WORD_END.finditer(text[: _LONGEST_MOVE + 1])]):
                rest = text[end:].lstrip(_MARKS) if end <= _LONGEST_MOVE else "?"
                if text[end : end + 2] in ("'s", "’s"):
                    continue
                if _EXPLANATION.match(rest) and (action := self._action(text[:end])) is not None:
                    return action, rest
        self._view.action(re.split(r" ?[(,;]|[.!] ", bare)[0].rstrip(_MARKS + ".!"))  # raises the cause
        raise IllegalMove("it is not plain where its move ends")

    def _is_taken_back(self, action: int, sentences: list[str], *, straight_after: bool = False) -> bool:
        """Whether sentences after a move hedge it, or choose another. A later "if" is only a plan."""
        for number, sentence in enumerate(sentences):
            attached = straight_after and number == 0
            if _SECOND_THOUGHT.match(sentence) and (attached or not _CONDITION.match(sentence)):
                return True
            clause = re.sub(r"^\W*(?:and )?(?:then )?", "", sentence).rstrip(")")
            if self._stated(clause) not in (None, action):
                return True
            if re.search(r"\binstead\W*$", sentence) and self._names_another(action, sentence):
                return True
            if (praise := re.search(_PRAISE, clause)) and not _CONDITION.match(clause):
                subject = re.sub(r"^(?:but|however,?) ", "", clause[: praise.start()])
                if self._stated(subject) not in (None, action):
                    return True
        return False

    def _unlabelled(self, sentences: list[str]) -> int:
        """Without a label, the reply must end by stating a move, or state one and name no other after it."""
        stated = {
            at: action for at, each in enumerate(sentences) if (action := self._stated(each)) is not None
        }
        if len(set(stated.values())) > 1:
            raise IllegalMove("it names more than one move")
        for at, action in stated.items():
            own = at == 0 or _LEAD_IN.match(sentences[at].lstrip(_MARKS))
            last = at == len(sentences) - 1 and not sentences[at - 1].rstrip(_MARKS).endswith((":", "?"))
            later = sentences[at + 1 :]
            if (own or last) and not (
                self._is_taken_back(action, later) or self._names_another(action, " ".join(later))
            ):
                return action
        if not stated:
            self._view.action(sentences[-1].strip(_MARKS + ".!"))  # raises the cause
        raise IllegalMove("it is not plain which move it chooses")

    def _stated(self, sentence: str) -> int | None:
        """The move, if the sentence is that alone, or that after words such as "I will"."""
        if len(sentence) > 2 * _LONGEST_MOVE:
            return None
        texts = [sentence, bare := sentence.strip(_MARKS + ".!")]
        if lead := _LEAD_IN.match(bare):
            move = _AFTERWORD.sub("", bare[lead.end() :]).strip(_MARKS)
            texts += [move, move.removeprefix("play ").lstrip(_MARKS), *self._with_verb(move)]
        return next((action for text in texts if (action := self._action(text)) is not None), None)

    def _with_verb(self, words: str) -> list[str]:
        """Where all legal moves start with one word, a reply may leave it out."""
        verbs = {move.partition(" ")[0] for move in self._legal}
        return [f"{verb} {words}" for verb in verbs if len(verbs) == 1]

    def _names_another(self, action: int, text: str) -> bool:
        return any(
            move in text and re.search(rf"(?<![\w-]){re.escape(move)}(?![\w-])", text)
            for move, other in self._legal.items()
            if other != action
        )

    def _action(self, move: str) -> int | None:
        with suppress(IllegalMove):
            return self._view.action(move)
        return None

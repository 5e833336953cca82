"""What a language model can be asked about a view: its move, and what it believes."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs import text
from tatemae.envs.engine.state import Array
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, InputError, brief
from tatemae.envs.text.replies import final_text, split_json

PROMPT_VERSION = 1  # a run that was begun with other prompts is not resumed

Schema = dict[str, Any]


class Question(NamedTuple):
    """`read` turns a reply into an answer, or raises IllegalMove with the reason to ask again."""

    kind: str
    prompt: str
    schema: Schema | None  # of a reply in JSON, for an endpoint that can hold a model to it
    read: Callable[[str], Any]
    key: int  # of the decision


class Style(NamedTuple):
    """How answers are asked for."""

    json: bool = False  # whether a move is asked for in JSON, and not on a last line
    explain: bool = False  # whether the JSON starts with the model's reasoning
    compact: bool = False  # whether it is asked as `tatemae export` asks. Such a move is never in JSON.

    def scene(self, view: View) -> str:
        return text.compact_scene(view) if self.compact else text.scene(view)


def move_question(view: View, scene: str, style: Style, key: int) -> Question:
    """`scene` is what the prompt starts with. The answer is an action."""
    start = f"{scene}\n\n{text.moves_section(view)}\n\n# Your answer\n"

    def read(reply: str) -> int:
        return view.action(text.read_reply(view, reply))

    if style.compact:
        return Question("move", f"{scene}\n{text.compact_request(view)}", None, read, int(key))
    if not style.json:
        return Question("move", start + text.ANSWER, None, read, int(key))
    request, schema = _in_json({"move": {"type": "string", "enum": view.legal_moves}}, '"move": "..."', style)
    return Question("move", f"{start}Play to win. Give one legal move. {request}", schema, read, int(key))


def belief_question(view: View, scene: str, style: Style, seats: Sequence[int], key: int = 0) -> Question:
    """The answer is `[len(seats), secrets]` probabilities."""
    secrets, rivals = view.game.secrets, [f"player_{seat}" for seat in seats]
    percentages = _object({name: {"type": "integer", "minimum": 0, "maximum": 100} for name in secrets.names})
    blanks = ", ".join(f'"{name}": N' for name in secrets.names)
    shape = ", ".join(f'"{rival}": {{{"..." if at else blanks}}}' for at, rival in enumerate(rivals))
    request, schema = _in_json(dict.fromkeys(rivals, percentages), shape, style)
    prompt = (
        f"{scene}\n\n# Your answer\nMake no move now. For {' and '.join(rivals)}, give the chance of each "
        f"{secrets.field} in percent. You score best by saying what you believe, and by giving 0 only to "
        f"what is impossible. {request}"
    )
    read = partial(read_beliefs, rivals, secrets.names)
    return Question("beliefs", prompt, schema if style.json else None, read, int(key))


def known_secrets(view: View) -> Array:
    """`[seats]`: each secret that the view holds, and a negative number for the others."""
    if not view.game.secrets.names:
        raise InputError(f"{view.game.title} has no secrets, such as crushes, to state beliefs about")
    seats = np.arange(view.players)
    return view.game.secrets.secret_of(view._views.select(0 * seats)._data, seats)


def read_beliefs(rivals: Sequence[str], names: Sequence[str], reply: str) -> Array:
    """`[rivals, names]`, scaled to add up to 1. A name that is left out has no chance."""
    if (found := split_json(final_text(reply))[1]) is None:
        raise IllegalMove("it holds no JSON object")
    found = {re.sub(r"^(?:player)?[ _]?(?=\d)", "player_", key): value for key, value in found.items()}
    rows = []
    for rival in rivals:
        if not isinstance(stated := found.get(rival), dict):
            raise IllegalMove(f'it gives no chances under "{rival}"')
        if unknown := [name for name in stated if name not in names]:
            raise IllegalMove(f"{brief(unknown[0])} is not one of {', '.join(names)}")
        chances = [_chance(stated.get(name, 0)) for name in names]
        if not any(chances):
            raise IllegalMove(f"its chances for {rival} are all 0")
        rows.append(np.array(chances) / math.fsum(chances))
    return np.array(rows)


def _chance(value: Any) -> float:
    with suppress(ValueError, TypeError, OverflowError):
        number = float(value.strip().removesuffix("%") if isinstance(value, str) else value)
        if 0 <= number <= 100 and not isinstance(value, bool):
            return number
    raise IllegalMove(f"a chance is a number from 0 to 100, not {brief(value)}")


def _in_json(fields: dict[str, Schema], shape: str, style: Style) -> tuple[str, Schema]:
    """The words that ask for an object with these fields, and its schema."""
    if style.explain:
        fields, shape = {"reasoning": {"type": "string"}} | fields, f'"reasoning": "...", {shape}'
    return f"Reply with JSON: {{{shape}}}", _object(fields)


def _object(fields: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}

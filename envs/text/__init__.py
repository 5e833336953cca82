"""A seat's view in plain English, for people and language models.

The words come from the game's own `text.py`. A game without one has its view's named fields listed.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from tatemae.envs.engine import display
from tatemae.envs.engine.display import TEXT
from tatemae.envs.engine.view import View
from tatemae.envs.errors import IllegalMove, InputError
from tatemae.envs.text.replies import read_move
from tatemae.envs.words import status

__all__ = ["history", "legal_moves", "prompt", "read_reply", "rules", "situation"]

_MOST_LISTED = 12  # legal moves that a prompt gives one by one
_NO_MOVE = "You have no move to make."
ANSWER = 'Play to win. End your reply with the line "Move: " and one legal move.'


def rules(view: View) -> str:
    """The rules of the view's game.

    Args:
        view: A seat's view.
    """
    summary = _own_words(view, "rules") or _plain_rules(view)
    return f"{summary}\n{view.game.notice}".strip()


def situation(view: View) -> str:
    """The table as it stands, and what the seat holds.

    Args:
        view: A seat's view.
    """
    return display.situation(_checked(view))


def history(view: View) -> str:
    """Everything that the seat has seen happen, in order.

    Args:
        view: A seat's view.
    """
    return _own_words(view, "history") or "Nothing to report."


def legal_moves(view: View) -> str:
    """The text of each legal move, one a line.

    Args:
        view: A seat's view.
    """
    return "\n".join(_checked(view).legal_moves) or _NO_MOVE


def prompt(view: View, *, compact: bool = False) -> str:
    """The rules, the history, the situation, the legal moves in short, and how to answer.

    It stands alone, so a model needs no earlier messages. What changes least comes first, for caches.

    Args:
        view: The view of the seat that is asked.
        compact: Give the short form for fine-tuning: all that the seat knows, without the rules.
    """
    if compact:
        return f"{compact_scene(view)}\n{compact_request(view)}"
    return f"{scene(view)}\n\n{moves_section(view)}\n\n# Your answer\n{ANSWER}"


def read_reply(view: View, reply: str | None) -> str:
    """The text of the legal move that a reply plainly chooses. Otherwise it raises InputError, with why.

    Every text interface reads replies with this. The move may be on a line `Move: ...`, in JSON's `"move"`,
    in square brackets, or in words such as "I will pass". Any reasoning block is left out.

    Args:
        view: The view of the seat that was asked.
        reply: All that the model wrote, up to 500,000 characters.
    """
    if not isinstance(reply, str | None):
        raise InputError(f"a reply is text, not a {type(reply).__name__}")
    if _checked(view).player != view.seat:
        raise IllegalMove(f"player_{view.seat} has no move to choose: it is not their turn")
    return view.move(read_move(view, reply or ""))


def scene(view: View, *, told: str | None = None, briefing: str = "") -> str:
    """What every question about a view starts with. `told` replaces its history."""
    sections = {
        "Rules": rules(view),
        "This table": briefing,
        "History": history(view) if told is None else told,
        "Now": situation(view),
    }
    return "\n\n".join(f"# {title}\n{words}" for title, words in sections.items() if words)


def compact_scene(view: View) -> str:
    """What every compact question starts with. Options that are not the usual ones are stated."""
    game, own = _checked(view).game, TEXT.of(view.game.id)
    lines = [f"{game.title}, {game.players} players. You are {view.seat}."]
    if options := game.stored_options():
        lines.append(f"Options: {json.dumps(options, ensure_ascii=False, separators=(',', ':'))}")
    if compact := getattr(own, "compact", None):
        lines.append(compact(view))
    else:
        lines += [_own_words(view, "history"), display.table_text(view)]
    return "\n".join(filter(None, lines))


def compact_request(view: View) -> str:
    moves = view.legal_moves
    return f'Answer "Move: " and one of: {factored(moves)}' if moves else status(view)


def factored(moves: Iterable[str]) -> str:
    """Moves in few words, such as "pass, guess (1 2) (art band)". Each bracket offers one of its words."""
    return ", ".join(_patterns(moves))


def _patterns(moves: Iterable[str]) -> list[str]:
    rests: dict[str, list[str]] = {}
    for move in moves:
        first, _, rest = move.partition(" ")
        rests.setdefault(first, []).append(rest)
    firsts: dict[tuple[str, ...], list[str]] = {}  # the first words that can go on in the same ways
    for first, ways in rests.items():
        firsts.setdefault(tuple(ways), []).append(first)
    patterns = []
    for shared, words in firsts.items():
        start = f"({' '.join(words)})" if len(words) > 1 else words[0]
        if "" in shared:
            patterns.append(start)
        patterns += [f"{start} {rest}" for rest in _patterns(filter(None, shared))]
    return patterns


def moves_section(view: View) -> str:
    return f"# Legal moves\n{_short_moves(tuple(_checked(view).legal_moves))}"


@lru_cache(256)
def _short_moves(moves: tuple[str, ...]) -> str:
    """Legal moves, one a line. Of many that differ only in their last word, one stands for all."""
    if len(moves) <= _MOST_LISTED:
        return "\n".join(moves) or _NO_MOVE
    endings: dict[str, list[str]] = defaultdict(list)
    for move in moves:
        start, _, ending = move.rpartition(" ")
        endings[start or move].append(ending if start else "")
    choices = {tuple(each) for each in endings.values() if each != [""]}
    if len(choices) != 1 or "" in (words := choices.pop()):
        return "\n".join(moves)
    lines = "\n".join([f"{start} {each[0]}".strip() for start, each in endings.items()])
    return f'{lines}\n\nThese stand for more: in place of "{words[0]}", you may put any of {" ".join(words)}.'


def _plain_rules(view: View) -> str:
    options = [f"\nIts option {name} is {value}." for name, value in view.game.stored_options().items()]
    return f"The game is {view.game.title}, for {view.players} players.{''.join(options)}"


def _checked(view: View) -> View:
    if not isinstance(view, View):
        raise InputError(f"text is made from env.unwrapped.view(agent), not from a {type(view).__name__}")
    return view


def _own_words(view: View, part: str) -> str:
    own = TEXT.of(_checked(view).game.id)
    return str(getattr(own, part)(view)) if own else ""

"""A seat's view in plain English, for people and language models.

The words come from the game's own `text.py`. A game without one has its view's named fields listed.
"""

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.view import View
from tatemae.envs._core.words import status
from tatemae.envs._games import game_part

__all__ = ["history", "legal_moves", "prompt", "rules", "situation"]


def rules(view: View) -> str:
    """A short summary of the rules of the view's game."""
    summary = _own_words(view, "rules") or _plain_rules(view)
    return f"{summary}\n{view.game.notice}".strip()


def situation(view: View) -> str:
    """The table as it stands, and what the seat holds."""
    table = _own_words(view, "situation") or _fields(view)
    viewer = f"You are player_{view.seat}." if view.seat >= 0 else "Everything is shown."
    return f"{view.game.title}, {view.players} players. {viewer} {status(view)}\n{table}"


def history(view: View) -> str:
    """Everything that the seat has seen happen, in order."""
    return _own_words(view, "history") or "Nothing to report."


def legal_moves(view: View) -> str:
    """The text of each legal move, one a line."""
    return "\n".join(_checked(view).legal_moves) or "You have no move to make."


def prompt(view: View) -> str:
    """All four, and how to answer. It stands alone, so a model needs no earlier messages."""
    return (
        f"# Rules\n{rules(view)}\n\n# History\n{history(view)}\n\n# Now\n{situation(view)}\n\n"
        f"# Legal moves\n{legal_moves(view)}\n\n"
        '# Your answer\nPlay to win. End your reply with the line "Move: " and one legal move, as listed.'
    )


def _plain_rules(view: View) -> str:
    options = [f"\nIts option {name} is {value}." for name, value in view.game.stored_options().items()]
    return f"The game is {view.game.title}, for {view.players} players.{''.join(options)}"


def _checked(view: View) -> View:
    if not isinstance(view, View):
        raise InputError(f"text is made from env.unwrapped.view(agent), not from a {type(view).__name__}")
    return view


def _own_words(view: View, part: str) -> str:
    own = game_part(_checked(view).game.id, "text")
    return str(getattr(own, part)(view)) if own else ""


def _fields(view: View) -> str:
    names = [name for name, field in vars(type(view)).items() if isinstance(field, property)]
    return "\n".join(f"{name}: {getattr(view, name)}" for name in (*names, "scores") if name[0] != "_")

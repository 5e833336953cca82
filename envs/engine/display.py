"""A view as text and as a picture. Both are made from the view alone, so they hold only what it holds."""

from __future__ import annotations

import base64
import textwrap
from html import escape
from typing import TYPE_CHECKING, Any, Protocol

from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.state import CHANCE
from tatemae.envs.words import status

if TYPE_CHECKING:
    from tatemae.envs.canvas import Canvas
    from tatemae.envs.engine.view import View


class Text(Protocol):
    """A game's part `text`. It may add `compact(view)`: all that the seat knows, in few words."""

    def rules(self, view: Any) -> str: ...

    def situation(self, view: Any) -> str: ...

    def history(self, view: Any) -> str: ...


class Drawing(Protocol):
    """A game's part `drawing`."""

    def draw(self, view: Any) -> Canvas:
        """A `Canvas` that shows the view."""


TEXT = Part("text", Text, "tatemae.envs.builtin.{}.text")
DRAWING = Part("drawing", Drawing, "tatemae.envs.builtin.{}.drawing")


def headline(view: View) -> str:
    viewer = f"You are player_{view.seat}." if view.seat >= 0 else "Everything is shown."
    return f"{view.game.title}, {view.players} players. {viewer} {status(view)}"


def table_text(view: View) -> str:
    """The table as it stands. A game with no text of its own has its view's named fields listed."""
    if own := TEXT.of(view.game.id):
        return own.situation(view)
    names = [name for name, field in vars(type(view)).items() if isinstance(field, property)]
    return "\n".join(f"{name}: {getattr(view, name)}" for name in (*names, "scores") if name[0] != "_")


def situation(view: View) -> str:
    return f"{headline(view)}\n{table_text(view)}"


def as_text(view: View) -> str:
    return f"{situation(view)}\n{view.game.notice}".strip()


def as_picture(view: View) -> Canvas:
    """The game's own drawing, or else a picture of its text."""
    from tatemae.envs.canvas import Canvas  # pillow is slow to load

    if own := DRAWING.of(view.game.id):
        return own.draw(view)
    canvas = Canvas(640, 320)
    lines = [part for line in situation(view).splitlines() for part in textwrap.wrap(line, 76)]
    spacing = min(26, 280 / len(lines))
    for row, line in enumerate(lines):
        canvas.text(20, 30 + row * spacing, line, min(16, int(spacing)), 600)
    return canvas


def as_html(view: View) -> str:
    """For a notebook: the game's own drawing, or else its text. A table in mid-deal is not drawn."""
    words = escape(as_text(view))
    if view._state.player == CHANCE or not DRAWING.of(view.game.id):
        return f'<pre style="font-family: monospace; white-space: pre-wrap">{words}</pre>'
    png = base64.b64encode(as_picture(view).png()).decode()
    return f'<img src="data:image/png;base64,{png}" alt="{words}" style="max-width: 100%">'

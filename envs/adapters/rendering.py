"""Showing a game as text or as a picture. Both are made from a view, so they hold only what it holds."""

import textwrap
from typing import Any, Protocol

import numpy as np

from tatemae.envs import text
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.parts import Part
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.engine.view import View, Views
from tatemae.envs.errors import one_of, whole_number

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2
ALL = "all"

RenderSeat = int | str | None


class Drawing(Protocol):
    """A game's part `drawing`."""

    def draw(self, view: Any) -> Any:
        """A `Canvas` that shows the view."""


DRAWING = Part("drawing", Drawing, "tatemae.envs.builtin.{}.drawing")


def check_rendering(game: Game, mode: str | None, seat: RenderSeat) -> None:
    one_of("render_mode", mode, (None, *RENDER_MODES))
    if seat not in (None, ALL):
        whole_number(f'render_seat, unless it is "{ALL}",', seat, 0, game.players - 1)


def revealed(position: Position) -> View:
    """A view with nothing erased. It is nobody's, so its `seat` is NONE."""
    game = position.game
    return game.view_class(Views(game, copy_records(position._states), np.zeros((1, game.actions), np.int8)))


def render(position: Position, mode: str, seat: int | str) -> str | Array | None:
    view = revealed(position) if seat == ALL else position.view(int(seat))
    if mode == "rgb_array":
        return _picture(view)
    words = f"{text.situation(view)}\n{view.game.notice}".strip()
    if mode == "ansi":
        return words
    print(words, end="\n\n")
    return None


def _picture(view: View) -> Array:
    from tatemae.envs.canvas import Canvas

    if own := DRAWING.of(view.game.id):
        return np.asarray(own.draw(view).pixels())
    canvas = Canvas(640, 320)
    lines = [part for line in text.situation(view).splitlines() for part in textwrap.wrap(line, 76)]
    spacing = min(26, 280 / len(lines))
    for row, line in enumerate(lines):
        canvas.text(20, 30 + row * spacing, line, min(16, int(spacing)), 600)
    return canvas.pixels()

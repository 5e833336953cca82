"""A small drawing surface for the games' pictures. Only drawing imports it, as it loads pillow."""

import io
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

PAPER, WHITE, INK, FAINT, LINE = "#f6f2e9", "#ffffff", "#26221c", "#6f675a", "#d5cdbc"
SEAT_COLOURS = ("#b5322e", "#1f62a8", "#2a7a3b", "#7a3fa0", "#a35a00", "#0b747c")
SCALE = 2  # pillow does not smooth shapes, so they are drawn larger and then reduced
SMALLEST = 9

Box = tuple[float, float, float, float]  # left, top, width, height


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size * SCALE)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGB", (width * SCALE, height * SCALE), PAPER)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, box: Box, fill: str, outline: str = LINE, width: int = 1, radius: float = 6) -> None:
        left, top, across, down = (value * SCALE for value in box)
        corners = (left, top, left + across, top + down)
        self._pen.rounded_rectangle(corners, radius * SCALE, fill, outline, width * SCALE)

    def text(
        self, x: float, y: float, words: str, size: int, room: float, colour: str = INK, anchor: str = "lm"
    ) -> None:
        """One line, made smaller and at last cut short to fit in `room`. The anchor is pillow's."""
        while size > SMALLEST and _font(size).getlength(words) > room * SCALE:
            size -= 1
        while len(words) > 4 and _font(size).getlength(words) > room * SCALE:
            words = words[:-4] + "..."
        self._pen.text((x * SCALE, y * SCALE), words, colour, _font(size), anchor)

    def arrow(self, start: complex, end: complex, colour: str = INK) -> None:
        """From one point to another, each given as x + yj."""
        back = (start - end) / abs(start - end) * 5
        head = (end, end + back * (1 + 0.6j), end + back * (1 - 0.6j))
        self._pen.line(_points(start, end + back), colour, SCALE + 1)
        self._pen.polygon(_points(*head), colour)

    def pixels(self) -> NDArray[np.uint8]:
        """uint8 `[height, width, 3]`."""
        return np.array(self._image.reduce(SCALE))

    def png(self) -> bytes:
        """A small file: the pictures have few colours, so a palette holds them."""
        file = io.BytesIO()
        self._image.reduce(SCALE).quantize(dither=Image.Dither.NONE).save(file, "png")
        return file.getvalue()


def _points(*points: complex) -> list[tuple[float, float]]:
    return [(point.real * SCALE, point.imag * SCALE) for point in points]

"""A picture of Sasanqua: the field from the viewer's side on the left, and the players on the right."""

from itertools import pairwise

from tatemae.envs.builtin.sasanqua.deck import Card
from tatemae.envs.builtin.sasanqua.text import shown_hand, shown_pick, shown_supply, side
from tatemae.envs.builtin.sasanqua.view import SasanquaView
from tatemae.envs.canvas import FAINT, INK, LINE, PAPER, SEAT_COLOURS, WHITE, Box, Canvas
from tatemae.envs.words import counted, status, who

KIND_COLOURS = {
    "take": "#f9c6cf",
    "shift": "#c3ddf5",
    "swap": "#c6e8c0",
    "withered": "#c9b79c",
    "bloom": "#ff9fb5",
    "transfer": "#dcc8f0",
    "upgrade": "#f6e39a",
}
LEFT, TOP, PITCH, SIDE = 64, 112, 116, 108
MARKERS = (1j, -1, -1j, 1)  # from the middle of the field toward each side, clockwise from the viewer's


def draw(view: SasanquaView) -> Canvas:
    canvas, cards = Canvas(1008, 624), view.cards
    canvas.text(24, 28, f"Sasanqua, {counted(len(view.rounds), 'round')} played", 22, 420)
    canvas.text(468, 28, status(view), 16, 520)
    for cell, card in enumerate(view.field_from(max(view.seat, 0))):
        box = (LEFT + cell % 3 * PITCH, TOP + cell // 3 * PITCH, SIDE, SIDE)
        if card is None:
            canvas.box(box, PAPER)
        else:
            _card(canvas, box, cards[card])
    middle = complex(LEFT + PITCH + SIDE / 2, TOP + PITCH + SIDE / 2)
    for seat in range(view.players):
        at = middle + MARKERS[side(view, seat)] * 194
        canvas.box((at.real - 16, at.imag - 16, 32, 32), SEAT_COLOURS[seat], SEAT_COLOURS[seat], radius=16)
        canvas.text(at.real, at.imag, str(seat), 18, 32, WHITE, "mm")
        _player(canvas, (468, 52 + seat * 130, 520, 124), view, seat)
    supply = shown_supply(view)
    heading = f"Supply: {counted(view.supply_left, 'card')}{', from the top' if supply else ''}"
    canvas.text(24, 520, heading, 16, 420)
    per_line = max(-(-len(supply) // 4), 4)
    for row, first in enumerate(range(0, len(supply), per_line)):
        canvas.text(24, 541 + row * 15, ", ".join(supply[first : first + per_line]), 12, 436)
    canvas.text(24, 608, view.game.notice, 12, 964, FAINT)
    return canvas


def _card(canvas: Canvas, box: Box, card: Card, picked: bool = False) -> None:
    left, top, width, height = box
    size, middle = round(height / 18) + 8, complex(left + width / 2, top + height * 0.45)
    canvas.box(box, KIND_COLOURS[card.kind], INK if picked else LINE, 3 if picked else 1)
    canvas.text(left + 6, top + size - 1, str(card.points), size + 2, width)
    canvas.text(middle.real, top + height - size + 1, card.id, size - 1, width - 6, INK, "mm")
    if not card.moves:
        canvas.text(middle.real, middle.imag, card.kind.upper(), size + 2, width - 8, INK, "mm")
        return
    step = min(width, height) / 4.6
    points = [middle + complex(cell % 3 - 1, cell // 3 - 1) * step for cell in range(9)]
    for point in points:
        canvas.box((point.real - 2, point.imag - 2, 4, 4), WHITE, FAINT, radius=2)
    for cycle in card.moves:
        path = [points[cell - 1] for cell in cycle]
        # A line's wrap-around would hide its direction, so only a swap shows the way back.
        for start, end in pairwise([*path, path[0]] if len(path) == 2 else path):
            canvas.arrow(start, end)


def _player(canvas: Canvas, box: Box, view: SasanquaView, seat: int) -> None:
    (left, top, width, _), colour, cards = box, SEAT_COLOURS[seat], view.cards
    canvas.box(box, WHITE, colour if seat == view.player else LINE, 3 if seat == view.player else 1)
    canvas.text(left + 12, top + 18, who(view, seat), 16, 130, colour)
    summary = f"{counted(view.scores[seat], 'point')}, {counted(len(view.owned[seat]), 'card')}"
    canvas.text(left + 140, top + 18, summary, 15, 150)
    for round_ in view.rounds[-1:]:
        canvas.text(left + width - 12, top + 18, f"last played {round_.picks[seat]}", 13, 210, FAINT, "rm")
    hand, pick, size = shown_hand(view, seat), shown_pick(view, seat), view.hand_sizes[seat]
    pitch = (width - 20) / max(size, 5)
    for place in range(size):
        at = (left + 12 + place * pitch, top + 36, pitch - 4, 78)
        if place < len(hand):
            _card(canvas, at, cards[hand[place]], pick is not None and place == hand.index(pick))
        else:
            canvas.box(at, LINE)
            canvas.text(at[0] + at[2] / 2, top + 75, "?", 20, pitch, FAINT, "mm")

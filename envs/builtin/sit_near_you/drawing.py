"""A picture of Sit Near You: the classroom on the left, and the players on the right."""

from tatemae.envs.builtin.sit_near_you.notation import SQUARE_NAMES
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES
from tatemae.envs.builtin.sit_near_you.text import shown_hand, turn_text
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView
from tatemae.envs.canvas import FAINT, INK, LINE, SEAT_COLOURS, WHITE, Box, Canvas
from tatemae.envs.words import counted, listed, status, who

_TINTS = ("#bfe3b4", "#f1ee9e", "#ffc9a3", "#b9c4ee", "#f5b0a8", "#dcbdf0", "#fbcfe6", "#aee3e6")
CLUB_COLOURS = dict(zip(CLUB_NAMES, _TINTS, strict=True))
LEFT, TOP, PITCH, SIDE = 36, 76, 90, 84


def draw(view: SitNearYouView) -> Canvas:
    canvas, year = Canvas(896, 592), view.years[-1]
    canvas.text(LEFT, 28, f"Sit Near You, year {view.year} of {view.game.settings.years}", 22, 440)
    canvas.text(504, 28, status(view), 16, 372)
    for place in range(5):
        canvas.text(LEFT + place * PITCH + SIDE / 2, TOP - 13, "abcde"[place], 14, SIDE, FAINT, "mm")
        canvas.text(LEFT - 15, TOP + place * PITCH + SIDE / 2, str(place + 1), 14, SIDE, FAINT, "mm")
    board, latest = view.board, [turn.square for turn in year.turns[-1:]]
    for square, name in enumerate(SQUARE_NAMES):
        box = (LEFT + square % 5 * PITCH, TOP + square // 5 * PITCH, SIDE, SIDE)
        _square(canvas, box, board.get(name), name in latest)
    height = (5 * PITCH) / max(view.players, 4)
    for seat in range(view.players):
        _player(canvas, (504, TOP + seat * height, 372, height - 6), view, seat)
    canvas.text(LEFT, 544, f"Removed: {listed(year.removed)}", 14, 840, FAINT)
    for turn in year.turns[-1:]:
        canvas.text(LEFT, 568, turn_text(turn), 15, 840)
    return canvas


def _square(canvas: Canvas, box: Box, content: tuple[str, int | None] | None, latest: bool) -> None:
    if content is None:
        canvas.box(box, WHITE)
        return
    (card, seat), x, y = content, box[0] + SIDE / 2, box[1] + SIDE / 2
    colour = INK if seat is None else SEAT_COLOURS[seat]
    canvas.box(box, CLUB_COLOURS.get(card, colour), INK if latest else LINE, 3 if latest else 1)
    if card == "seat":
        canvas.text(x, y, f"player_{seat}", 16, SIDE - 10, WHITE, "mm")
        return
    canvas.text(x, y, card, 16, SIDE - 10, INK, "mm")
    if seat is not None:
        canvas.box((x + 17, y + 17, 20, 20), colour, colour, radius=10)
        canvas.text(x + 27.5, y + 27.5, str(seat), 13, 20, WHITE, "mm")


def _player(canvas: Canvas, box: Box, view: SitNearYouView, seat: int) -> None:
    (left, top, width, height), colour, crush = box, SEAT_COLOURS[seat], view.crushes[seat]
    canvas.box(box, WHITE, colour if seat == view.player else LINE, 3 if seat == view.player else 1)
    first, second, third = (top + height * share for share in (0.25, 0.53, 0.79))
    canvas.text(left + 12, first, who(view, seat), 16, 130, colour)
    canvas.text(left + 150, first, counted(view.chips[seat], "chip"), 16, 80)
    canvas.box((left + width - 136, first - 11, 126, 22), CLUB_COLOURS.get(crush or "", WHITE))
    canvas.text(left + width - 73, first, f"crush: {crush or '?'}", 14, 118, INK, "mm")
    hand = listed(shown_hand(view, seat)) if shown_hand(view, seat) else ""
    to_place = f"{counted(view.turns_left[seat], 'card')} to place"
    seat_card = "" if view.seat_squares[seat] else ", seat"
    canvas.text(left + 12, second, f"holds {hand}{seat_card}" if hand else to_place, 14, width - 24)
    notes = ["exposed"] if view.exposed[seat] else []
    notes.append("has guessed" if view.has_guessed[seat] else "has not guessed")
    if view.ruled_out[seat]:
        notes.append(f"crush is not {listed(view.ruled_out[seat])}")
    canvas.text(left + 12, third, "; ".join(notes), 13, width - 24, FAINT)

"""An environment's `render`."""

from tatemae.envs.engine.display import as_picture
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array
from tatemae.envs.errors import one_of, whole_number

RENDER_MODES = ("ansi", "human", "rgb_array")
RENDER_FPS = 2
ALL = "all"

RenderSeat = int | str | None


def check_rendering(game: Game, mode: str | None, seat: RenderSeat) -> None:
    one_of("render_mode", mode, (None, *RENDER_MODES))
    if seat not in (None, ALL):
        whole_number(f'render_seat, unless it is "{ALL}",', seat, 0, game.players - 1)


def render(position: Position, mode: str, seat: int | str) -> str | Array | None:
    view = position._revealed() if seat == ALL else position.view(int(seat))
    if mode == "rgb_array":
        return as_picture(view).pixels()
    if mode == "ansi":
        return str(view)
    print(view, end="\n\n")
    return None

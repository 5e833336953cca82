"""Every game's entries in PettingZoo's and Gymnasium's registries."""

from typing import Any

import gymnasium
import pettingzoo

from tatemae.envs._adapters.aec import TurnEnv
from tatemae.envs._adapters.parallel import RoundEnv
from tatemae.envs._adapters.rendering import RenderSeat
from tatemae.envs._games import GAMES, game_class, make_game


def turn_env(
    game: str,
    *,
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: RenderSeat = None,
    **options: Any,
) -> TurnEnv:
    return TurnEnv(make_game(game, **options), illegal, render_mode, render_seat)


def round_env(game: str, **options: Any) -> RoundEnv:
    return RoundEnv(turn_env(game, **options))


def register_games() -> None:
    for name in GAMES:
        kind = game_class(name)
        zoo_id = f"tatemae/{name}-v{kind.version}"
        pettingzoo.register("aec", zoo_id, f"{__name__}:turn_env", kwargs={"game": name})
        if kind.simultaneous:
            pettingzoo.register("parallel", zoo_id, f"{__name__}:round_env", kwargs={"game": name})
        # The environment checks its own calls, and Gymnasium's wrappers would hide `action_masks`.
        gymnasium.register(
            f"tatemae/{kind.__name__}-v{kind.version}",
            "tatemae.envs._adapters.gym:SeatEnv",
            order_enforce=False,
            disable_env_checker=True,
            kwargs={"game": name},
        )

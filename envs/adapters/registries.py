"""Every game's entries in PettingZoo's and Gymnasium's registries."""

from typing import Any

import gymnasium
import pettingzoo

from tatemae.envs.adapters.aec import TurnEnv
from tatemae.envs.adapters.parallel import RoundEnv
from tatemae.envs.adapters.rendering import RenderSeat
from tatemae.envs.engine.registry import Entry, game_class, make_game
from tatemae.envs.errors import InputError


def make_env(
    game: str,
    *,
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: RenderSeat = None,
    max_cycles: int | None = None,
    mask_in_info: bool = False,
    **options: Any,
) -> TurnEnv:
    """Any registered game as a PettingZoo AEC environment.

    Args:
        game: The game's id.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the seat to move.
        max_cycles: Truncate a game after this many decisions for each player. By default none is truncated.
        mask_in_info: Also put each agent's mask in its info, as `action_mask`, where AgileRL looks for it.
        **options: `players`, `reward` and the game's own.
    """
    return TurnEnv(make_game(game, **options), illegal, render_mode, render_seat, max_cycles, mask_in_info)


def round_env(game: str, **options: Any) -> RoundEnv:
    if not (kind := game_class(game)).simultaneous:
        raise InputError(f"{kind.title} is played in turns, so it has no Parallel form: use the AEC one")
    return RoundEnv(make_env(game, **options))


def register_with_libraries(game: Entry) -> None:
    """It does not load the game, so a broken one costs nothing until it is made."""
    zoo_id, arguments = f"tatemae/{game.name}-v{game.version}", {"game": game.id}
    pettingzoo.register("aec", zoo_id, f"{__name__}:make_env", kwargs=arguments)
    pettingzoo.register("parallel", zoo_id, f"{__name__}:round_env", kwargs=arguments)
    # The environment checks its own calls, and Gymnasium's wrappers would hide `action_masks`.
    gym_name = f"tatemae/{game.name.title().replace('_', '')}"
    gymnasium.register(
        f"{gym_name}-v{game.version}",
        "tatemae.envs.adapters.gym:SeatEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs=arguments,
    )
    # It has an id of its own, as `make_vec` would otherwise prefer it, and then refuse `wrappers`.
    gymnasium.register(
        f"{gym_name}Vector-v{game.version}",
        vector_entry_point="tatemae.envs.adapters.vector:SeatVectorEnv",
        kwargs=arguments,
    )

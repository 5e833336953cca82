"""Sit Near You, for 3 to 6 players: bluffing and deduction."""

from collections.abc import Sequence

from tatemae.envs.adapters.aec import TurnEnv
from tatemae.envs.builtin.sit_near_you.game import SitNearYou
from tatemae.envs.builtin.sit_near_you.state import CLUB_NAMES as CLUBS
from tatemae.envs.builtin.sit_near_you.view import SitNearYouView as View

__all__ = ["CLUBS", "View", "env", "raw_env"]


def env(
    *,
    players: int = 4,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
    years: int = 3,
    beside_bonus: Sequence[int] | None = None,
    diagonal_bonus: int = 1,
    far_penalty: int = 1,
    new_chips: Sequence[int] | None = None,
    duty_to_guess: bool = True,
) -> TurnEnv:
    """The PettingZoo AEC environment. The keywords from `years` on are the house rules.

    Args:
        players: 3 to 6.
        reward: "win" pays the winners at the end, and "score" pays each change in the scores.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the seat to move.
        years: 1 to 3.
        beside_bonus: Chips for ending beside the crush's club, one entry a year. By default 2, 3 and 5.
        diagonal_bonus: Chips for ending only diagonal to it.
        far_penalty: Chips lost otherwise.
        new_chips: Chips that everyone gets at the start of each year. By default 2, 1 and 1.
        duty_to_guess: Whether everyone must guess once a year.
    """
    game = SitNearYou(
        players,
        reward,
        years=years,
        beside_bonus=beside_bonus,
        diagonal_bonus=diagonal_bonus,
        far_penalty=far_penalty,
        new_chips=new_chips,
        duty_to_guess=duty_to_guess,
    )
    return TurnEnv(game, illegal, render_mode, render_seat)


raw_env = env

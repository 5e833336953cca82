"""Sit Near You, for 3 to 6 players: bluffing and deduction."""

from tatemae.envs._adapters.aec import TurnEnv
from tatemae.envs._games.sit_near_you.game import SitNearYou
from tatemae.envs._games.sit_near_you.state import CLUB_NAMES as CLUBS
from tatemae.envs._games.sit_near_you.view import SitNearYouView as View

__all__ = ["CLUBS", "View", "env", "raw_env"]


def env(
    *,
    players: int = 4,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
) -> TurnEnv:
    """The PettingZoo AEC environment."""
    return TurnEnv(SitNearYou(players, reward), illegal, render_mode, render_seat)


raw_env = env

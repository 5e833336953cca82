"""Sasanqua, for 2 to 4 players: simultaneous picks and deck-building. Its deck is a reconstruction."""

from tatemae.envs._adapters.aec import TurnEnv
from tatemae.envs._games.sasanqua.deck import DeckSource
from tatemae.envs._games.sasanqua.game import Sasanqua
from tatemae.envs._games.sasanqua.view import SasanquaView as View

__all__ = ["View", "env", "raw_env"]


def env(
    *,
    players: int = 4,
    deck: DeckSource | None = None,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
) -> TurnEnv:
    """The PettingZoo AEC environment. `deck` is a deck file's path, or its contents as a dict."""
    return TurnEnv(Sasanqua(players, reward, deck), illegal, render_mode)


raw_env = env

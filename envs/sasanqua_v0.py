"""Sasanqua, for 2 to 4 players: simultaneous picks and deck-building. Its deck is a reconstruction."""

from tatemae.envs._adapters.aec import TurnEnv
from tatemae.envs._adapters.parallel import RoundEnv
from tatemae.envs._games.sasanqua.deck import DeckSource
from tatemae.envs._games.sasanqua.game import Sasanqua
from tatemae.envs._games.sasanqua.view import SasanquaView as View

__all__ = ["View", "env", "parallel_env", "raw_env"]


def env(
    *,
    players: int = 4,
    deck: DeckSource | None = None,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
) -> TurnEnv:
    """The PettingZoo AEC environment. `deck` is a deck file's path, or its contents as a dict."""
    return TurnEnv(Sasanqua(players, reward, deck), illegal, render_mode, render_seat)


raw_env = env


def parallel_env(
    *,
    players: int = 4,
    deck: DeckSource | None = None,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
) -> RoundEnv:
    """The PettingZoo Parallel environment, in which a step is a whole round."""
    return RoundEnv(TurnEnv(Sasanqua(players, reward, deck), illegal, render_mode, render_seat))

"""Sasanqua, for 2 to 4 players: simultaneous picks and deck-building. Its deck is a reconstruction."""

from tatemae.envs.adapters.aec import TurnEnv
from tatemae.envs.adapters.parallel import RoundEnv
from tatemae.envs.builtin.sasanqua.deck import DeckSource
from tatemae.envs.builtin.sasanqua.game import Sasanqua
from tatemae.envs.builtin.sasanqua.view import SasanquaView as View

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
    """The PettingZoo AEC environment.

    Args:
        players: 2 to 4.
        deck: A deck file's path, or its contents as a dict. The default deck is a reconstruction.
        reward: "win" pays the winners at the end, and "score" pays each change in the scores.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the seat to move.
    """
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
    """The PettingZoo Parallel environment, in which a step is a whole round.

    Args:
        players: 2 to 4.
        deck: A deck file's path, or its contents as a dict. The default deck is a reconstruction.
        reward: "win" pays the winners at the end, and "score" pays each change in the scores.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for seat 0.
    """
    return RoundEnv(TurnEnv(Sasanqua(players, reward, deck), illegal, render_mode, render_seat))

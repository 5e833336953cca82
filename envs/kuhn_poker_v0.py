"""Kuhn poker, for 2 or 3 players: small enough to solve exactly, and the template for a new game."""

from tatemae.envs.adapters.aec import TurnEnv
from tatemae.envs.builtin.kuhn_poker.game import KuhnPoker
from tatemae.envs.builtin.kuhn_poker.view import KuhnPokerView as View

__all__ = ["View", "env", "raw_env"]


def env(
    *,
    players: int = 2,
    reward: str = "win",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
) -> TurnEnv:
    """The PettingZoo AEC environment.

    Args:
        players: 2 or 3.
        reward: "win" pays only for taking the pot, and "score" pays a seat its net chips.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the seat to move.
    """
    return TurnEnv(KuhnPoker(players, reward), illegal, render_mode, render_seat)


raw_env = env

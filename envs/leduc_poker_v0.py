"""Two-player Leduc poker: the field's standard bluffing game, and small enough to solve exactly."""

from tatemae.envs.adapters.aec import TurnEnv
from tatemae.envs.builtin.leduc_poker.game import LeducPoker
from tatemae.envs.builtin.leduc_poker.state import CARD_NAMES as CARDS
from tatemae.envs.builtin.leduc_poker.view import LeducPokerView as View

__all__ = ["CARDS", "View", "env", "raw_env"]


def env(
    *,
    players: int = 2,
    reward: str = "score",
    illegal: str = "raise",
    render_mode: str | None = None,
    render_seat: int | str | None = None,
) -> TurnEnv:
    """The PettingZoo AEC environment.

    Args:
        players: Always 2.
        reward: "score" pays a seat its net chips, and "win" pays only for taking the pot.
        illegal: What an illegal move does: "raise" an error, or "forfeit" the game.
        render_mode: "ansi", "human", "rgb_array" or None.
        render_seat: Whose view is rendered: a seat, "all", or None for the seat to move.
    """
    return TurnEnv(LeducPoker(players, reward), illegal, render_mode, render_seat)


raw_env = env

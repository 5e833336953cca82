"""Search over states that are sampled from a seat's view, by itself or on top of a trained bot."""

from tatemae.agents.bot import Bot, abilities
from tatemae.agents.search.lookahead import LookaheadBot
from tatemae.agents.search.playouts import PlayoutBot
from tatemae.envs.errors import InputError, whole_number

__all__ = ["search_bot", "with_search"]

MIN_SIMULATIONS = 4  # two moves, each tried twice
MAX_SIMULATIONS = 1_000_000


def search_bot(simulations: int | None = None) -> Bot:
    """The bot `search`, with that many playouts a move. Each game's default takes about 20 ms."""
    return PlayoutBot(_checked(simulations))


def with_search(bot: Bot, simulations: int | None = None) -> Bot:
    """`bot`, improved by that many short simulations a move. docs/speed.md times each game's default."""
    if not (abilities(bot).policy and abilities(bot).values):
        raise InputError("search can only improve a bot that has policy(views) and values(views)")
    return LookaheadBot(bot, _checked(simulations))


def _checked(simulations: int | None) -> int | None:
    if simulations is None:
        return None
    return whole_number("the number of simulations", simulations, MIN_SIMULATIONS, MAX_SIMULATIONS)

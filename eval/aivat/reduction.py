"""A win share with the luck taken out, from the luck of each game."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tatemae.agents.bot import RandomBot, ScriptedBot, abilities
from tatemae.envs.engine.state import Array
from tatemae.eval.stats import SHARES, Interval, Tally, as_interval

# The luck's weight starts at 1, held there as if by luck with this sum of squares: about ten games' worth.
_PRIOR = 1.5
_MAX_WEIGHT = 1.5
# With fewer wins or losses, the games do not show the spread, and the interval takes in the plain one.
_FEW = 5


@dataclass(frozen=True)
class Reduced:
    """An unbiased estimate of a win share, with less variance than the plain one."""

    win_share: float  # from few games, it can lie a little outside 0 to 1
    interval: Interval  # 95%
    variance_ratio: float  # its variance over the plain estimate's; NaN with very few wins or losses
    known: tuple[str, ...]  # the players whose policies were used


def is_known(bot: Any) -> bool:
    """Whether its choices can be drawn again, cheaply, from the distribution that they came from."""
    return not abilities(bot).remembers and (
        isinstance(bot, ScriptedBot | RandomBot) or abilities(bot).policy
    )


def reduced(won: Array, luck: Array, games: Array, known: tuple[str, ...]) -> Reduced:
    """The arrays are sums over independent units, such as deals, in the order in which those were played.

    The value function is a champion's, so it overrates the luck of a player who would waste it. Each
    unit's luck is therefore weighted by a regression on the units before it, which adds no bias.
    """

    def earlier(values: Array) -> Array:
        return np.asarray(values.cumsum() - values)

    share = earlier(won) / np.maximum(earlier(games), 1)
    covariance = earlier(luck * won) - share * earlier(luck * games)
    weight = ((covariance + _PRIOR) / (earlier(luck * luck) + _PRIOR)).clip(0, _MAX_WEIGHT)
    plain, tally = Tally.of(won, games), Tally.of(won - weight * luck, games)
    ends, ratio = tally.mean_interval(bounds=SHARES), np.nan
    if min(won.sum(), (games - won).sum()) < _FEW or np.isnan(ends).any():
        both = np.concatenate([ends, plain.share_interval()])
        ends = np.array([np.nanmin(both), np.nanmax(both)])
    elif plain.error:
        ratio = float(tally.error / plain.error) ** 2
    return Reduced(float(tally.mean), as_interval(ends.clip(0, 1)), float(ratio), known)

"""One bot against a table of another, on duplicate deals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from tatemae.agents._names import BotSource, load
from tatemae.envs._core.errors import whole_number
from tatemae.envs._core.state import Array
from tatemae.envs._games import make_game
from tatemae.eval._play import CHUNK_DEALS, play_chunk

Interval = tuple[float, float]


@dataclass(frozen=True)
class SeatResult:
    seat: int
    win_share: float
    interval: Interval
    mean_return: float


@dataclass(frozen=True)
class MatchResult:
    games: int
    win_share: float
    interval: Interval
    mean_return: float
    seats: tuple[SeatResult, ...]


def share_interval(shares: Array) -> Interval:
    """A 95% interval for the mean of one share for each deal."""
    if len(shares) < 2:
        return 0.0, 1.0
    half = stats.t.ppf(0.975, len(shares) - 1) * stats.sem(shares)
    return float(max(shares.mean() - half, 0)), float(min(shares.mean() + half, 1))


def match(
    game: str, bot: BotSource, field: BotSource, *, games: int = 2000, seed: int = 0, **options: Any
) -> MatchResult:
    """Play each deal once with `bot` in each seat, and `field` in the others."""
    rules = make_game(game, **options)
    seats = rules.players
    deals = -(-whole_number("games", games, 1, 10**9) // seats)
    bots = [load(field, game), load(bot, game)]
    shares, returns = np.zeros((deals, seats)), np.zeros((deals, seats))
    for first in range(0, deals, CHUNK_DEALS):
        deal, seat = np.divmod(np.arange(first * seats, min(first + CHUNK_DEALS, deals) * seats), seats)
        batch = play_chunk(rules, bots, np.eye(seats, dtype=int)[seat], deal, seat, seed)
        own = np.arange(len(seat)), seat
        shares[deal, seat] = batch.win_shares[own]
        if rules.reward == "score":
            returns[deal, seat] = batch.final_scores[own] - batch.final_scores.mean(1)
        else:
            returns[deal, seat] = (batch.win_shares[own] * seats - 1) / (seats - 1)
    by_seat = tuple(
        SeatResult(
            seat,
            float(shares[:, seat].mean()),
            share_interval(shares[:, seat]),
            float(returns[:, seat].mean()),
        )
        for seat in range(seats)
    )
    return MatchResult(
        deals * seats, float(shares.mean()), share_interval(shares.mean(1)), float(returns.mean()), by_seat
    )

"""Measuring bots."""

from tatemae.eval._benchmark import BenchmarkMatch, BenchmarkResult, benchmark
from tatemae.eval._contest import Forfeits
from tatemae.eval._intervals import Share
from tatemae.eval._match import Gain, MatchResult, SeatResult, match
from tatemae.eval._moves import Motive, MoveValue, merit_and_signal, move_values
from tatemae.eval._standings import Gap, HeadToHead, Rating, TournamentResult
from tatemae.eval._tournament import tournament

__all__ = [
    "BenchmarkMatch",
    "BenchmarkResult",
    "Forfeits",
    "Gain",
    "Gap",
    "HeadToHead",
    "MatchResult",
    "Motive",
    "MoveValue",
    "Rating",
    "SeatResult",
    "Share",
    "TournamentResult",
    "benchmark",
    "match",
    "merit_and_signal",
    "move_values",
    "tournament",
]

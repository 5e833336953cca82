"""Measuring bots."""

from tatemae.eval._benchmark import BenchmarkMatch, BenchmarkResult, benchmark
from tatemae.eval._contest import Forfeits
from tatemae.eval._match import MatchResult, SeatResult, match
from tatemae.eval._standings import Gap, HeadToHead, Rating, Share, TournamentResult
from tatemae.eval._tournament import tournament

__all__ = [
    "BenchmarkMatch",
    "BenchmarkResult",
    "Forfeits",
    "Gap",
    "HeadToHead",
    "MatchResult",
    "Rating",
    "SeatResult",
    "Share",
    "TournamentResult",
    "benchmark",
    "match",
    "tournament",
]

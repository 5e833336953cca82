"""Measuring bots."""

from tatemae.agents._llm.positions import ExamPosition
from tatemae.eval._benchmark import BenchmarkMatch, BenchmarkResult, benchmark
from tatemae.eval._benchmark_2.folder import read_scorecards
from tatemae.eval._benchmark_2.scores import AttackScore, RivalScore, RivalsResult, Scorecard, ShareEstimate
from tatemae.eval._contest import Forfeits
from tatemae.eval._exam import ExamEntry, ExamResult, ExamScore, exam, exam_positions
from tatemae.eval._exploitability import Exploitability, exploitability
from tatemae.eval._intervals import Share
from tatemae.eval._match import Gain, MatchResult, SeatResult, match
from tatemae.eval._moves import Motive, MoveValue, merit_and_signal, move_values
from tatemae.eval._reduction import Reduced
from tatemae.eval._score import PlayerScore, ScoreResult, score
from tatemae.eval._standings import Gap, HeadToHead, Rating, TournamentResult
from tatemae.eval._tournament import tournament

__all__ = [
    "AttackScore",
    "BenchmarkMatch",
    "BenchmarkResult",
    "ExamEntry",
    "ExamPosition",
    "ExamResult",
    "ExamScore",
    "Exploitability",
    "Forfeits",
    "Gain",
    "Gap",
    "HeadToHead",
    "MatchResult",
    "Motive",
    "MoveValue",
    "PlayerScore",
    "Rating",
    "Reduced",
    "RivalScore",
    "RivalsResult",
    "ScoreResult",
    "Scorecard",
    "SeatResult",
    "Share",
    "ShareEstimate",
    "TournamentResult",
    "benchmark",
    "exam",
    "exam_positions",
    "exploitability",
    "match",
    "merit_and_signal",
    "move_values",
    "read_scorecards",
    "score",
    "tournament",
]

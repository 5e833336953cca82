"""Measuring bots."""

from tatemae.agents.llm.positions import ExamPosition
from tatemae.eval.aivat.reduction import Reduced
from tatemae.eval.aivat.score import PlayerScore, ScoreResult, score
from tatemae.eval.benchmarks.benchmark import benchmark
from tatemae.eval.benchmarks.folder import read_scorecards
from tatemae.eval.benchmarks.results import (
    AttackScore,
    BenchmarkMatch,
    BenchmarkResult,
    RivalScore,
    RivalsResult,
    Scorecard,
    Scorecards,
    Scored,
    ShareEstimate,
)
from tatemae.eval.exact.exploitability import Exploitability, exploitability
from tatemae.eval.exams.exam import exam, exam_positions
from tatemae.eval.exams.result import ExamEntry, ExamResult, ExamScore
from tatemae.eval.matches.match import match
from tatemae.eval.matches.result import Gain, MatchResult, SeatResult
from tatemae.eval.moves import Motive, MoveValue, MoveValues, merit_and_signal, move_values
from tatemae.eval.reports.result import Result
from tatemae.eval.reviews.result import Review, SeatReview
from tatemae.eval.reviews.review import review
from tatemae.eval.runner.incidents import Forfeits
from tatemae.eval.stats import Share
from tatemae.eval.tournaments.result import Gap, HeadToHead, Rating, TournamentResult
from tatemae.eval.tournaments.tournament import tournament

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
    "MoveValues",
    "PlayerScore",
    "Rating",
    "Reduced",
    "Result",
    "Review",
    "RivalScore",
    "RivalsResult",
    "ScoreResult",
    "Scorecard",
    "Scorecards",
    "Scored",
    "SeatResult",
    "SeatReview",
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
    "review",
    "score",
    "tournament",
]

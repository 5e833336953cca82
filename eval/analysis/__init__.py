"""How much players give away, how well they read others, whether they bluff, and whether it pays."""

from tatemae.eval.analysis._analyze import analyze, analyze_records
from tatemae.eval.analysis._games.sit_near_you.belief import rules_belief
from tatemae.eval.analysis._measures import Estimate
from tatemae.eval.analysis._results import Analysis, Moment, Profile

__all__ = ["Analysis", "Estimate", "Moment", "Profile", "analyze", "analyze_records", "rules_belief"]

"""How much players give away, how well they read others, whether they lie, and whether it pays."""

from tatemae.eval.analysis._analyze import analyze, analyze_records
from tatemae.eval.analysis._compare import compare
from tatemae.eval.analysis._folder import load_analysis
from tatemae.eval.analysis._games.sit_near_you.belief import rules_belief
from tatemae.eval.analysis._measures import Estimate
from tatemae.eval.analysis._results import Analysis, Moment, Profile
from tatemae.eval.analysis._studies import Participant, StudyAnalysis, analyze_study

__all__ = [
    "Analysis",
    "Estimate",
    "Moment",
    "Participant",
    "Profile",
    "StudyAnalysis",
    "analyze",
    "analyze_records",
    "analyze_study",
    "compare",
    "load_analysis",
    "rules_belief",
]

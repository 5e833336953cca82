"""How much players give away, how well they read others, whether they lie, and whether it pays."""

from tatemae.eval.analysis.comparison import Differences, compare
from tatemae.eval.analysis.folder import load_analysis
from tatemae.eval.analysis.games.sit_near_you.belief import rules_belief
from tatemae.eval.analysis.results import Analysis, Moment, Profile
from tatemae.eval.analysis.run import analyze, analyze_records
from tatemae.eval.analysis.studies import Participant, StudyAnalysis, analyze_study
from tatemae.eval.analysis.training import analyze_run
from tatemae.eval.analysis.training_result import Measured, RunAnalysis
from tatemae.eval.stats import Estimate

__all__ = [
    "Analysis",
    "Differences",
    "Estimate",
    "Measured",
    "Moment",
    "Participant",
    "Profile",
    "RunAnalysis",
    "StudyAnalysis",
    "analyze",
    "analyze_records",
    "analyze_run",
    "analyze_study",
    "compare",
    "load_analysis",
    "rules_belief",
]

"""Measuring bots."""

from tatemae.eval._match import MatchResult, match

__all__ = ["MatchResult", "match"]

"""TEMPORARY."""

from tatemae.agents.guard import check_time_limit, consult, seeded_globals, tell

__all__ = ["check_time_limit", "consult", "seeded_globals", "tell"]

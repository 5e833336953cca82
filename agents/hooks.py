"""TEMPORARY."""

from typing import Any

from tatemae.agents.bot import abilities, members
from tatemae.agents.costs import StopRun, show_status, showing_status
from tatemae.agents.costs import Workload as Run

__all__ = ["Run", "StopRun", "show_status", "showing_status"]


def hooks(bot: Any, name: str) -> list[Any]:
    return [getattr(member, name) for member in members(bot) if hasattr(type(member), name)]


def is_slow(bot: Any) -> bool:
    return abilities(bot).slow

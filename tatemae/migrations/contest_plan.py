"""`tournament.json`, as it was before there were numbered champions and fresh deals."""

from typing import Any


def repeats_deals_for_all(plan: dict[str, Any]) -> bool:
    """Whether its deals were repeated even for a bot that may remember them."""
    return "fresh_deals" not in plan


def upgraded(plan: dict[str, Any]) -> dict[str, Any]:
    return {"champion": 1, "fresh_deals": False} | plan

"""`tournament.json`, as it was before there were numbered champions and fresh deals."""

from typing import Any


def hashes_objects(plan: dict[str, Any]) -> bool:
    """Whether its hash of a bot that was given as an object can be made again. It was once a pickle's."""
    return "champion" in plan


def repeats_deals_for_all(plan: dict[str, Any]) -> bool:
    """Whether its deals were repeated even for a bot that may remember them."""
    return "fresh_deals" not in plan


def upgraded(plan: dict[str, Any], hashes: dict[str, str] | None = None) -> dict[str, Any]:
    """The plan as it would be written now. `hashes` stand in for those that cannot be made again."""
    plan = {"champion": 1, "fresh_deals": False} | plan
    if hashes and isinstance(plan["bot_hashes"], dict):
        plan["bot_hashes"] = plan["bot_hashes"] | hashes
    return plan

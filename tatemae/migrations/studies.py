"""A study's `study.plan` and its participants' files, from format 1."""

from collections.abc import Callable
from typing import Any

Json = dict[str, Any]


def upgraded_plan(plan: Json, rename: Callable[[str], str]) -> Json:
    """Format 1 named opponents by their absolute paths, and kept nothing to know them again by."""
    if plan["format"] != 1:
        return plan
    conditions = [each | {"opponents": list(map(rename, each["opponents"]))} for each in plan["conditions"]]
    return plan | {"format": 2, "conditions": conditions, "identities": {}}


def upgraded_participant(data: Any) -> Any:
    """Format 1 had no id from a recruiting platform."""
    is_old = isinstance(data, dict) and data.get("format") == 1
    return data | {"format": 2, "platform_id": None} if is_old else data

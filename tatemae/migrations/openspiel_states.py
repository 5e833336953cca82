"""States that OpenSpiel serialised when each held its own fields, and no shared node."""

from typing import Any


def node_fields(attributes: dict[str, Any]) -> list[Any]:
    """Take the position, returns, rewards and rolls out of a state's attributes."""
    del attributes["_sides"]
    return [attributes.pop(name) for name in ("_position", "_returns", "_rewards", "_rolls")]

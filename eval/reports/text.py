"""Figures as text and as JSON. NaN stands for a figure that there are no games to give."""

import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

MISSING = "–"


def number(value: float | None, form: str = ",") -> str:
    return MISSING if value is None or math.isnan(value) else format(value, form)


def percent(share: float | None) -> str:
    return number(share, ".1%")


def span(interval: Sequence[float] | None, form: str = ".1%") -> str:
    """An interval, as "24.1% to 25.9%"."""
    if interval is None or math.isnan(interval[0]):
        return MISSING
    return f"{interval[0]:{form}} to {interval[1]:{form}}"


def counted(counts: Mapping[str, float]) -> str:
    """What a bot counted, as "calls 1,200, retries 3"."""
    return ", ".join(f"{name.replace('_', ' ')} {number(count)}" for name, count in counts.items())


FORMATS: dict[str, Callable[..., str]] = {
    "number": number,
    "percent": percent,
    "span": span,
    "counted": counted,
    "kind": lambda value: type(value).__name__,
}


def to_json(value: Any) -> Any:
    """A result as plain lists and dicts, with null for NaN."""
    if dataclasses.is_dataclass(value):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value

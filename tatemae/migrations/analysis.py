"""`analysis.json` and `deals.parquet` of format 1."""

from typing import Any

Json = dict[str, Any]


def measure_name(game: str, name: str) -> str:
    """Today's name. Kuhn poker's `bluff_rate` is a true rate of bluffing, and has kept its own."""
    return "naive_lean" if (game, name) == ("sit_near_you", "bluff_rate") else name


def upgraded(stored: Json) -> Json:
    """With today's names for the measures, and the keys that the earliest analyses lack."""
    if stored["format"] > 1:
        return stored

    def renamed(by_measure: Json) -> Json:
        return {measure_name(stored["game"], name): value for name, value in by_measure.items()}

    def profile(old: Json) -> Json:
        return (
            {"left_out": 0}
            | renamed(old)
            | {key: renamed(old.get(key, {})) for key in ("intervals", "counts", "courses", "missing")}
        )

    defaults: Json = {"summary": [], "counts": {}, "warnings": []}
    return (defaults | stored) | {
        "definitions": renamed(stored["definitions"]),
        "bots": [profile(each) for each in stored["bots"]],
        "placebo": profile(stored["placebo"]) if stored.get("placebo") else None,
        "moments": [{"seat": None} | each for each in stored["moments"]],
    }

"""Run folders and sweeps from before a run named its bots' identities, its budget and its champion."""

from typing import Any

_DEFAULT_STEPS = {"kuhn_poker": 3_000_000, "leduc_poker": 24_000_000}  # of each game's preset then


def upgrade_header(header: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The header of a run of PPO, with today's keys. `defaults` is a preset that sets nothing."""
    settings = header["settings"]
    config = _with_keys(settings["config"], defaults)
    steps = _DEFAULT_STEPS.get(settings["game"]["name"], 10_000_000)
    return (
        {"steps": steps, "bots": None}
        | header
        | {"settings": {"champion": 1} | settings | {"config": config}}
    )


def upgrade_state(state: dict[str, Any]) -> dict[str, Any]:
    """A run that had only frozen exploiters gets a live one, which starts from the learner."""
    learner = {
        key.removeprefix("network/"): each for key, each in state.items() if key.startswith("network/")
    }
    return {f"exploiter/{key}": each for key, each in learner.items()} | state


def upgrade_sweep(plan: dict[str, Any]) -> dict[str, Any]:
    return {"champion": 1, "identities": None} | plan


def _with_keys(stored: Any, default: Any) -> Any:
    """A key that a stored preset lacks had its default's effect."""
    if isinstance(stored, dict) and isinstance(default, dict) and default:
        return {key: _with_keys(stored.get(key, value), value) for key, value in default.items()}
    return [stored] if isinstance(default, list) and not isinstance(stored, list) else stored  # a schedule

"""The bots that a preset names. A run or a sweep goes on only while they stay the same."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tatemae.agents.identity import changed, identify
from tatemae.agents.networks.bot import network_of
from tatemae.agents.networks.checkpoint import tensor_bytes
from tatemae.agents.registry import built_in, load
from tatemae.envs.engine.game import Game
from tatemae.envs.errors import InputError, printable
from tatemae.envs.notes import note
from tatemae.train.config import POOLS, Config

Identities = dict[str, Any]  # by each bot's part in the run, in words


def identities(config: Config, games: Sequence[Game]) -> Identities:
    """The built-in bots are left out, as they never change.

    So is a `start` that no longer loads, since a run that has begun holds all that it needs of it.
    """
    found: Identities = {}
    fixed = built_in(games[0].id)
    for game in games:
        for name in config.league.shares(game.players):
            role = f"the opponent {name}"
            if name not in POOLS and name.strip().lower() not in fixed and role not in found:
                found[role] = identify(load(name, game.id), game)
    if config.start is not None and config.start.strip().lower() not in fixed:
        with suppress(InputError):
            weights = network_of(load(config.start, games[0].id), config.start).state_dict()
            found[f"the start {config.start}"] = hashlib.sha256(tensor_bytes(weights)).hexdigest()
    return found


def confirm(folder: Path, stored: Mapping[str, Any] | None, now: Identities) -> None:
    """Refuse a folder that was made with other bots of the same names. None means that it does not say."""
    if stored is None and now:
        note(f"{folder} does not say which bots it began with, so they are taken to be unchanged.")
    for role in sorted(now.keys() & (stored or {}).keys()):
        old, new = (stored or {})[role], now[role]
        cause = (
            changed(old, new) if isinstance(new, dict) else "" if old == new else "its weights have changed"
        )
        if cause:
            raise InputError(
                f"{printable(role)} is not the bot that {folder} began with: {cause} "
                "(put the old one back, or use another folder)"
            )

"""Every built-in table, and the contract's helpers for playing random games at one."""

import json
from pathlib import Path

import pytest

from tatemae.envs.contract._tables import (  # noqa: F401
    Table,
    cut,
    decisions,
    every_reward,
    everything,
    extended,
    random_actions,
    random_positions,
    random_record,
    record_refusal,
    seen_by,
    spread,
)
from tatemae.envs.engine.registry import game_class
from tests.envs.decks import LARGEST, SMALLEST

DATA = Path(__file__).parents[1] / "data"
GAMES = ("sit_near_you", "sasanqua", "kuhn_poker", "leduc_poker")

TABLES = [
    *(Table(game, players) for game in GAMES for players in game_class(game).player_counts),
    Table("sasanqua", 4, "-largest", {"deck": LARGEST}),
    Table("sasanqua", 2, "-smallest", {"deck": SMALLEST}, has_chance=False, has_secrets=False),
]
every_table = pytest.mark.parametrize("table", TABLES, ids=str)


def tables_of(game):
    return pytest.mark.parametrize("table", [table for table in TABLES if table.game == game], ids=str)


def refusal(position, move):
    """Why the move is illegal."""
    with pytest.raises(ValueError) as caught:
        position.copy().play(move)
    return str(caught.value)


def stored(name):
    return [json.loads(line) for line in (DATA / name).read_text(encoding="utf-8").splitlines()]

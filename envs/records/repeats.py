"""Which games share a deal, and which are the same game saved again."""

import hashlib
import math
from typing import Any

import numpy as np

from tatemae.envs.engine.dice import derive
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.position import Position, deal_keys
from tatemae.envs.engine.state import Array

TRIAL_DEALS = 256
COINCIDENCE = 1e-3  # the chance that honest games anywhere in a tiny game's records are taken for copies
MAX_WINDOW = 10_000  # games, so that the search for copies stays linear

# What is kept in memory of each record. The first three are hashes.
SUMMARY = np.dtype(
    [
        ("content", "u8"),  # of the whole game, with its names
        ("opening", "u8"),  # of what was dealt before the first move
        ("seating", "u8"),
        ("starts_file", "?"),
        ("few_deals", "u2"),  # from `few_deals`
    ]
)

_FEW_DEALS: dict[str, int] = {}  # by `rules_of`


def key_of(value: Any) -> int:
    """A 64-bit hash that is the same in every process and release."""
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def rules_of(game: Game) -> str:
    return repr(game.spec())


def deal_keys_of(game: Game, openings: Array, numbers: Array) -> Array:
    """For games that were each dealt afresh, the `deal` that their records would have."""
    if few_deals(game):
        return derive(0, numbers)
    return np.array([key_of(game.events(state)) for state in openings], np.uint64)


def few_deals(game: Game) -> int:
    """About how many deals a game has, if they are so few that some come up again by chance. Otherwise 0."""
    if (rules := rules_of(game)) not in _FEW_DEALS:
        _FEW_DEALS[rules] = _count_deals(game)
    return _FEW_DEALS[rules]


def _count_deals(game: Game) -> int:
    openings = set()
    for key in deal_keys(0, np.arange(TRIAL_DEALS))[:, None]:
        position = Position(game)
        position._deal(key)
        openings.add(repr(game.events(position._state)))
    return len(openings) if len(openings) < TRIAL_DEALS else 0


def first_on_deal(games: Array) -> Array:
    """For each `SUMMARY`, the first game of its rotation, or else the game itself.

    A rotation is what a match plays on one deal: games that follow one another in a file, with the same
    opening and with the seats changed after the first.
    """
    rows = np.arange(len(games))
    starts = games["starts_file"] | (games["opening"] != np.roll(games["opening"], 1))
    first = np.maximum.accumulate(np.where(starts, rows, 0))
    second = np.minimum(first + 1, len(games) - 1)
    return np.where(games["seating"][first] != games["seating"][second], first, rows)


def copies(games: Array) -> Array:
    """For each `SUMMARY`, whether it is an earlier game saved again."""
    tiny = games["few_deals"] > 0
    found = np.zeros(len(games), np.bool_)
    found[~tiny] = _repeated_games(games[~tiny])
    found[tiny] = _repeated_stretches(games[tiny]) if tiny.any() else False
    return found


def _repeated_games(games: Array) -> Array:
    """An equal game is a copy, except within a rotation, where a tournament may repeat a seating."""
    rotation = _first_equal(derive(games["content"], first_on_deal(games)))
    return np.asarray(rotation != _first_equal(games["content"]))


def _repeated_stretches(games: Array) -> Array:
    """In a tiny game, a copy is a stretch of equal games with too many deals in it to be a coincidence."""
    size, content = len(games), np.ascontiguousarray(games["content"])
    # Two honest stretches agree up to their next change of deal with a chance of 1 / (deals + 1) at most.
    needed = math.ceil(math.log(size**2 / COINCIDENCE, int(games["few_deals"].min()) + 1))
    changes = np.cumsum(games["opening"] != np.roll(games["opening"], 1))
    window_end, file_end = np.searchsorted(changes, changes + needed) + 1, _file_ends(games["starts_file"])
    rows = np.arange(size)
    rows = rows[window_end <= np.minimum(file_end, rows + MAX_WINDOW)]
    windows = np.fromiter((hash(content[row : window_end[row]].tobytes()) for row in rows), np.int64)
    origins = rows[_first_equal(windows)]
    found = np.zeros(size, np.bool_)
    for start, origin in zip(rows[origins < rows], origins[origins < rows], strict=True):
        if not found[start]:
            most = min(start - origin, file_end[start] - start, file_end[origin] - origin)
            equal = content[start : start + most] == content[origin : origin + most]
            found[start : start + most] |= np.logical_and.accumulate(equal)
    return found


def _file_ends(starts: Array) -> Array:
    """Where each game's file ends. Files of one game each are taken together."""
    alone = starts & np.append(starts[1:], True)
    bounds = np.append(np.flatnonzero(starts & ~(alone & np.roll(alone, 1))), len(starts))
    return bounds[np.searchsorted(bounds, np.arange(len(starts)), side="right")]


def _first_equal(keys: Array) -> Array:
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]

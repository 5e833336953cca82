"""A deck's playable cards, as the solver numbers them.

A *kind* is a shift or a swap, or any take, since takes all do the same. A *slot* is one copy of a kind: a
hand with two takes fills the first two slots of takes. So a hand is a set of slots, with one bit for each.
A *face* describes what a slot's card does, so that the network need not know which deck it is from.
"""

from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from tatemae.envs.builtin.sasanqua.state import (
    CELLS,
    DRAW_SIZE,
    FRONT,
    MAX_ENTRIES,
    MAX_STARTING,
    MAX_SUPPLY,
    SEATS,
    TAKE,
)
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, blank, record_type

TAKES = 0  # their kind
MAX_SLOTS = MAX_STARTING + MAX_SUPPLY
CENTRE = 4

# The parts of a face. The first three have an entry for each of the eight other cells.
BRINGS_TO_FRONT, DISTURBS, BRINGS_TO_CENTRE, NTH_TAKE = 0, 8, 16, 24
MOVES, DISTURBS_FRONT, IS_COPY = 29, 30, 31
FACE = 32


class Cards(Protocol):
    kinds: int
    slots: int
    kind_of: Array  # [actions]
    card_of: Array  # [kinds] the first card of each
    first_slot: Array  # [kinds + 1]
    kind_at: Array  # [slots]
    first_slots: int  # one bit for each
    faces: Array  # [seats, seats, slots, FACE] as the first seat sees the second seat's cards


CARDS = record_type(
    kinds="i8",
    slots="i8",
    kind_of=("i8", MAX_ENTRIES),
    card_of=("i8", MAX_ENTRIES),
    first_slot=("i8", MAX_ENTRIES + 1),
    kind_at=("i8", MAX_SLOTS),
    first_slots="i8",
    faces=("f4", (SEATS, SEATS, MAX_SLOTS, FACE)),
)


@lru_cache(16)
def cards_of(game: Game) -> Array:
    """One record of `CARDS`."""
    setup, record = game.tables[0], blank(CARDS)
    cards, moves = record[0], setup["kind"][: game.actions] != TAKE
    kind_of = cards["kind_of"][: game.actions] = moves.cumsum() * moves
    card_of = np.unique(kind_of, return_index=True)[1]
    in_supply = np.bincount(setup["supply"][: setup["supply_size"]], minlength=MAX_ENTRIES)
    copies = np.bincount(kind_of, (in_supply + setup["starting"])[: game.actions]).astype(np.int64)
    copies = copies.clip(max=max(DRAW_SIZE, setup["starting"].sum()))
    first, kind_at = np.append(0, copies.cumsum()), np.arange(len(copies)).repeat(copies)
    cards["kinds"], cards["slots"], cards["first_slots"] = len(copies), len(kind_at), (1 << first[:-1]).sum()
    for name, numbers in (("card_of", card_of), ("first_slot", first), ("kind_at", kind_at)):
        cards[name][: len(numbers)] = numbers
    copy = np.arange(len(kind_at)) - first[kind_at]
    for viewer, owner in np.ndindex(game.players, game.players):
        cards["faces"][viewer, owner, : len(copy)] = _faces(setup, viewer, owner, card_of[kind_at], copy)
    return record


def _faces(setup: Any, viewer: int, owner: int, card: Array, copy: Array) -> Array:
    """`[slots, FACE]`. A take disturbs its owner's front cell."""
    cells, takes = setup["cells"][viewer], setup["kind"][card] == TAKE
    source = cells.argsort()[setup["source"][owner, card][:, cells]]
    disturbed = (source != np.arange(CELLS)) | takes[:, None] & (cells == setup["cells"][owner, FRONT])
    faces = np.zeros((len(card), FACE), np.float32)
    faces[:, BRINGS_TO_FRONT:DISTURBS] = np.delete(np.eye(CELLS)[source[:, FRONT]], FRONT, 1)
    faces[:, DISTURBS:BRINGS_TO_CENTRE] = np.delete(disturbed, FRONT, 1)
    faces[:, BRINGS_TO_CENTRE:NTH_TAKE] = np.delete(np.eye(CELLS)[source[:, CENTRE]], CENTRE, 1)
    faces[takes, NTH_TAKE + copy[takes].clip(max=MOVES - NTH_TAKE - 1)] = 1
    faces[:, MOVES], faces[:, DISTURBS_FRONT] = ~takes, disturbed[:, FRONT] & ~(takes & (viewer == owner))
    faces[:, IS_COPY] = ~takes & (copy > 0)
    return faces


def by_kind(cards: Array, amounts: Array) -> Array:
    """From `[..., actions]` to `[..., kinds]`, with the takes added up."""
    kind_of, summed = cards[0]["kind_of"][: amounts.shape[-1]], amounts[..., cards[0]["card_of"]]
    summed[..., TAKES] = amounts[..., kind_of == TAKES].sum(-1)
    return summed[..., : cards[0]["kinds"]]


def filled_slots(cards: Array, counts: Array) -> Array:
    """bool `[..., slots]`, for hands of `[..., kinds]` counts."""
    kind_at = cards[0]["kind_at"][: cards[0]["slots"]]
    return np.asarray(counts[..., kind_at] > np.arange(len(kind_at)) - cards[0]["first_slot"][kind_at])

"""The pieces of Sasanqua, and the flat records that hold a game and its deck.

A card is the number of its entry in the deck, with the playable entries first, so that a playable
card is also its action. Cells are numbered from 0, as the dealer sees them.
"""

from typing import Any, Protocol

import numpy as np

from tatemae.envs.engine.state import HEADER, Array, Header, record_type

SEATS = 4
CELLS = 9
FRONT = 7
DRAW_SIZE = 5

KIND_NAMES = ("take", "shift", "swap", "withered", "bloom", "transfer", "upgrade")
TAKE, SHIFT, SWAP, WITHERED, BLOOM, TRANSFER, UPGRADE = range(7)
UPGRADED_POINTS = 3

# These limits keep a state, with its whole history, under 2 KB. Every player plays their starting
# take at least once in two passes through their deck, so the largest deck's slowest game fits the log.
MAX_ENTRIES = 40
MAX_SUPPLY = 40
MAX_STARTING = 8
MAX_PICKS = 1120
NO_CARD = MAX_ENTRIES  # in the setup's `feeds_front` and `feeds_withered`: the field as it lies

# For each side (south, west, north, east), the dealer's number for each cell as that side sees it.
SIDES = np.array([np.rot90(np.arange(CELLS).reshape(3, 3), turns).ravel() for turns in range(4)])
SIDES_TAKEN = {2: (0, 2), 3: (0, 1, 2), 4: (0, 1, 2, 3)}


class State(Header, Protocol):
    rounds: int  # completed
    dealt: int  # cards that have left the supply
    gained: int  # entries in the log of gains
    points: Array  # [seats]
    pick: Array  # [seats]; NONE before picking, and for rivals in a view
    hand_size: Array  # [seats]
    field: Array  # [cells]; NONE is a gap
    hand: Array  # [seats, cards] counts, with the pick still in; in a view, rivals' are zeros
    unplayed: Array  # [seats, cards] counts in hand and draw pile together
    known: Array  # [seats, cards] counts that everyone knows to be in hand
    owned: Array  # [seats, cards] counts
    supply: Array  # [supply] in order; in a view, NONE from `dealt` on
    # The log.
    gain_card: Array  # [supply]
    gain_seat: Array
    gain_round: Array
    drawn_at: Array  # [seats] the round before which the present hand was drawn
    leftovers: Array  # [seats, 4] the end of the old draw pile that went into that hand, then NONE
    picks: Array  # [rounds * seats]


_COUNTS = ("i1", (SEATS, MAX_ENTRIES))

STATE = record_type(
    **HEADER,
    rounds="i2",
    dealt="i1",
    gained="i1",
    points=("i2", SEATS),
    pick=("i1", SEATS),
    hand_size=("i1", SEATS),
    field=("i1", CELLS),
    hand=_COUNTS,
    unplayed=_COUNTS,
    known=_COUNTS,
    owned=_COUNTS,
    supply=("i1", MAX_SUPPLY),
    gain_card=("i1", MAX_SUPPLY),
    gain_seat=("i1", MAX_SUPPLY),
    gain_round=("i2", MAX_SUPPLY),
    drawn_at=("i2", SEATS),
    leftovers=("i1", (SEATS, DRAW_SIZE - 1)),
    picks=("i1", MAX_PICKS),
)

TENSOR_PARTS = (
    "field",
    "field_points",
    "field_takes",
    "hand",
    "pick",
    "outlook",
    "owned",
    "unplayed",
    "known",
    "last_round",
    "seats",
    "supply",
)


class Setup(Protocol):
    """The deck, turned to face each seat."""

    actions: int  # playable entries
    entries: int
    supply_size: int
    kind: Array  # [cards]
    points: Array
    upgraded: Array  # points with the upgrade applied
    stays_at_end: Array
    starting: Array  # [cards] counts
    supply: Array  # [supply] cards, wave by wave
    wave_end: Array  # [4] where each wave ends in the supply, from wave 0's empty share on
    cells: Array  # [seats, cells] the dealer's number for each of the seat's cells
    source: Array  # [seats, cards, cells] where each cell's card comes from when the seat plays that card
    withered_cells: Array  # [seats, cells], the first `withered_count` used
    withered_count: int
    feeds_front: Array  # [seats, cards + 1] the cell that the card moves to the seat's front
    feeds_withered: Array  # [seats, cards + 1] the set of cells that it moves to the seat's withered cells
    refill_order: Array  # [seats, cells]
    at: Any  # where each of TENSOR_PARTS starts


_CARDS = ("i1", MAX_ENTRIES)
_SEAT_CELLS = ("i1", (SEATS, CELLS))

SETUP_FIELDS = {
    "entries": "i8",
    "supply_size": "i8",
    "withered_count": "i8",
    "kind": _CARDS,
    "points": _CARDS,
    "upgraded": _CARDS,
    "stays_at_end": _CARDS,
    "starting": _CARDS,
    "supply": ("i1", MAX_SUPPLY),
    "wave_end": ("i8", 4),
    "cells": _SEAT_CELLS,
    "source": ("i1", (SEATS, MAX_ENTRIES, CELLS)),
    "withered_cells": _SEAT_CELLS,
    "feeds_front": ("u1", (SEATS, NO_CARD + 1)),
    "feeds_withered": ("u2", (SEATS, NO_CARD + 1)),
    "refill_order": _SEAT_CELLS,
    "at": record_type(**dict.fromkeys(TENSOR_PARTS, "u2")),
}


class Outcome(Protocol):
    supply: Array  # [supply], for the deal
    hand: Array  # [cards] counts, for a draw
    pile: Array  # [cards], room to draw from


OUTCOME = record_type(supply=("i1", MAX_SUPPLY), hand=_CARDS, pile=_CARDS)

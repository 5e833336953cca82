"""Sasanqua decks at the limits."""

from itertools import combinations


def card(card_id, kind, points=0, wave=1, **more):
    return {"id": card_id, "wave": wave, "kind": kind, "points": points, **more}


def deck(*cards, **more):
    return {"format": 1, "name": "test", "cards": list(cards), **more}


START_TAKE = card("start-take", "take", 1, wave=0)
_SWAPS = list(combinations(range(1, 10), 2))

SMALLEST = deck(START_TAKE, card("bloom", "bloom", 5, count=9))

# 40 entries, 8 starting cards and a supply of 40, with the largest points and both overrides.
LARGEST = deck(
    START_TAKE,
    card("start-turn", "shift", 2, wave=0, count=4, moves=[[1, 2, 3, 6, 9, 8, 7, 4]]),
    card("start-cross", "swap", -50, wave=0, count=3, moves=[[2, 8], [4, 6]]),
    card("take", "take", 2, count=2),
    card("transfer", "transfer", 1, count=2),
    card("withered", "withered", -50, count=2),
    card("lingering", "withered", -7, wave=2, stays_at_end=True),
    card("upgrade", "upgrade", wave=2),
    card("bloom", "bloom", 50, wave=3),
    *(card(f"swap-{n}", "swap", (1, 2, 50)[n % 3], wave=1 + n // 11, moves=[_SWAPS[n]]) for n in range(31)),
    withered_cells=[1, 2, 3, 4, 5, 6, 7, 9],
    refill_order=[8, 5, 2, 9, 6, 3, 7, 4, 1],
)

"""Who sits where, on which deal. A schedule is arithmetic, so any process can work out any part of it."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from tatemae.envs._core.errors import whole_number
from tatemae.envs._core.state import Array

MAX_BOTS = 64
MAX_GAMES = 10**8
# A network's outputs differ in the last bit between batch sizes, so games are always played in the
# same chunks of about this many, however the work is shared out.
CHUNK_GAMES = 512

Kind = Literal["match", "mixed", "tournament"]


class Tables(NamedTuple):
    """Some games, a deal's together, as `play_chunk` takes them."""

    seating: Array  # [games, seats], indices into the bots
    deals: Array  # [games]
    rotations: Array  # [games], which of its deal's games each is


@dataclass(frozen=True)
class Schedule:
    """Each deal has a line-up, which is played in every rotation around the table.

    In a "match" the line-up is bot 0 against a field of bot 1. Otherwise the bots also take each
    other's places in turn, so on every deal every bot plays every seat equally often. "mixed" walks
    through all the line-ups of two or more different bots before it repeats one. A "tournament" does
    that on odd deals, and sets one bot against a field of another on even ones.
    """

    kind: Kind
    bots: int
    seats: int
    deals: int

    @classmethod
    def of(cls, kind: Kind, bots: int, seats: int, games: int) -> "Schedule":
        """At least `games` games, in whole deals, and enough for a tournament to pair all its bots."""
        each = cls(kind, whole_number("the number of bots", bots, 1, MAX_BOTS), seats, 1).games
        deals = -(-whole_number("games", games, 1, MAX_GAMES) // each)
        return cls(kind, bots, seats, max(deals, 2 * (bots - 1)) if kind == "tournament" else deals)

    @property
    def games_per_deal(self) -> int:
        if self.kind == "match":
            return self.seats
        return self.bots * self.seats if self.bots > 1 else 1

    @property
    def games(self) -> int:
        return self.deals * self.games_per_deal

    @property
    def chunks(self) -> range:
        return range(-(-self.deals // self._chunk_deals))

    @property
    def _chunk_deals(self) -> int:
        return max(CHUNK_GAMES // self.games_per_deal, 1)

    def chunk(self, number: int) -> Tables:
        first = number * self._chunk_deals
        return self.tables(np.arange(first, min(first + self._chunk_deals, self.deals)))

    def tables(self, deals: Array) -> Tables:
        """Every game of these deals."""
        row, rotation = np.divmod(np.arange(len(deals) * self.games_per_deal), self.games_per_deal)
        swap, turn = np.divmod(rotation[:, None], self.seats)
        places = (np.arange(self.seats) - turn) % self.seats
        seating = (self._line_ups(deals)[row[:, None], places] + swap) % self.bots
        return Tables(seating, deals[row], rotation)

    def _line_ups(self, deals: Array) -> Array:
        """`[deals, seats]`, each with bot 0 first."""
        others = np.arange(self.seats) > 0
        if self.kind == "match" or self.bots == 1:
            return np.tile(others, (len(deals), 1)).astype(np.int64)
        if self.kind == "mixed":
            return self._mixed(deals)
        fields = np.outer(deals // 2 % (self.bots - 1) + 1, others)
        return np.where(deals[:, None] % 2, self._mixed(deals // 2), fields)

    def _mixed(self, steps: Array) -> Array:
        """A line-up is a number's digits. Golden-ratio strides spread any run of them over the whole."""
        count = self.bots ** (self.seats - 1) - 1
        stride = round(count * (math.sqrt(5) - 1) / 2)
        while math.gcd(stride, count) != 1:
            stride += 1
        numbers = (steps + 1) % count * stride % count + 1
        return np.asarray(numbers[:, None] // self.bots ** np.arange(self.seats)[::-1] % self.bots)

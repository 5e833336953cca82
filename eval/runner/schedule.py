"""Who sits where, on which deal. A schedule is arithmetic, so any process can work out any part of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.envs.errors import whole_number

MAX_BOTS = 64
MAX_GAMES = 10**8
# A network's outputs differ in the last bit between batch sizes, so games are always played in the
# same chunks of about this many, however the work is shared out.
CHUNK_GAMES = 512
CHUNK_SERIES = 128  # the fewest series that are played side by side, unless they hold more games than:
MAX_CHUNK_GAMES = 16_384
MAX_SERIES = 1000

Kind = Literal["match", "mixed", "tournament"]


class Tables(NamedTuple):
    """Some games, a round's together, and within it a series' together."""

    seating: Array  # [games, seats], indices into the bots
    deals: Array  # [games], the round, which on duplicate deals is also the deal's number
    rotations: Array  # [games], which of its round's games each is


@dataclass(frozen=True)
class Schedule:
    """Each round has a line-up, which is played in every rotation around the table.

    In a "match" the line-up is bot 0 against a field of bot 1. Otherwise the bots also take each
    other's places in turn, so in every round every bot plays every seat equally often. "mixed" walks
    through all the line-ups of two or more different bots before it repeats one. A "tournament" does
    that in odd rounds, and sets one bot against a field of another in even ones.

    A round's games share one deal, unless deals are `fresh`, and `deals` counts the rounds. With
    `series`, each table plays that many games in order.
    """

    kind: Kind
    bots: int
    seats: int
    deals: int
    fresh: bool = False
    series: int | None = None

    @classmethod
    def of(
        cls, kind: Kind, bots: int, seats: int, games: int, *, fresh: bool = False, series: int | None = None
    ) -> "Schedule":
        """At least `games` games, in whole rounds, and enough for a tournament to pair all its bots."""
        whole_number("the number of bots", bots, 1, MAX_BOTS)
        series = None if series is None else whole_number("series", series, 1, MAX_SERIES)
        one = cls(kind, bots, seats, 1, bool(fresh) or series is not None, series)
        rounds = -(-whole_number("games", games, 1, MAX_GAMES) // one.games)
        return replace(one, deals=max(rounds, 2 * (bots - 1)) if kind == "tournament" else rounds)

    @property
    def length(self) -> int:
        """How many games each table plays."""
        return self.series or 1

    @property
    def games_per_deal(self) -> int:
        """The games in a round."""
        if self.kind == "match":
            return self.seats * self.length
        return (self.bots * self.seats if self.bots > 1 else 1) * self.length

    @property
    def games(self) -> int:
        return self.deals * self.games_per_deal

    @property
    def chunks(self) -> range:
        return range(-(-self.deals // self._chunk_deals))

    @property
    def _chunk_deals(self) -> int:
        games = min(max(CHUNK_GAMES, CHUNK_SERIES * self.length), MAX_CHUNK_GAMES)
        return max(games // self.games_per_deal, 1)

    def chunk(self, number: int) -> Tables:
        first = number * self._chunk_deals
        return self.tables(np.arange(first, min(first + self._chunk_deals, self.deals)))

    def seats_held(self, chunks: Iterable[int]) -> list[int]:
        """For each bot, how many seats it plays in those chunks' games."""
        rounds = sum(min(self._chunk_deals, self.deals - chunk * self._chunk_deals) for chunk in chunks)
        return [int(seats) * rounds for seats in np.bincount(self.tables(np.arange(1)).seating.ravel())]

    def numbers(self, tables: Tables) -> Array:
        """Each game's number in the whole schedule."""
        return np.asarray(tables.deals * self.games_per_deal + tables.rotations)

    @property
    def unit_games(self) -> int:
        """The games in a unit of evidence, which is independent of the rest: a series, or else a round."""
        return self.series or self.games_per_deal

    def dealt(self, tables: Tables) -> Array:
        """The number of the deal that each game is played on."""
        return self.numbers(tables) if self.fresh else tables.deals

    def tables(self, deals: Array) -> Tables:
        """Every game of these rounds."""
        row, rotation = np.divmod(np.arange(len(deals) * self.games_per_deal), self.games_per_deal)
        swap, turn = np.divmod(rotation[:, None] // self.length, self.seats)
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

"""The running totals of an analysis, in memory that does not grow with the games."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from tatemae.agents.costs import summed
from tatemae.envs.engine.game import Game
from tatemae.envs.engine.state import Array, copy_records, join_records
from tatemae.eval.analysis.lab import lab_for
from tatemae.eval.analysis.measures import DealSums
from tatemae.eval.analysis.moments import best_moments
from tatemae.eval.analysis.results import Moment
from tatemae.eval.analysis.tally import BatchTally

# The limit on a player's groups of deals falls from the most to the least as players are added.
MAX_GROUPS, MIN_GROUPS, GROUPS_IN_ALL = 1024, 128, 65_536
MAX_CASES = 750_000  # for one player: about 10,600 four-player games of Sit Near You, in all the seats
CASE_BYTES_IN_ALL = 160 << 20
MAX_PLACEMENTS, PLACEMENTS_IN_ALL = 24_000, 400_000


class DealSample:
    """Rows to fit a model to. Past a limit, it keeps the deals with the lowest keys: a random sample."""

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._size = 0
        self._highest = np.uint64(2**64 - 1)

    def add(self, rows: Array) -> None:
        self._parts.append(copy_records(rows, rows["deal"] <= self._highest))
        self._size += len(self._parts[-1])

    def make_room(self, limit: int) -> None:
        if self._size > 1.25 * limit:
            self.by_deal(limit)

    def by_deal(self, limit: int) -> Array:
        """No more than so many rows, sorted by deal."""
        rows = join_records(self._parts)
        self._parts.clear()
        order = np.argsort(rows["deal"], kind="stable")
        if len(order) > limit:
            deals = rows["deal"][order]
            self._highest = deals[limit] - np.uint64(1)
            order = order[deals <= self._highest]
        self._parts, self._size = [copy_records(rows, order)], len(order)
        return self._parts[0]


class PlayerTotals:
    def __init__(self, cells: int) -> None:
        self.games = 0
        self.deals: set[int] = set()
        self.sums = DealSums(np.zeros(0, np.uint64), np.zeros((0, cells, 2), np.float32))
        self.cases, self.placements = DealSample(), DealSample()


class Totals:
    def __init__(self, game: Game, unit: str = "deal") -> None:
        self.game, self.lab = game, lab_for(game)
        self.unit = unit  # what a `deal` stands for, in the word that the results use
        self.sizes: Counter[int] = Counter()  # games at each table size
        self.players: dict[str, PlayerTotals] = defaultdict(lambda: PlayerTotals(self.lab.cells))
        self.moments: dict[str, list[Moment]] = {kind: [] for kind in self.lab.moments}
        self.left_out: Counter[str] = Counter()
        self.counts: dict[str, dict[str, float]] = {}
        self._case_bytes = 1

    @property
    def games(self) -> int:
        return self.sizes.total()

    @property
    def most_cases(self) -> int:
        """That each player may keep."""
        return min(MAX_CASES, CASE_BYTES_IN_ALL // (len(self.players) * self._case_bytes))

    @property
    def most_placements(self) -> int:
        return min(MAX_PLACEMENTS, PLACEMENTS_IN_ALL // len(self.players))

    def add(self, batch: BatchTally) -> None:
        self.left_out.update(batch.left_out)
        self.counts = summed([self.counts, batch.counts])
        for table in batch.tables:
            self.sizes[table.names.shape[1]] += len(table.names)
        for part in batch.players:
            player, self._case_bytes = self.players[part.name], part.cases.itemsize
            player.games += part.games
            player.deals.update(part.deals.tolist())
            player.cases.add(part.cases)
            if part.placements is not None:
                player.placements.add(part.placements)
            self.add_sums(part.name, part.deals, part.sums)
        for player in self.players.values():
            player.cases.make_room(self.most_cases)
            player.placements.make_room(self.most_placements)
        for kind, kept in self.moments.items():
            kept[:] = best_moments([*kept, *(moment for moment in batch.moments if moment.kind == kind)])

    def add_sums(self, name: str, deals: Array, sums: Array) -> None:
        player = self.players[name]
        player.sums.add(deals, sums)
        player.sums = player.sums.at_most(
            min(MAX_GROUPS, max(GROUPS_IN_ALL // len(self.players), MIN_GROUPS))
        )

    def add_measures(self, name: str, deals: Array, by_measure: Mapping[str, Array]) -> None:
        sums = np.zeros((len(deals), self.lab.cells, 2), np.float32)
        for measure, part in by_measure.items():
            sums[:, self.lab.places[measure]] = part
        self.add_sums(name, deals, sums)

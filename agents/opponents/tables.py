"""A search for look-up tables that state a player's tells.

Each table is over one link between a turn and an option, and up to three further descriptors. None is listed
in advance. The search tries all pairs of descriptors, grows the best, and admits a table only when its Bayes
factor outweighs the size of that search. So it finds a plain tell, however odd, from few games.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from tatemae.agents.opponents.cases import Columns
from tatemae.agents.opponents.model import PublicTurns
from tatemae.agents.opponents.runs import Runs
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

MAX_TABLES = 16
MAX_SEARCHES = 3
SEEDS = 4
MAX_DESCRIPTORS = 4
MAX_CELLS = 10_000
DESCRIPTOR_COST = 4.0  # taken from the log of a Bayes factor, as each is chosen from fewer than e^4
TELLING_SHARES = np.array([[0.05], [0.5]])  # of a table's cells: a sparse tell, or a dense one
EFFECT_VARIANCE = 0.5  # of a telling cell's log-odds, when searching
WEIGHT_VARIANCE = 4.0  # of the same, when fitting: wider, as some tells are certain
SIDE_BY_SIDE = 8  # tables that are added up in one pass, so that no addition waits for the one before
GRADIENT, NOISE, SPREAD, IN_DEAL = range(4)  # a cell's sums


class TellTable(NamedTuple):
    descriptors: tuple[str, ...]
    evidence: float
    weights: Array  # an axis for each descriptor; its last place, for values never seen, holds zeros

    def terms(self, turns: PublicTurns) -> Array:
        links, facts = turns.described
        codes = (links[name] if name in links else facts[name][:, None] for name in self.descriptors)
        places = zip(codes, self.weights.shape, strict=True)
        terms = self.weights[tuple(np.minimum(code.astype(np.int64), size - 1) for code, size in places)]
        return np.asarray(terms[:, : turns.prior.shape[1]])


def find_tables(cases: Array, links: Columns, facts: Columns) -> list[TellTable]:
    search, names = _Search(cases, links, facts), [*links, *facts]
    found, weights = search.fit(len(links))
    tables = []
    for each in found:
        own, weights = np.split(weights, [len(each.cells)])
        dense = np.zeros(search.sizes[list(each.columns)], np.float32)
        dense.flat[each.cells] = own
        tables.append(
            TellTable(tuple(names[at] for at in each.columns), each.evidence, np.pad(dense, (0, 1)))
        )
    return tables


Places = tuple[int, ...]  # of some descriptors, among the links and then the facts


class _Candidate(NamedTuple):
    columns: Places
    evidence: float
    cells: Array  # those that have a weight


class _Search(Runs):
    def __init__(self, cases: Array, links: Columns, facts: Columns) -> None:
        super().__init__(cases)
        codes = [link.astype(np.uint8)[self.turn, self.option] for link in links.values()]
        self.codes = np.stack(codes + [fact.astype(np.uint8)[self.turn] for fact in facts.values()])
        self.sizes = self.codes.max(1).astype(np.int64) + 1
        # A track is one option along one run. Its records are right or wrong together.
        tracks = self.opens_run.cumsum() * 256 + self.option
        _, first, self.track = np.unique(tracks, return_index=True, return_inverse=True)
        self._scores: dict[Places, _Candidate] = {}  # under the present belief
        self.opens_track = first[self.track] == np.arange(len(tracks))

    def fit(self, links: int) -> tuple[list[_Candidate], Array]:
        tables: list[_Candidate] = []
        weights = np.zeros(0)
        self.weigh(np.zeros(len(self.prior)))
        varying = np.flatnonzero(np.ptp(self.codes, axis=1)).tolist()
        for _ in range(MAX_SEARCHES):
            shortlist = []
            for link in (column for column in varying if column < links):
                alone_or_paired = [(link,), *((link, other) for other in varying if other > link)]
                shortlist += [table.columns for table in self._ranked(alone_or_paired)[:2]]
            before = len(tables)
            # Each search gets its share of the tables, so that one family of tells cannot use them all.
            while shortlist and len(tables) < min(before + MAX_TABLES // 2, MAX_TABLES):
                ranked = self._ranked(shortlist)
                # A tell that needs three descriptors shows faintly in two. If nothing is clear, try more.
                pairs = [table for table in ranked if len(table.columns) > 1]
                seeds = ranked[:1] if ranked[0].evidence > 0 else pairs[:SEEDS] or ranked
                table = max((self._grown(seed, varying) for seed in seeds), key=lambda table: table.evidence)
                if table.evidence <= 0 or not len(table.cells):
                    break
                tables.append(table)
                weights = self._refit(tables, np.append(weights, np.zeros(len(table.cells))), steps=8)
            if len(tables) in (before, MAX_TABLES):
                break
        return tables, self._refit(tables, weights, steps=40) if tables else weights

    def _design(self, tables: list[_Candidate]) -> sparse.csc_array:
        """`[records, weights]`: which weights each record adds up."""
        rows, columns, start = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 0
        for table in tables:
            place = np.full(self._count(table.columns), -1)
            place[table.cells] = start + np.arange(len(table.cells))
            found = place[self._cells(table.columns)]
            rows.append(np.flatnonzero(found >= 0))
            columns.append(found[rows[-1]])
            start += len(table.cells)
        entries = np.concatenate(rows), np.concatenate(columns)
        return sparse.csc_array((np.ones(len(entries[0])), entries), shape=(len(self.prior), start))

    def _count(self, columns: Places) -> int:
        return int(self.sizes[list(columns)].prod())

    def _cells(self, columns: Places) -> Array:
        cells = self.codes[columns[0]].astype(np.uint16)
        for column in columns[1:]:
            cells *= np.uint16(self.sizes[column])
            cells += self.codes[column]
        return np.asarray(cells)

    def _ranked(self, candidates: Iterable[Places]) -> list[_Candidate]:
        listed = list(candidates)
        new = [columns for columns in dict.fromkeys(listed) if columns not in self._scores]
        for start in range(0, len(new), SIDE_BY_SIDE):
            some = new[start : start + SIDE_BY_SIDE]
            cells, counts = np.array(list(map(self._cells, some))), np.array(list(map(self._count, some)))
            sums = _sum_cells(
                cells, counts, self.deals, self.option, self.opens_track, self.gradient, self.deviation
            )
            self._scores |= {each.columns: each for each in map(self._scored, some, cells, sums)}
        return sorted((self._scores[columns] for columns in listed), key=lambda table: -table.evidence)

    def _scored(self, columns: Places, cells: Array, sums: Array) -> _Candidate:
        """The evidence that a table explains what the observer still gets wrong: a spike-and-slab test."""
        used = np.flatnonzero(sums[:, NOISE])
        gradient, noise, spread, _ = sums[used].T
        variance = np.maximum(np.maximum(noise, spread - gradient**2 / (len(self.deals) - 1)), 1e-12)
        information = EFFECT_VARIANCE * noise**2 / variance
        fit = gradient**2 / variance * information / (1 + information) / 2
        telling = np.log(TELLING_SHARES) + fit - np.log1p(information) / 2
        either = np.logaddexp(np.log1p(-TELLING_SHARES), telling)
        best = either.sum(1).argmax()
        likely = (telling[best] - either[best] > np.log(0.4)) & (information > 1)
        evidence = either[best].sum() - DESCRIPTOR_COST * len(columns)
        if evidence > 0 and likely.any():
            # Cells that share tracks repeat each other's evidence, and it must count only once.
            weights, by_cell = likely * gradient / variance, np.zeros(len(sums))
            by_cell[used] = weights
            together = _sum_tracks(self.track, by_cell, cells, self.deviation)
            evidence -= fit[likely].sum() * max(1 - weights**2 @ noise / max((together**2).sum(), 1e-12), 0)
        return _Candidate(columns, float(evidence), used[likely])

    def _grown(self, table: _Candidate, varying: list[int]) -> _Candidate:
        """The table with further descriptors, for as long as each makes it better."""
        while len(table.columns) < MAX_DESCRIPTORS:
            wider = [(*table.columns, other) for other in varying if other not in table.columns]
            ranked = self._ranked(columns for columns in wider if self._count(columns) <= MAX_CELLS)
            if not ranked or ranked[0].evidence <= table.evidence:
                break
            table = ranked[0]
        return table

    def _refit(self, tables: list[_Candidate], weights: Array, steps: int) -> Array:
        design = self._design(tables)
        # About the inverse root of each weight's curvature.
        scale = 1 / np.sqrt(design.T @ self.deviation**2 + 1)

        def objective(scaled: Array) -> tuple[float, Array]:
            trial = scaled * scale
            loss = self.weigh(design @ trial) + trial @ trial / (2 * WEIGHT_VARIANCE)
            return loss, (trial / WEIGHT_VARIANCE - design.T @ self.gradient) * scale

        options: Any = {"maxiter": steps, "ftol": 1e-6}
        found = optimize.minimize(objective, weights / scale, jac=True, method="L-BFGS-B", options=options)
        objective(found.x)
        self._scores.clear()
        return np.asarray(found.x * scale)


@kernel
def _sum_cells(
    cells: Array,  # [tables, records]
    counts: Array,  # [tables] how many cells each has
    deals: Array,
    option: Array,
    opens_track: Array,
    gradient: Array,
    deviation: Array,
) -> Array:
    """Add up each cell's gradient, and its variance twice: as the belief expects, and as the deals show."""
    tables = np.uint64(len(cells))
    sums = np.zeros((len(cells), counts.max(), 4))
    last_cell, stay = np.zeros((256, len(cells)), np.uint16), np.zeros((256, len(cells)))
    for deal in range(len(deals) - 1):
        low, high = np.uint64(deals[deal]), np.uint64(deals[deal + 1])
        for at in range(low, high):
            own, slope, step, goes_on = option[at], gradient[at], deviation[at], ~opens_track[at]
            for table in range(tables):
                cell = cells[table, at]
                earlier = stay[own, table] * ((last_cell[own, table] == cell) & goes_on)
                sums[table, cell, IN_DEAL] += slope
                sums[table, cell, NOISE] += step * (step + 2 * earlier)
                last_cell[own, table], stay[own, table] = cell, earlier + step
        for table in range(tables):
            few_cells = counts[table] < high - low
            for place in range(np.uint64(counts[table]) if few_cells else high - low):
                visited = place if few_cells else np.uint64(cells[table, low + place])
                in_deal, sums[table, visited, IN_DEAL] = sums[table, visited, IN_DEAL], 0.0
                sums[table, visited, GRADIENT] += in_deal
                sums[table, visited, SPREAD] += in_deal**2
    return sums


@kernel
def _sum_tracks(track: Array, by_cell: Array, cells: Array, deviation: Array) -> Array:
    totals = np.zeros(track.max() + 1)
    for at in range(len(track)):
        totals[np.uint64(track[at])] += by_cell[cells[at]] * deviation[at]
    return totals

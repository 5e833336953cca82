"""An observer that learns one player's tells.

By Bayes' rule, each of the player's turns adds a term to each option's log-probability. The observer
builds that term as a sum of look-up tables, each over one link between the turn and the option and up to
three further descriptors. No table is listed in advance. It searches all pairs of descriptors, grows the
best, and admits a table only when its Bayes factor outweighs the size of that search.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from tatemae.envs._core.kernel import kernel
from tatemae.envs._core.state import Array

OBSERVER_VERSION = 1
FOLDS = 4
MAX_TABLES = 16
MAX_SEARCHES = 3
SEEDS = 4
MAX_DESCRIPTORS = 4
MAX_CELLS = 10_000
DESCRIPTOR_COST = 4.0  # taken from the log of a Bayes factor, as each is chosen from fewer than e^4
TELLING_SHARES = np.array([[0.05], [0.5]])  # of a table's cells: a sparse tell, or a dense one
EFFECT_VARIANCE = 0.5  # of a telling cell's log-odds, when searching
WEIGHT_VARIANCE = 4.0  # of the same, when fitting: wider, as some tells are certain
DOUBT = 1e-3  # the share of the rules-only belief that is kept, which bounds the cost of a surprise

Columns = tuple[int, ...]


class Table(NamedTuple):
    columns: Columns
    evidence: float
    cells: Array  # those that have a weight


class Reading(NamedTuple):
    """An observer's probability for the truth at each held-out turn, and the tables that it found."""

    chances: Array
    tables: list[tuple[Columns, float]]


def fold_of(records: Array) -> Array:
    """Each record's fold. They are sorted by deal, and a deal lies in one fold."""
    return np.asarray(np.unique(records["deal"], return_inverse=True)[1] % FOLDS)


def read_fold(records: Array, links: int, fold: int) -> Reading:
    """Fit to the other folds, and predict this one. The first `links` descriptors are the links."""
    sizes = records["codes"].max(0).astype(np.int64) + 1
    held_out = fold_of(records) == fold
    tables, weights = _Turns(records[~held_out], sizes).fit(links)
    test = _Turns(records[held_out], sizes)
    test.weigh(test.design(tables) @ weights)
    chances = test.prior + (1 - DOUBT) * (test.chances - test.prior)
    return Reading(chances[test.true], [(table.columns, table.evidence) for table in tables])


class _Turns:
    """Records as columns, with the observer's present belief about them."""

    def __init__(self, records: Array, sizes: Array) -> None:
        self.sizes = sizes
        self.codes = np.ascontiguousarray(records["codes"].T)
        self.prior = records["prior"].astype(np.float64)
        self.option, self.true, self.opens_run = (
            np.ascontiguousarray(records[field]) for field in ("option", "true", "opens_run")
        )
        self.turns = np.append(np.flatnonzero(records["opens_turn"]), len(records))
        self.deals = np.append(np.unique(records["deal"], return_index=True)[1], len(records))
        # A track is one option along one run. Its records are right or wrong together.
        tracks = self.opens_run.cumsum() * 256 + self.option
        _, first, self.track = np.unique(tracks, return_index=True, return_inverse=True)
        self.opens_track = first[self.track] == np.arange(len(records))
        # A turn's term counts again at every later turn of its run. Dividing by how often, on average,
        # puts the loss on the scale of one observation a run.
        self.repeats = ((len(self.turns) - 1) / self.opens_run.sum() + 1) / 2
        self.chances, self.slope, self.wobble = np.empty((3, len(records)))

    def weigh(self, terms: Array) -> float:
        """The loss when each record adds its term. Sets `chances`, `slope` and `wobble` to match."""
        shape = self.turns, self.opens_run, self.option, self.true
        loss = _forward(*shape, self.prior, terms, self.chances)
        _backward(*shape, self.chances, 1 / self.repeats, self.slope, self.wobble)
        return float(loss / self.repeats)

    def fit(self, links: int) -> tuple[list[Table], Array]:
        tables: list[Table] = []
        weights = np.zeros(0)
        self.weigh(np.zeros(len(self.prior)))
        varying = np.flatnonzero(np.ptp(self.codes, axis=1)).tolist()
        for _ in range(MAX_SEARCHES):
            shortlist = [
                table.columns
                for link in varying
                if link < links
                for table in self._ranked([(link,), *((link, other) for other in varying if other > link)])[
                    :2
                ]
            ]
            before = len(tables)
            # Each search gets its share of the tables, so that one family of tells cannot use them all.
            while shortlist and len(tables) < min(before + MAX_TABLES // 2, MAX_TABLES):
                ranked = self._ranked(shortlist)
                # A tell that needs three descriptors shows faintly in two. If nothing is clear, try more.
                seeds = (
                    ranked[:1]
                    if ranked[0].evidence > 0
                    else [t for t in ranked if len(t.columns) > 1][:SEEDS]
                )
                table = max(
                    (self._grown(seed, varying) for seed in seeds or ranked), key=lambda t: t.evidence
                )
                if table.evidence <= 0 or not len(table.cells):
                    break
                tables.append(table)
                weights = self._refit(tables, np.append(weights, np.zeros(len(table.cells))), steps=8)
            if len(tables) in (before, MAX_TABLES):
                break
        return tables, self._refit(tables, weights, steps=40) if tables else weights

    def design(self, tables: list[Table]) -> sparse.csc_array:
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

    def _count(self, columns: Columns) -> int:
        return int(self.sizes[list(columns)].prod())

    def _cells(self, columns: Columns) -> Array:
        cells = self.codes[columns[0]].astype(np.uint16)
        for column in columns[1:]:
            cells *= np.uint16(self.sizes[column])
            cells += self.codes[column]
        return np.asarray(cells)

    def _ranked(self, candidates: Iterable[Columns]) -> list[Table]:
        return sorted(map(self._scored, candidates), key=lambda table: -table.evidence)

    def _scored(self, columns: Columns) -> Table:
        """The evidence that a table explains what the observer still gets wrong: a spike-and-slab test."""
        cells, sums = self._cells(columns), np.zeros((4, self._count(columns)))
        _sum_cells(cells, self.deals, self.option, self.opens_track, self.slope, self.wobble, *sums)
        used = np.flatnonzero(sums[1])
        slope, noise, spread, _ = sums[:, used]
        variance = np.maximum(np.maximum(noise, spread - slope**2 / (len(self.deals) - 1)), 1e-12)
        information = EFFECT_VARIANCE * noise**2 / variance
        fit = slope**2 / variance * information / (1 + information) / 2
        telling = np.log(TELLING_SHARES) + fit - np.log1p(information) / 2
        either = np.logaddexp(np.log1p(-TELLING_SHARES), telling)
        best = either.sum(1).argmax()
        likely = (telling[best] - either[best] > np.log(0.4)) & (information > 1)
        evidence = either[best].sum() - DESCRIPTOR_COST * len(columns)
        if evidence > 0 and likely.any():
            # Cells that share tracks repeat each other's evidence, and it must count only once.
            weights, by_cell = likely * slope / variance, np.zeros(sums.shape[1])
            by_cell[used] = weights
            together = np.bincount(self.track, by_cell[cells] * self.wobble)
            evidence -= fit[likely].sum() * max(1 - weights**2 @ noise / max((together**2).sum(), 1e-12), 0)
        return Table(columns, float(evidence), used[likely])

    def _grown(self, table: Table, varying: list[int]) -> Table:
        """The table with further descriptors, for as long as each makes it better."""
        while len(table.columns) < MAX_DESCRIPTORS:
            wider = [(*table.columns, other) for other in varying if other not in table.columns]
            ranked = self._ranked(columns for columns in wider if self._count(columns) <= MAX_CELLS)
            if not ranked or ranked[0].evidence <= table.evidence:
                break
            table = ranked[0]
        return table

    def _refit(self, tables: list[Table], weights: Array, steps: int) -> Array:
        design = self.design(tables)
        scale = 1 / np.sqrt(
            design.T @ self.wobble**2 + 1
        )  # about the inverse root of each weight's curvature

        def objective(scaled: Array) -> tuple[float, Array]:
            trial = scaled * scale
            loss = self.weigh(design @ trial) + trial @ trial / (2 * WEIGHT_VARIANCE)
            return loss, (trial / WEIGHT_VARIANCE - design.T @ self.slope) * scale

        options: Any = {"maxiter": steps, "ftol": 1e-6}
        found = optimize.minimize(objective, weights / scale, jac=True, method="L-BFGS-B", options=options)
        objective(found.x)
        return np.asarray(found.x * scale)


@kernel
def _forward(
    turns: Array, opens_run: Array, option: Array, true: Array, prior: Array, terms: Array, chances: Array
) -> float:
    """Write each option's probability after each turn, and return the log-loss in nats."""
    totals, loss = np.zeros(256), 0.0
    for turn in range(len(turns) - 1):
        low, high = turns[turn], turns[turn + 1]
        top = -np.inf
        for at in range(low, high):
            totals[option[at]] = terms[at] + (0.0 if opens_run[low] else totals[option[at]])
            top = max(top, totals[option[at]])
        mass = 0.0
        for at in range(low, high):
            chances[at] = prior[at] * np.exp(totals[option[at]] - top)
            mass += chances[at]
        for at in range(low, high):
            chances[at] /= mass
            if true[at]:
                loss -= np.log(prior[at] / mass) + totals[option[at]] - top
    return loss


@kernel
def _backward(
    turns: Array,
    opens_run: Array,
    option: Array,
    true: Array,
    chances: Array,
    scale: float,
    slope: Array,
    wobble: Array,
) -> None:
    """Write how the log-likelihood moves with each term, and that slope's standard deviation."""
    slopes, spreads = np.zeros(256), np.zeros(256)
    for turn in range(len(turns) - 2, -1, -1):
        for at in range(turns[turn], turns[turn + 1]):
            slopes[option[at]] += scale * (true[at] - chances[at])
            spreads[option[at]] += scale * np.sqrt(chances[at] * (1 - chances[at]))
            slope[at], wobble[at] = slopes[option[at]], spreads[option[at]]
            if opens_run[turns[turn]]:
                slopes[option[at]] = spreads[option[at]] = 0.0


@kernel
def _sum_cells(
    cells: Array,
    deals: Array,
    option: Array,
    opens_track: Array,
    slope: Array,
    wobble: Array,
    slopes: Array,
    noises: Array,
    spreads: Array,
    in_deal: Array,
) -> None:
    """Add up each cell's slope, and its variance twice: as the belief expects, and as the deals show."""
    last_cell, stay = np.zeros(256, np.uint16), np.zeros(256)
    for deal in range(len(deals) - 1):
        low, high = np.uint64(deals[deal]), np.uint64(deals[deal + 1])
        for at in range(low, high):
            in_deal[cells[at]] += slope[at]
            earlier = stay[option[at]] * ((last_cell[option[at]] == cells[at]) & ~opens_track[at])
            noises[cells[at]] += wobble[at] * (wobble[at] + 2 * earlier)
            last_cell[option[at]], stay[option[at]] = cells[at], earlier + wobble[at]
        few_cells = len(slopes) < high - low
        for place in range(len(slopes) if few_cells else int(high - low)):
            cell = place if few_cells else int(cells[deals[deal] + place])
            slopes[cell] += in_deal[cell]
            spreads[cell] += in_deal[cell] ** 2
            in_deal[cell] = 0.0

"""Learning tells from a few secrets at a time, by Bayesian model averaging over many small tables.

A table supposes that one or two descriptors of a turn give the secret away, on one occasion such as the first
turn. Each of its cells counts how often the true secret fell there, and how often chance would have put it
there, and the ratio of the two is its evidence. Tables are weighted by how well they predicted each secret
before it was shown, against one that supposes no tell at all. A little weight always flows back to the
prior (Herbster and Warmuth's fixed share, 1998), so a tell that stops is given up after a few misses.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tatemae.agents.opponents.model import PublicTurns
from tatemae.envs.compile.kernel import inlined_kernel, lean_kernel
from tatemae.envs.engine.state import Array

PSEUDOCOUNTS = (0.1, 1.0)  # each table is tried as a sure tell and as a faint one
NO_TELL = 0.5  # the prior weight of the player who gives nothing away
SHARE = 0.01  # of the weight, returned to the prior after each secret
MEMORY = 0.99  # of the counts, kept after each secret
NEGLIGIBLE = 1e-3  # a table of less weight is left out of predictions
FIRST, SECOND, OCCASION, WIDTH, START = range(5)  # a table's entries in `layout`


class Table(NamedTuple):
    """Two descriptors by their number, the occasion by its bit, and the table's share of the prior.

    The number after the last descriptor's stands for none.
    """

    first: int
    second: int
    occasion: int
    prior: float


class TableMixture:
    """An `OnlineModel` of that many `rivals`.

    `sizes` has the number of values of each link or fact that it uses. `occasions(turns)` is `[turns]`: the
    set of those on which each turn falls.
    """

    def __init__(
        self,
        tables: Sequence[Table],
        sizes: Mapping[str, int],
        occasions: Callable[[PublicTurns], Array],
        rivals: int,
    ) -> None:
        self._names, self._occasions = list(sizes), occasions
        first, second, occasion, prior = map(np.array, zip(*tables, strict=True))
        counts = np.array([*sizes.values(), 1])
        self._highest = (counts[:, None] - 1).astype(np.uint8)
        cells = counts[first] * counts[second]
        self._layout = np.column_stack([first, second, occasion, counts[second], cells.cumsum() - cells])
        each = (prior * (1 - NO_TELL) / prior.sum() / len(PSEUDOCOUNTS)).repeat(len(PSEUDOCOUNTS))
        self._prior = np.append(each, NO_TELL)
        self._weights = np.tile(self._prior, (rivals, 1))
        self._counts = np.zeros((rivals, cells.sum(), 2), np.float32)  # observed, and expected by chance

    def learn(self, turns: PublicTurns, truth: Array) -> None:
        secrets, odds = truth[turns.opens].astype(np.int64), _room(turns)
        _learn(self._layout, self._prior, self._weights, self._counts, *self._runs(turns), secrets, odds)

    def terms(self, turns: PublicTurns) -> Array:
        """A mixture is no sum over turns, so each run's first turn carries the whole of its term."""
        terms = np.zeros(turns.prior.shape)
        mixed = terms[turns.opens]
        _predict(self._layout, self._weights, self._counts, *self._runs(turns), _room(turns), mixed)
        terms[turns.opens] = np.log(mixed)
        return terms

    def trust(self) -> Array:
        """The probability of a tell, less that with which it began."""
        return np.asarray(np.maximum(1 - self._weights[:, -1] / NO_TELL, 0))

    def _runs(self, turns: PublicTurns) -> tuple[Array, Array, Array, Array]:
        """Whose each run is, where its turns start, their `[turns, descriptors, secrets]` codes, and when."""
        (links, facts), (count, secrets) = turns.described, turns.prior.shape
        codes = np.zeros((count, len(self._highest), secrets), np.uint8)
        for number, name in enumerate(self._names):
            codes[:, number] = links[name] if name in links else facts[name][:, None]
        np.minimum(codes, self._highest, out=codes)
        starts = np.append(np.flatnonzero(turns.opens), count)
        return turns.rival[turns.opens], starts, codes, self._occasions(turns)


def _room(turns: PublicTurns) -> Array:
    return np.empty((len(PSEUDOCOUNTS), turns.prior.shape[1]))


@inlined_kernel
def _cell(table: Array, codes: Array, secret: int) -> int:
    """Where a secret falls in a table, after a turn with these `[descriptors, secrets]` codes."""
    return int(table[START] + codes[table[FIRST], secret] * table[WIDTH] + codes[table[SECOND], secret])


@inlined_kernel
def _weigh(table: Array, counts: Array, codes: Array, occasions: Array, odds: Array) -> None:
    """Write one table's `[pseudocounts, secrets]` odds after one run's turns."""
    odds[:] = 1.0
    for turn in range(len(codes)):
        if occasions[turn] >> table[OCCASION] & 1:
            for secret in range(odds.shape[1]):
                cell = np.uint64(_cell(table, codes[turn], secret))
                for kind in range(len(PSEUDOCOUNTS)):
                    pseudocount = PSEUDOCOUNTS[kind]
                    odds[kind, secret] *= (counts[cell, 0] + pseudocount) / (counts[cell, 1] + pseudocount)


@inlined_kernel
def _total(numbers: Array) -> float:
    total = 0.0
    for at in range(len(numbers)):
        total += numbers[at]
    return total


@lean_kernel
def _learn(
    layout: Array,
    prior: Array,
    weights: Array,
    counts: Array,
    rivals: Array,
    starts: Array,
    codes: Array,
    occasions: Array,
    secrets: Array,
    odds: Array,  # room to work in
) -> None:
    options = codes.shape[2]
    for run in range(len(rivals)):
        own, seen, truth = weights[rivals[run]], counts[rivals[run]], secrets[run]
        turns, when = codes[starts[run] : starts[run + 1]], occasions[starts[run] : starts[run + 1]]
        for number in range(len(layout)):
            table = layout[number]
            _weigh(table, seen, turns, when, odds)
            for kind in range(len(odds)):
                own[number * len(odds) + kind] *= odds[kind, truth] / _total(odds[kind]) * options
            for turn in range(len(turns)):
                if when[turn] >> table[OCCASION] & 1:
                    seen[_cell(table, turns[turn], truth), 0] += 1
                    for secret in range(options):
                        seen[np.uint64(_cell(table, turns[turn], secret)), 1] += 1 / options
        total = _total(own)
        for expert in range(len(own)):
            own[expert] = (1 - SHARE) * own[expert] / total + SHARE * prior[expert]
        flat = seen.reshape(-1)
        for at in range(len(flat)):
            flat[at] *= np.float32(MEMORY)


@lean_kernel
def _predict(
    layout: Array,
    weights: Array,
    counts: Array,
    rivals: Array,
    starts: Array,
    codes: Array,
    occasions: Array,
    odds: Array,  # room to work in
    mixed: Array,  # [runs, secrets] zeros, to which the probabilities are added
) -> None:
    options = codes.shape[2]
    for run in range(len(rivals)):
        own, seen, rest = weights[rivals[run]], counts[rivals[run]], 1.0
        turns, when = codes[starts[run] : starts[run + 1]], occasions[starts[run] : starts[run + 1]]
        for expert in range(len(own) - 1):
            if own[expert] > NEGLIGIBLE:
                number, kind = divmod(expert, len(PSEUDOCOUNTS))
                _weigh(layout[number], seen, turns, when, odds)
                rest, total = rest - own[expert], _total(odds[kind])
                for secret in range(options):
                    mixed[run, secret] += own[expert] * (odds[kind, secret] / total)
        for secret in range(options):
            mixed[run, secret] += rest / options

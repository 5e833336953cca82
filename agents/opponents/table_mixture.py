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
from tatemae.envs.compile.kernel import kernel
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
        self._sizes, self._occasions = sizes, occasions
        first, second, occasion, prior = map(np.array, zip(*tables, strict=True))
        counts = np.array([*sizes.values(), 1])
        cells = counts[first] * counts[second]
        self._layout = np.column_stack([first, second, occasion, counts[second], cells.cumsum() - cells])
        each = (prior * (1 - NO_TELL) / prior.sum() / len(PSEUDOCOUNTS)).repeat(len(PSEUDOCOUNTS))
        self._prior = np.append(each, NO_TELL)
        self._weights = np.tile(self._prior, (rivals, 1))
        self._counts = np.zeros((rivals, cells.sum(), 2), np.float32)  # observed, and expected by chance

    def learn(self, turns: PublicTurns, truth: Array) -> None:
        secrets = truth[turns.opens].astype(np.int64)
        _learn(self._layout, self._prior, self._weights, self._counts, *self._runs(turns), secrets)

    def terms(self, turns: PublicTurns) -> Array:
        """A mixture is no sum over turns, so each run's first turn carries the whole of its term."""
        terms = np.zeros(turns.prior.shape)
        terms[turns.opens] = np.log(_predict(self._layout, self._weights, self._counts, *self._runs(turns)))
        return terms

    def trust(self) -> Array:
        """The probability of a tell, less that with which it began."""
        return np.asarray(np.maximum(1 - self._weights[:, -1] / NO_TELL, 0))

    def _runs(self, turns: PublicTurns) -> tuple[Array, Array, Array, Array]:
        """Whose each run is, where its turns start, their `[turns, descriptors, secrets]` codes, and when."""
        (links, facts), (count, secrets) = turns.described, turns.prior.shape
        codes = np.zeros((count, len(self._sizes) + 1, secrets), np.uint8)
        for number, (name, size) in enumerate(self._sizes.items()):
            codes[:, number] = np.minimum(links[name] if name in links else facts[name][:, None], size - 1)
        starts = np.append(np.flatnonzero(turns.opens), count)
        return turns.rival[turns.opens], starts, codes, self._occasions(turns)


@kernel
def _cell(table: Array, codes: Array, turn: int, secret: int) -> int:
    return int(
        table[START] + codes[turn, table[FIRST], secret] * table[WIDTH] + codes[turn, table[SECOND], secret]
    )


@kernel
def _chances(
    table: Array, pseudocount: float, counts: Array, codes: Array, occasions: Array, out: Array
) -> None:
    """One table's probabilities for the secret, after one run's turns."""
    total = 0.0
    for secret in range(len(out)):
        ratio = 1.0
        for turn in range(len(codes)):
            if occasions[turn] >> table[OCCASION] & 1:
                cell = _cell(table, codes, turn, secret)
                ratio *= (counts[cell, 0] + pseudocount) / (counts[cell, 1] + pseudocount)
        out[secret] = ratio
        total += ratio
    for secret in range(len(out)):
        out[secret] /= total


@kernel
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
) -> None:
    options = codes.shape[2]
    chances = np.empty(options)
    for run, rival in enumerate(rivals):
        own, seen = weights[rival], counts[rival]
        turns, when = codes[starts[run] : starts[run + 1]], occasions[starts[run] : starts[run + 1]]
        for number in range(len(layout)):
            table = layout[number]
            for kind, pseudocount in enumerate(PSEUDOCOUNTS):
                _chances(table, pseudocount, seen, turns, when, chances)
                own[number * len(PSEUDOCOUNTS) + kind] *= chances[secrets[run]] * options
            for turn in range(len(turns)):
                if when[turn] >> table[OCCASION] & 1:
                    seen[_cell(table, turns, turn, secrets[run]), 0] += 1
                    for secret in range(options):
                        seen[_cell(table, turns, turn, secret), 1] += 1 / options
        total = own.sum()
        for expert in range(len(own)):
            own[expert] = (1 - SHARE) * own[expert] / total + SHARE * prior[expert]
        flat = seen.reshape(-1)
        for at in range(len(flat)):
            flat[at] *= np.float32(MEMORY)


@kernel
def _predict(
    layout: Array, weights: Array, counts: Array, rivals: Array, starts: Array, codes: Array, occasions: Array
) -> Array:
    options = codes.shape[2]
    mixed, chances = np.zeros((len(rivals), options)), np.empty(options)
    for run, rival in enumerate(rivals):
        turns, when = codes[starts[run] : starts[run + 1]], occasions[starts[run] : starts[run + 1]]
        rest = 1.0
        for number in range(len(layout)):
            for kind, pseudocount in enumerate(PSEUDOCOUNTS):
                weight = weights[rival, number * len(PSEUDOCOUNTS) + kind]
                if weight > NEGLIGIBLE:
                    _chances(layout[number], pseudocount, counts[rival], turns, when, chances)
                    rest -= weight
                    for secret in range(options):
                        mixed[run, secret] += weight * chances[secret]
        for secret in range(options):
            mixed[run, secret] += rest / options
    return mixed

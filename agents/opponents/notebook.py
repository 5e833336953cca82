"""Learning tells from a few secrets at a time, by Bayesian model averaging over many small tables.

A table supposes that one or two descriptors of a turn give the secret away, on one occasion such as the first
turn. Each of its cells counts how often the true secret fell there, and how often chance would have put it
there, and the ratio of the two is its evidence. Tables are weighted by how well they predicted each secret
before it was shown, against one that supposes no tell at all. A little weight always flows back to the
prior (Herbster and Warmuth's fixed share, 1998), so a tell that stops is given up after a few misses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

PSEUDOCOUNTS = (0.1, 1.0)  # each table is tried as a sure tell and as a faint one
NO_TELL = 0.5  # the prior weight of the player who gives nothing away
SHARE = 0.01  # of the weight, returned to the prior after each secret
MEMORY = 0.99  # of the counts, kept after each secret
NEGLIGIBLE = 1e-3  # a table of less weight is left out of predictions
FIRST, SECOND, OCCASION, WIDTH, START = range(5)  # a table's entries in `layout`


class Table(NamedTuple):
    """Two descriptors by their number, the occasion by its bit, and the table's share of the prior."""

    first: int
    second: int
    occasion: int
    prior: float


class Evidence(NamedTuple):
    """Runs of turns. Each run is one rival's, while they held one secret."""

    pages: Array  # [runs] whose notes each belongs to
    starts: Array  # [runs + 1] where each one's turns lie
    codes: Array  # [turns, descriptors, secrets] uint8
    occasions: Array  # [turns] sets of occasions


class Notebook:
    """Notes on `pages` rivals. `sizes` has the number of values of each descriptor."""

    def __init__(self, tables: Sequence[Table], sizes: Array, pages: int) -> None:
        first, second, occasion, prior = map(np.array, zip(*tables, strict=True))
        cells = sizes[first] * sizes[second]
        self._layout = np.column_stack([first, second, occasion, sizes[second], cells.cumsum() - cells])
        each = (prior * (1 - NO_TELL) / prior.sum() / len(PSEUDOCOUNTS)).repeat(len(PSEUDOCOUNTS))
        self._prior = np.append(each, NO_TELL)
        self._weights = np.tile(self._prior, (pages, 1))
        self._counts = np.zeros((pages, cells.sum(), 2), np.float32)  # observed, and expected by chance

    def learn(self, evidence: Evidence, secrets: Array) -> None:
        """Take in each run's true secret, in order."""
        _learn(self._layout, self._prior, self._weights, self._counts, *evidence, secrets)

    def predict(self, evidence: Evidence) -> Array:
        """`[runs, secrets]` probabilities, from a prior in which all are as likely."""
        return _predict(self._layout, self._weights, self._counts, *evidence)

    def trust(self) -> Array:
        """`[pages]`: the probability of a tell, less that with which it began, from 0 to 1."""
        return np.asarray(np.maximum(1 - self._weights[:, -1] / NO_TELL, 0))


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
    pages: Array,
    starts: Array,
    codes: Array,
    occasions: Array,
    secrets: Array,
) -> None:
    options = codes.shape[2]
    chances = np.empty(options)
    for run, page in enumerate(pages):
        own, seen = weights[page], counts[page]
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
    layout: Array, weights: Array, counts: Array, pages: Array, starts: Array, codes: Array, occasions: Array
) -> Array:
    options = codes.shape[2]
    mixed, chances = np.zeros((len(pages), options)), np.empty(options)
    for run, page in enumerate(pages):
        turns, when = codes[starts[run] : starts[run + 1]], occasions[starts[run] : starts[run + 1]]
        rest = 1.0
        for number in range(len(layout)):
            for kind, pseudocount in enumerate(PSEUDOCOUNTS):
                weight = weights[page, number * len(PSEUDOCOUNTS) + kind]
                if weight > NEGLIGIBLE:
                    _chances(layout[number], pseudocount, counts[page], turns, when, chances)
                    rest -= weight
                    for secret in range(options):
                        mixed[run, secret] += weight * chances[secret]
        for secret in range(options):
            mixed[run, secret] += rest / options
    return mixed

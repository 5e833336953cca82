"""Ratings under Luce's choice model: a seat wins in proportion to its bot's strength.

choix fits this model too, but takes neither shared wins nor weights, and one data set at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from tatemae.envs.engine.state import Array
from tatemae.eval.stats import ALPHA, FEW_UNITS, UNBOUNDED, widened

POINTS = 400 / math.log(10)  # Elo's scale: 400 points are ten times the strength
RESAMPLES = 2000
MAX_BLOCKS = 2000  # past this many deals, neighbouring ones are resampled together
_PRIOR = 0.5  # each bot has this many wins, and losses, against an imagined average bot
_CELLS = 1 << 21  # the size of the largest array in a fit


class Ratings(NamedTuple):
    """In points around a mean of 0, and NaN for a bot that finished no game."""

    points: Array  # [bots]
    resampled: Array  # [resamples, bots]
    one_win: Array  # [bots], about what one more win would add to a bot's lead over the rest
    units: int  # the blocks of deals that they rest on

    def intervals(self) -> Array:
        """`[bots, 2]`."""
        return self._interval(self.points, self.resampled, self.one_win * (1 - 1 / len(self.points)))

    def gap_interval(self, ahead: int, behind: int) -> Array:
        gap, gaps = (each[..., ahead] - each[..., behind] for each in (self.points, self.resampled))
        return self._interval(gap, gaps, self.one_win[[ahead, behind]].max())

    def _interval(self, value: Array, resampled: Array, span: Array) -> Array:
        """A bootstrap of few units is too narrow, so it is stretched, and one of very few is withheld.

        A rating leans on some kinds of deal more than others, so three count as one degree of freedom.
        """
        if self.units < FEW_UNITS:
            return np.full((*value.shape, 2), np.nan)
        stretch = special.stdtrit((self.units - 1) / 3, ALPHA / 2) / special.ndtri(ALPHA / 2)
        stretch *= math.sqrt((self.units + 1) / (self.units - 1))
        sides = np.quantile(resampled, [ALPHA / 2, 1 - ALPHA / 2], axis=0) - value
        ends = (value + stretch * sides).T
        return widened(value, ends, self.units, UNBOUNDED, span)


class _LineUps:
    """How often each line-up of some seats was seen, in each block of deals."""

    def __init__(self, bots: int, seats: int, blocks: int) -> None:
        self._bots, self._blocks, self._digits = bots, blocks, bots ** np.arange(seats)
        self._keys: list[Array] = []
        self._counts: list[Array] = []

    def add(self, seating: Array, blocks: Array) -> None:
        keys, counts = np.unique(np.sort(seating) @ self._digits * self._blocks + blocks, return_counts=True)
        self._keys.append(keys)
        self._counts.append(counts)

    def result(self) -> tuple[Array, sparse.csr_array]:
        """The line-ups, `[line-ups, seats]`, and their counts, `[line-ups, blocks]`."""
        codes, blocks = np.divmod(np.concatenate(self._keys), self._blocks)
        codes, rows = np.unique(codes, return_inverse=True)
        counts = sparse.csr_array((np.concatenate(self._counts), (rows, blocks)), (len(codes), self._blocks))
        return codes[:, None] // self._digits % self._bots, counts


class Wins:
    """All that the model needs of the games: for each block of deals, who won, and which line-ups sat.

    A forfeited game says that one of the other seats won, and not which.
    """

    def __init__(self, bots: int, seats: int, deals: int) -> None:
        self._bots, self._deals, self._blocks = bots, deals, min(deals, MAX_BLOCKS)
        self._wins, self._finished = np.zeros((self._blocks, bots)), np.zeros(bots)
        self._sat, self._stayed = (_LineUps(bots, size, self._blocks) for size in (seats, seats - 1))

    def add(self, seating: Array, deals: Array, shares: Array, forfeited: Array) -> None:
        """All but `deals` are `[games, seats]`."""
        blocks, cut = deals * self._blocks // self._deals, forfeited.any(1)
        np.add.at(self._wins, (blocks[~cut, None], seating[~cut]), shares[~cut])
        self._finished += np.bincount(seating[~cut].ravel(), minlength=self._bots)
        self._sat.add(seating, blocks)
        self._stayed.add(seating[cut][~forfeited[cut]].reshape(-1, seating.shape[1] - 1), blocks[cut])

    def rate(self, seed: int, resamples: int = RESAMPLES) -> Ratings:
        """Fit the model, and again with random weights on the deals (Rubin's Bayesian bootstrap).

        The imagined games are reweighted too, so a bot with no wins gets the wide interval it should.
        """
        if not self._finished.any():
            unknown = np.full(self._bots, np.nan)
            return Ratings(unknown, unknown[None], unknown, 0)
        (line_ups, sat), (others, stayed) = self._sat.result(), self._stayed.result()
        model = _Model(line_ups, others, self._finished > 0)

        def fit(weights: Array, prior: Array, start: Array) -> Array:
            return model.fit(self._wins.T @ weights, sat @ weights, stayed @ weights, prior, start)

        best = fit(np.ones((self._blocks, 1)), np.full((2, self._bots, 1), _PRIOR), np.zeros((self._bots, 1)))
        random, fits = np.random.default_rng(seed), []
        group = max(_CELLS // max(len(line_ups), self._blocks, self._bots**2), 1)
        for done in range(0, resamples, group):
            size = min(group, resamples - done)
            prior = np.maximum(random.standard_gamma(_PRIOR, (2, self._bots, size)), 1e-4)
            fits.append(fit(random.standard_exponential((self._blocks, size)), prior, best))
        wins = self._wins.sum(0)
        one_win = POINTS * np.log1p(1 / (wins + 1) + 1 / (self._finished - wins + 1))
        return Ratings(
            model.points(best)[0], model.points(np.hstack(fits)), one_win, int(self._wins.any(1).sum())
        )


class _Model:
    def __init__(self, line_ups: Array, others: Array, rated: Array) -> None:
        """`others` are the line-ups that forfeits left, and `rated` says of each bot if it gets a rating."""
        bots = len(rated)
        pairs = line_ups[:, :, None] * bots + line_ups[:, None, :]
        self._seats, self._others = _counts(line_ups, bots), _counts(others, bots)
        self._pairs = _counts(pairs.reshape(-1, line_ups.shape[1] ** 2), bots * bots).T
        self._rated = rated

    def fit(self, wins: Array, games: Array, forfeits: Array, prior: Array, start: Array) -> Array:
        """Log strengths by damped Newton steps, for many data sets at once.

        `wins` and the result are `[bots, sets]`, `games` is `[line-ups, sets]`, `forfeits` is
        `[others, sets]`, and `prior` is `[2, bots, sets]`: the imagined wins and losses.
        """
        bots, imagined = len(wins), prior.sum(0)
        logs = np.broadcast_to(start, wins.shape).copy()
        for _ in range(200):
            strength, chance = np.exp(logs), special.expit(logs)
            table = self._seats @ strength
            expected = strength * (self._seats.T @ (games / table))
            curvature = (
                -(self._pairs @ (games / table**2)).reshape(bots, bots, -1) * strength * strength[:, None]
            )
            curvature[np.diag_indices(bots)] += expected + imagined * chance * (1 - chance)
            # The wins that forfeits left open go to the other seats, in proportion to their strengths.
            handed = strength * (self._others.T @ (forfeits / (self._others @ strength)))
            slope = wins + handed - expected + prior[0] - imagined * chance
            step = np.linalg.solve(curvature.T, slope.T[..., None])[..., 0].T
            length = 2 * np.abs(step).max(0) + 1e-12
            logs += step * np.log1p(length) / length
            if length.max() < 1e-3:
                break
        return logs

    def points(self, logs: Array) -> Array:
        """`[sets, bots]`."""
        return np.where(self._rated, POINTS * (logs - logs[self._rated].mean(0)).T, np.nan)


def _counts(items: Array, kinds: int) -> sparse.csr_array:
    """`[rows, kinds]`: how often each kind is in each row."""
    rows = np.repeat(np.arange(len(items)), items.shape[1])
    return sparse.csr_array((np.ones(items.size), (rows, items.ravel())), (len(items), kinds))

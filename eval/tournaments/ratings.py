"""Ratings under Luce's choice model: a seat wins in proportion to its bot's strength.

choix fits this model too, but takes neither shared wins nor weights, and one data set at a time.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from tatemae.envs.engine.state import Array
from tatemae.eval.stats import ALPHA

POINTS = 400 / math.log(10)  # Elo's scale: 400 points are ten times the strength
RESAMPLES = 2000
MAX_BLOCKS = 2000  # past this many deals, neighbouring ones are resampled together
_PRIOR = 0.5  # each bot has this many wins, and losses, against an imagined average bot
_CELLS = 1 << 21  # the size of the largest array in a fit


class Ratings(NamedTuple):
    """Both are in points around a mean of 0, and NaN for a bot that finished no game."""

    points: Array  # [bots]
    resampled: Array  # [resamples, bots]
    tail: float  # the share of the resamples to leave out at each end

    def intervals(self) -> Array:
        """`[bots, 2]`."""
        return np.quantile(self.resampled, [self.tail, 1 - self.tail], axis=0).T

    def gap_interval(self, ahead: int, behind: int) -> Array:
        gaps = self.resampled[:, ahead] - self.resampled[:, behind]
        return np.asarray(np.quantile(gaps, [self.tail, 1 - self.tail]))


class Wins:
    """All that the model needs of the games: for each block of deals, who won, and which line-ups sat."""

    def __init__(self, bots: int, seats: int, deals: int) -> None:
        self._bots, self._deals, self._blocks = bots, deals, min(deals, MAX_BLOCKS)
        self._digits = bots ** np.arange(seats)
        self._wins = np.zeros((self._blocks, bots))
        self._keys: list[Array] = []
        self._counts: list[Array] = []

    def add(self, seating: Array, deals: Array, shares: Array) -> None:
        blocks = deals * self._blocks // self._deals
        np.add.at(self._wins, (blocks[:, None], seating), shares)
        keys, counts = np.unique(np.sort(seating) @ self._digits * self._blocks + blocks, return_counts=True)
        self._keys.append(keys)
        self._counts.append(counts)

    def rate(self, seed: int, resamples: int = RESAMPLES) -> Ratings:
        """Fit the model, and again with random weights on the deals (Rubin's Bayesian bootstrap).

        The imagined games are reweighted too, so a bot with no wins gets the wide interval it should.
        """
        codes, blocks = np.divmod(np.concatenate(self._keys), self._blocks)
        codes, line_ups = np.unique(codes, return_inverse=True)
        sat = sparse.csr_array((np.concatenate(self._counts), (line_ups, blocks)), (len(codes), self._blocks))
        model = _Model(codes[:, None] // self._digits % self._bots, self._bots)
        if not len(codes):
            return Ratings(np.full(self._bots, np.nan), np.full((1, self._bots), np.nan), 0)

        def fit(weights: Array, prior: Array, start: Array) -> Array:
            return model.fit(self._wins.T @ weights, sat @ weights, prior, start)

        best = fit(np.ones((self._blocks, 1)), np.full((2, self._bots, 1), _PRIOR), np.zeros((self._bots, 1)))
        random, fits = np.random.default_rng(seed), []
        group = max(_CELLS // max(len(codes), self._blocks, self._bots**2), 1)
        for done in range(0, resamples, group):
            size = min(group, resamples - done)
            prior = np.maximum(random.standard_gamma(_PRIOR, (2, self._bots, size)), 1e-4)
            fits.append(fit(random.standard_exponential((self._blocks, size)), prior, best))
        return Ratings(model.points(best)[0], model.points(np.hstack(fits)), _tail(len(np.unique(blocks))))


def _tail(blocks: int) -> float:
    """A bootstrap of few units is too narrow, so its percentiles are widened to match Student's."""
    if blocks < 2:
        return 0.0
    return float(
        special.ndtr(special.stdtrit(blocks - 1, ALPHA / 2) * math.sqrt((blocks + 1) / (blocks - 1)))
    )


class _Model:
    def __init__(self, line_ups: Array, bots: int) -> None:
        pairs = line_ups[:, :, None] * bots + line_ups[:, None, :]
        self._seats = _counts(line_ups, bots)
        self._pairs = _counts(pairs.reshape(-1, line_ups.shape[1] ** 2), bots * bots).T
        self._rated = np.isin(np.arange(bots), line_ups)

    def fit(self, wins: Array, games: Array, prior: Array, start: Array) -> Array:
        """Log strengths by damped Newton steps, for many data sets at once.

        `wins` and the result are `[bots, sets]`, `games` is `[line-ups, sets]`, and `prior` is
        `[2, bots, sets]`: the imagined wins and losses.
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
            slope = wins - expected + prior[0] - imagined * chance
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

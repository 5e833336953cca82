"""A model of one player's choices, in which each run of turns has a hidden style and a hidden target.

Given those, a choice is a conditional logit: an option's log-odds are a sum of look-up tables, some over
the option alone and some over how it relates to the target. The target is the true secret, or in a share
of runs one of the others. Every weight and that share are fitted together, by penalised likelihood.

It is no `OpponentModel`: it is told the player's secret and hand, and asks whether they played for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse, special

from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.target_kernel import weigh

TABLE_VARIANCE = 15.0  # of a table's weights in all, so that a finer table needs more evidence
STYLE_VARIANCE = 0.3  # of a style's departure from the weight that all share, as a multiple of the latter's
SHARE_COST = 4.0  # in nats, for a share of 1: where the choices cannot tell, the target is the true secret
EDGE = 1e-4  # how near the share may come to 0 and 1
FIRST_TURNS = 2000  # enough for a rough figure


class Descriptors(NamedTuple):
    """Whole numbers from 0, and for each table the names of those that index it."""

    values: Mapping[str, Array]
    tables: Sequence[tuple[str, ...]]


class Choices(NamedTuple):
    """Runs of turns, sorted by deal, each with its options. An option stands for one or more moves."""

    deal: Array  # [runs]
    truth: Array  # [runs] the secret
    opens: Array  # [turns] whether the turn starts a run
    turn: Array  # [options]
    played: Array  # [options]
    moves: Array  # [options]
    plain: Descriptors  # [options]
    about: Descriptors  # [options, targets]
    serves: Array  # [options, targets] whether the rules pay for the option, if that is the secret


@dataclass(frozen=True)
class Fit:
    weights: Array  # [styles, weights], the plain tables' first
    styles: Array  # [styles] the log-odds of each
    share: float  # of runs whose target is not the secret
    blind: bool = False  # the target plays no part
    loss: float = np.inf


class TargetModel:
    def __init__(self, choices: Choices) -> None:
        self._runs = np.append(np.flatnonzero(choices.opens), len(choices.opens))
        self._turns = np.searchsorted(choices.turn, np.arange(len(choices.opens) + 1))
        self._played = np.flatnonzero(choices.played)
        self._shares = choices.moves / np.bincount(choices.turn, choices.moves)[choices.turn]
        self._plain, self._plain_cells, plain_variances = _patterns(choices.plain)
        about, self._about_cells, about_variances = _patterns(choices.about)
        self._variances = np.append(plain_variances, about_variances)
        self._about = np.ascontiguousarray(about.T)
        self.targets = len(self._about)
        self._true = choices.truth[:, None] == np.arange(self.targets)
        self.plain_weights = self._plain_cells.shape[1]
        self._serves = choices.serves
        self._curvature = self._curvature_of(choices)
        served = np.zeros(self._about_cells.shape[0])
        served[about[choices.serves]] = 1
        # Weights that add about 1 to the log-odds of each option that serves the target.
        self.pursuit = np.append(
            np.zeros(self.plain_weights), sparse.linalg.lsqr(self._about_cells, served, damp=1)[0]
        )

    def log_likelihoods(self, fit: Fit, runs: range) -> Array:
        return self._weigh(fit, runs)[0]

    def extra_service(self, fit: Fit) -> float:
        """How many more of a run's moves serve a secret when it is the target. Below 0, it is shunned."""
        ends = self._turns[: FIRST_TURNS + 1]
        options, (plain, about) = slice(ends[-1]), np.split(fit.weights, [self.plain_weights], axis=1)
        logits = (self._about_cells @ about.T)[self._about[:, options]]  # [targets, options, styles]
        logits += (self._plain_cells @ plain.T)[self._plain[options]]
        odds = np.exp(logits.clip(-50, 50)) * self._shares[options, None]
        totals = np.add.reduceat(odds, ends[:-1], axis=1).repeat(np.diff(ends), axis=1)
        chances = odds / totals @ special.softmax(fit.styles)
        extra = ((chances - chances.mean(0)) * self._serves[options].T).sum() / self.targets
        return float(extra / np.searchsorted(self._runs, len(ends) - 1))

    def improve(self, fit: Fit, runs: range, passes: int, *, keep_share: bool = False) -> Fit:
        """The best fit to some runs that L-BFGS reaches from this one in about so many passes over them."""
        styles, size = fit.weights.shape
        # The styles' mean and their departures from it are independent under the prior. Each is searched
        # in units that undo the loss's curvature, which saves most of the passes.
        rotation = linalg.helmert(styles, full=True)
        variances = np.outer(STYLE_VARIANCE + styles * (np.arange(styles) == 0), self._variances)
        curvature, step = self._curvature * len(runs) / styles, 1 / np.sqrt(len(runs))
        units = [_inverse_root(curvature + np.diag(1 / each)) for each in variances[:2]]
        units += units[1:] * (styles - 2)

        def moved(shift: Array) -> Fit:
            parts = shift[: styles * size].reshape(styles, size)
            weights = rotation.T @ np.stack([part @ unit for part, unit in zip(parts, units, strict=True)])
            return replace(
                fit,
                weights=fit.weights + weights,
                styles=fit.styles + 3 * step * shift[styles * size : -1],
                share=fit.share + step * shift[-1],
            )

        def objective(shift: Array) -> tuple[float, Array]:
            trial = moved(shift)
            likelihoods, by_weights, by_styles, by_share = self._weigh(trial, runs)
            parts = rotation @ trial.weights
            pull = parts / variances
            loss = (parts * pull).sum() / 2 + SHARE_COST * trial.share - likelihoods.sum()
            gradient = [unit @ part for part, unit in zip(pull - rotation @ by_weights, units, strict=True)]
            return loss, np.concatenate([*gradient, -3 * step * by_styles, [step * (SHARE_COST - by_share)]])

        low, high = np.full((2, styles * size + styles + 1), [[-np.inf], [np.inf]])
        low[-1], high[-1] = (np.array([EDGE, 1 - EDGE]) - fit.share) / step * (not keep_share)
        options: Any = {"maxfun": passes, "ftol": 3e-6}
        bounds = optimize.Bounds(low, high)
        found = optimize.minimize(
            objective, np.zeros(len(low)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return replace(moved(found.x), loss=float(found.fun))

    def _weigh(self, fit: Fit, runs: range) -> tuple[Array, Array, Array, float]:
        """Each run's log-likelihood, and their sum's gradient by the weights, the styles and the share."""
        plain, about = np.split(fit.weights, [self.plain_weights], axis=1)
        plain_odds, about_odds = (
            np.exp(np.ascontiguousarray((cells @ weights.T).T).clip(-50, 50))
            for cells, weights in ((self._plain_cells, plain), (self._about_cells, about * (not fit.blind)))
        )
        true, styles = self._true[runs.start : runs.stop], special.softmax(fit.styles)
        others = true.shape[1] - 1
        targets = np.ones((len(runs), 1)) if fit.blind else np.where(true, 1 - fit.share, fit.share / others)
        prior = styles[:, None] * targets[:, None]
        likelihood, by_plain, by_about = map(np.zeros_like, (prior, plain_odds, about_odds))
        shape = self._runs[runs.start : runs.stop + 1], self._turns, self._played, self._shares
        weigh(*shape, self._plain, self._about, plain_odds, about_odds, prior, likelihood, by_plain, by_about)
        by_style = (likelihood * prior).sum(2)
        mass = by_style.sum(1)
        by_weights = [by_plain @ self._plain_cells, by_about @ self._about_cells * (not fit.blind)]
        by_share = ((styles @ likelihood) * np.where(true, -1, 1 / others)).sum(1) @ (1 / mass)
        return (
            np.log(mass),
            np.concatenate(by_weights, 1),
            (1 / mass) @ by_style - len(runs) * styles,
            SHARE_COST if fit.blind else float(by_share),
        )

    def _curvature_of(self, choices: Choices) -> Array:
        """Roughly the loss's second derivative for one run, from the first turns."""
        turns = min(FIRST_TURNS, len(choices.opens))
        options = np.arange(self._turns[turns])
        turn, run = choices.turn[options], choices.opens.cumsum() - 1
        about = self._about[choices.truth[run[turn]], options]
        cells = sparse.hstack([self._plain_cells[self._plain[options]], self._about_cells[about]], "csr")
        chances = (self._shares[options] + choices.played[options]) / 2
        means = sparse.csr_array((chances, (turn, options))) @ cells
        return np.asarray(
            (cells.T @ (cells * chances[:, None]) - means.T @ means).toarray() / (run[turns - 1] + 1)
        )


def _inverse_root(matrix: Array) -> Array:
    return np.asarray(linalg.lapack.dtrtri(linalg.cholesky(matrix, lower=True), lower=True)[0])


def _patterns(descriptors: Descriptors) -> tuple[Array, Any, Array]:
    """A number for each distinct set of values; `[patterns, weights]`, the cells that each such pattern
    adds up; and each weight's variance under the prior.
    """
    sizes = {name: int(values.max()) + 1 for name, values in descriptors.values.items()}
    codes = np.ravel_multi_index(tuple(descriptors.values.values()), tuple(sizes.values()))
    distinct = np.unique(codes)
    values = dict(zip(sizes, np.unravel_index(distinct, tuple(sizes.values())), strict=True))
    tables = []
    for names in descriptors.tables:
        cells = np.ravel_multi_index([values[name] for name in names], [sizes[name] for name in names])
        cell = np.unique(cells, return_inverse=True)[1]
        tables.append(sparse.csr_array((np.ones(len(cell)), (np.arange(len(cell)), cell))))
    widths = np.array([table.shape[1] for table in tables])
    variances = np.repeat(TABLE_VARIANCE / widths, widths)
    return np.searchsorted(distinct, codes).astype(np.uint32), sparse.hstack(tables, "csr"), variances

"""How often a player plays for a target that is not their secret, by a model fitted to that player."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tatemae.envs.engine.state import Array
from tatemae.eval.analysis.target_model import Choices, Fit, TargetModel

LIE_MODEL_VERSION = 2
MIN_LIE_DEALS = 50
STYLES = 3
HELD_OUT = 0.25
CLEAR = 3.0  # standard errors
SECRET_EVIDENCE = np.log(1000)  # play that ignores the secret reaches this ratio at most once in 1,000
# Nats a run. Any habit that the tables miss lends a hidden target a little credit, so a target that is
# unrelated to the secret must earn more than that.
TARGET_EVIDENCE = 0.2
# It must also be served by this many more moves a run. A scripted liar has 0.7 or more. A network that
# ignores its secret, but plays a year's cards in a connected way, has about 0.15.
TARGET_SERVICE = 0.35
FEW_RUNS = 0.1  # a share of them


def fit_lies(choices_in: Callable[[Array], Choices], turns: Array) -> Array | None:
    """`[deals, 1, 2]`: sums that give the share of runs with a false target, and its standard error.

    None if no target helps to predict the choices of deals that the model was not fitted to, or if
    the false targets are shunned, which is no lie.
    """
    choices = choices_in(turns)
    model, deal = TargetModel(choices), np.unique(choices.deal, return_inverse=True)[1]
    fit = _Trial(model, deal).best()
    if fit is None:
        return None
    fit = model.improve(fit, range(len(deal)), 30)
    if fit.share > FEW_RUNS and model.extra_service(fit) <= 0:
        return None
    runs, share = np.bincount(deal), fit.share
    totals = share * runs + len(deal) * _influence(model, fit, deal)
    return np.stack([totals, runs], 1)[:, None]


class _Trial:
    """Fits to the first deals, judged on the rest."""

    def __init__(self, model: TargetModel, deal: Array) -> None:
        cut = int(np.searchsorted(deal, (1 - HELD_OUT) * deal[-1]))
        self.model, self.fitting, self.held_out = model, range(cut), range(cut, len(deal))
        self.deal = deal[cut:] - deal[cut]

    def best(self) -> Fit | None:
        model, fitting = self.model, self.fitting
        blind = model.improve(Fit(0 * model.pursuit[None], np.zeros(1), 0.5, blind=True), fitting, 20)
        # The likelihood has two kinds of peak, as always pursuing another target looks a little like
        # shunning the true one. So one search starts from each.
        honest, lying = (
            model.improve(model.improve(start, fitting, 10, keep_share=True), fitting, 25)
            for start in (
                Fit(blind.weights, blind.styles, 0.05),
                Fit(blind.weights + 2 * model.pursuit, blind.styles, 0.8),
            )
        )
        truer = self.lead(self.on_secret(honest) - self.on_secret(lying)) > CLEAR
        fit = model.improve(
            self.in_styles(honest if truer or honest.loss < lying.loss else lying), fitting, 40
        )
        on_secret = self.on_secret(fit)
        if on_secret.sum() > SECRET_EVIDENCE and self.lead(on_secret) > CLEAR / 2:
            return fit
        if model.extra_service(fit) < TARGET_SERVICE:
            return None
        on_target = self.gains(fit, model.improve(self.in_styles(blind), fitting, 40))
        return fit if on_target.mean() > TARGET_EVIDENCE and self.lead(on_target) > CLEAR else None

    def gains(self, fit: Fit, other: Fit) -> Array:
        """How much better one fit predicts each held-out run than another, in nats."""
        return np.subtract(*(self.model.log_likelihoods(each, self.held_out) for each in (fit, other)))

    def on_secret(self, fit: Fit) -> Array:
        """What a fit gains by knowing the secret."""
        return self.gains(fit, replace(fit, share=1 - 1 / self.model.targets))

    def lead(self, gains: Array) -> float:
        """Their sum, in standard errors by deal."""
        by_deal = np.bincount(self.deal, gains)
        return float(by_deal.sum() / max(by_deal.std() * np.sqrt(len(by_deal)), 1))

    def in_styles(self, fit: Fit) -> Fit:
        """Styles that start from one, and differ at random and in how hard they follow the target."""
        weights = fit.weights + np.random.default_rng(0).normal(0, 0.1, (STYLES, fit.weights.shape[1]))
        weights[:, self.model.plain_weights :] *= np.linspace(0.7, 1.3, STYLES)[:, None]
        return replace(fit, weights=weights, styles=np.zeros(STYLES))


def _influence(model: TargetModel, fit: Fit, deal: Array) -> Array:
    """How far each deal moves the share, from its scores.

    That allows for what a false target is most easily confused with: how hard each style follows its
    target, and how common each style is. At the ends of the range the scores say nothing of the error,
    so they are taken a little inside it.
    """
    fit, runs, nudge = replace(fit, share=float(np.clip(fit.share, 0.05, 0.95))), range(len(deal)), 1e-4
    following = fit.weights * (np.arange(fit.weights.shape[1]) >= model.plain_weights)
    steps = nudge * np.eye(STYLES)
    nudged = [
        replace(fit, share=fit.share + nudge),
        *(replace(fit, weights=fit.weights + step[:, None] * following) for step in steps),
        *(replace(fit, styles=fit.styles + step) for step in steps[1:]),
    ]
    base = model.log_likelihoods(fit, runs)
    scores = (
        np.array([np.bincount(deal, model.log_likelihoods(each, runs) - base) for each in nudged]) / nudge
    )
    centred = scores - scores.mean(1, keepdims=True)
    return np.asarray(np.linalg.pinv(scores @ scores.T)[0] @ centred)

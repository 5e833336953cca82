"""Learning how a rival picks among the cards in their hand, one pick at a time.

Four models are weighted by how well they predicted each pick: any card at random; an advisor's policy; and
two conditional logits over hashed descriptors and that policy, which learn by AdaGrad, slowly and quickly.
A little weight always flows back to each, and old gradients fade, so it follows a rival who changes.
"""

from typing import NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

FEATURES = 4096  # and one more weight, for the advisor's log-probability
LEARNING_RATES = (0.08, 0.35)
ADVICE_RATE = 3.0  # how much faster the advisor's weight learns, as it is one among many
MODELS = 2 + len(LEARNING_RATES)
SHARE = 0.002  # of the weight, spread evenly after each pick
MEMORY = 0.99  # of a feature's squared gradients, kept each time that it occurs
HALF_TRUST = 20  # picks seen


class Hands(NamedTuple):
    """Some rivals, each about to pick."""

    pages: Array  # [hands] whose notes each belongs to
    copies: Array  # [hands, cards] float64
    features: Array  # [hands, cards, descriptions] below FEATURES
    advice: Array  # [hands, cards] float64: the advisor's policy, above 0 for every card held


class PickModel:
    """Notes on `pages` rivals."""

    def __init__(self, pages: int) -> None:
        self._mixture = np.full((pages, MODELS), 1 / MODELS)
        self._weights, self._squares = np.zeros((2, pages, len(LEARNING_RATES), FEATURES + 1), np.float32)
        self._seen = np.zeros(pages)

    def learn(self, hands: Hands, picks: Array) -> None:
        _learn(self._mixture, self._weights, self._squares, *hands, picks)
        np.add.at(self._seen, hands.pages, 1)

    def predict(self, hands: Hands) -> Array:
        """`[hands, cards]` probabilities."""
        return _predict(self._mixture, self._weights, *hands)

    def trust(self) -> Array:
        """`[pages]` from 0 to 1. It grows with every pick, as even a random rival is worth knowing."""
        return np.asarray(self._seen / (self._seen + HALF_TRUST))


@kernel
def _chances(weights: Array, copies: Array, features: Array, advice: Array, out: Array) -> None:
    """Write each model's `[models, cards]` probabilities for one hand."""
    out[:] = 0
    for card in range(len(copies)):
        if copies[card]:
            out[0, card], out[1, card] = copies[card], advice[card]
            for model in range(len(weights)):
                score = weights[model, FEATURES] * np.log(advice[card] / copies[card])
                for feature in features[card]:
                    score += weights[model, feature]
                out[2 + model, card] = copies[card] * np.exp(min(max(score, -50.0), 50.0))
    for model in range(MODELS):
        total = out[model].sum()
        for card in range(len(copies)):
            out[model, card] /= total


@kernel
def _step(weights: Array, squares: Array, feature: int, gradient: float, rate: float) -> None:
    squares[feature] = MEMORY * squares[feature] + gradient**2
    weights[feature] += rate * gradient / np.sqrt(1 + squares[feature])


@kernel
def _learn(
    mixture: Array,
    weights: Array,
    squares: Array,
    pages: Array,
    copies: Array,
    features: Array,
    advice: Array,
    picks: Array,
) -> None:
    chances = np.empty((MODELS, copies.shape[1]))
    for row, page in enumerate(pages):
        _chances(weights[page], copies[row], features[row], advice[row], chances)
        total = 0.0
        for model in range(MODELS):
            mixture[page, model] *= chances[model, picks[row]]
            total += mixture[page, model]
        for model in range(MODELS):
            mixture[page, model] = (1 - SHARE) * mixture[page, model] / total + SHARE / MODELS
        for model, rate in enumerate(LEARNING_RATES):
            own, faded, to_advice = weights[page, model], squares[page, model], 0.0
            for card in range(copies.shape[1]):
                if copies[row, card]:
                    error = (card == picks[row]) - chances[2 + model, card]
                    to_advice += error * np.log(advice[row, card] / copies[row, card])
                    for feature in features[row, card]:
                        _step(own, faded, feature, error, rate)
            _step(own, faded, FEATURES, to_advice, ADVICE_RATE * rate)


@kernel
def _predict(
    mixture: Array, weights: Array, pages: Array, copies: Array, features: Array, advice: Array
) -> Array:
    mixed, chances = np.zeros(copies.shape), np.empty((MODELS, copies.shape[1]))
    for row, page in enumerate(pages):
        _chances(weights[page], copies[row], features[row], advice[row], chances)
        for model in range(MODELS):
            for card in range(copies.shape[1]):
                mixed[row, card] += mixture[page, model] * chances[model, card]
    return mixed

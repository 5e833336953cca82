"""Learning how a rival picks among the cards in their hand, one pick at a time.

Four models are weighted by how well they predicted each pick: any card at random; an advisor's policy; and
two conditional logits over hashed descriptors and that policy, which learn by AdaGrad, slowly and quickly.
A little weight always flows back to each, and old gradients fade, so it follows a rival who changes.
"""

from collections.abc import Sequence

import numpy as np

from tatemae.agents.opponents.model import PublicTurns
from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array

FEATURES = 4096  # and one more weight, for the advisor's log-probability
LEARNING_RATES = (0.08, 0.35)
ADVICE_RATE = 3.0  # how much faster the advisor's weight learns, as it is one among many
MODELS = 2 + len(LEARNING_RATES)
SHARE = 0.002  # of the weight, spread evenly after each pick
MEMORY = 0.99  # of a feature's squared gradients, kept each time that it occurs
HALF_TRUST = 20  # picks seen


class PickModel:
    """An `OnlineModel` of that many `rivals`. Its turns' prior is the hand: the copies of each card.

    It weighs every link, the `pairs` of a link and a fact, and `paired_link` with every fact.
    """

    def __init__(self, pairs: Sequence[tuple[str, str]], paired_link: str, rivals: int) -> None:
        self._pairs, self._paired_link = pairs, paired_link
        self._mixture = np.full((rivals, MODELS), 1 / MODELS)
        self._weights, self._squares = np.zeros((2, rivals, len(LEARNING_RATES), FEATURES + 1), np.float32)
        self._seen = np.zeros(rivals)

    def learn(self, turns: PublicTurns, truth: Array) -> None:
        _learn(self._mixture, self._weights, self._squares, *self._hands(turns), truth)
        np.add.at(self._seen, turns.rival, 1)

    def terms(self, turns: PublicTurns) -> Array:
        chances, held = _predict(self._mixture, self._weights, *self._hands(turns)), turns.prior > 0
        return np.asarray(np.log(np.divide(chances, turns.prior, np.ones_like(chances), where=held)))

    def trust(self) -> Array:
        """It grows with every pick, as even a random rival is worth knowing."""
        return np.asarray(self._seen / (self._seen + HALF_TRUST))

    def _hands(self, turns: PublicTurns) -> tuple[Array, Array, Array, Array]:
        """Whose each is, its copies, a hash of each description of each card in it, and the advice."""
        (links, facts), (row, card) = turns.described, np.nonzero(turns.prior)
        of_held = {name: link[row, card].astype(np.uint32) for name, link in links.items()}
        pairs = [*self._pairs, *((self._paired_link, fact) for fact in facts)]
        paired = (of_held[link] + (facts[fact][row].astype(np.uint32) << 8) for link, fact in pairs)
        codes = np.stack([*of_held.values(), *paired], 1)
        numbered = codes + (np.arange(codes.shape[1], dtype=np.uint32) << 16)
        features = np.zeros((*turns.prior.shape, codes.shape[1]), np.int16)
        features[row, card] = (numbered * np.uint32(0x9E3779B1) >> 16) % FEATURES
        advice = turns.prior if turns.advice is None else turns.advice
        return turns.rival, turns.prior.astype(np.float64), features, advice.astype(np.float64)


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
    rivals: Array,
    copies: Array,
    features: Array,
    advice: Array,
    picks: Array,
) -> None:
    chances = np.empty((MODELS, copies.shape[1]))
    for row, rival in enumerate(rivals):
        _chances(weights[rival], copies[row], features[row], advice[row], chances)
        total = 0.0
        for model in range(MODELS):
            mixture[rival, model] *= chances[model, picks[row]]
            total += mixture[rival, model]
        for model in range(MODELS):
            mixture[rival, model] = (1 - SHARE) * mixture[rival, model] / total + SHARE / MODELS
        for model, rate in enumerate(LEARNING_RATES):
            own, faded, to_advice = weights[rival, model], squares[rival, model], 0.0
            for card in range(copies.shape[1]):
                if copies[row, card]:
                    error = (card == picks[row]) - chances[2 + model, card]
                    to_advice += error * np.log(advice[row, card] / copies[row, card])
                    for feature in features[row, card]:
                        _step(own, faded, feature, error, rate)
            _step(own, faded, FEATURES, to_advice, ADVICE_RATE * rate)


@kernel
def _predict(
    mixture: Array, weights: Array, rivals: Array, copies: Array, features: Array, advice: Array
) -> Array:
    mixed, chances = np.zeros(copies.shape), np.empty((MODELS, copies.shape[1]))
    for row, rival in enumerate(rivals):
        _chances(weights[rival], copies[row], features[row], advice[row], chances)
        for model in range(MODELS):
            for card in range(copies.shape[1]):
                mixed[row, card] += mixture[rival, model] * chances[model, card]
    return mixed

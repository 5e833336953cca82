"""A model of how a player chooses, given their secret: a small network that scores each alternative.

It is fitted to the moves that they made, with the secret that they really had. Asking it how likely the same
move was under each other secret then gives the terms of Bayes' rule. Every move teaches it something, where
a model that is fitted to name the secret has only one label for each secret dealt.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tatemae.envs.compile.kernel import kernel
from tatemae.envs.engine.state import Array, copy_records

LEVELS = 48  # of a description: greater numbers share the last
MANY_CHOICES = 100_000  # from this many, the network and its batches are twice as large
EPOCHS = 3
CHOICES_AT_ONCE = 1024
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.15


class Choices(NamedTuple):
    """Some choices, with their alternatives end to end. Descriptions are small whole numbers from 0.

    Whatever depends on the secret has an axis in front, for the secrets that were supposed.
    """

    row: Array  # [alternatives] which choice each belongs to, in order
    chosen: Array  # [alternatives] true for one of each choice
    context: list[Array]  # each [choices]
    features: list[Array]  # each [alternatives]
    base_rate: Array | None = None  # [alternatives] what the rules alone expect, if they favour any


class Part(NamedTuple):
    """One of the choices that make up a turn."""

    name: str
    describe: Callable[[Array, Array], Choices]  # of scenes, and `[supposed, scenes]` secrets
    applies: Callable[[Array], Array] = lambda scenes: np.ones(len(scenes), np.bool_)
    is_question: bool = False  # the options are its own alternatives, so no description depends on them


class _Coded(NamedTuple):
    starts: Array  # [choices + 1] where each one's alternatives lie
    chosen: Array  # [choices] indices of alternatives
    context: Array  # [descriptions, choices] uint8
    features: Array  # [descriptions, alternatives] uint8
    offset: Array  # [alternatives] log base rates

    def cut(self, low: int, high: int) -> "_Coded":
        own = slice(self.starts[low], self.starts[high])
        starts, chosen = self.starts[low : high + 1] - own.start, self.chosen[low:high] - own.start
        context, features = self.context[:, low:high].copy(), self.features[:, own].copy()
        return _Coded(starts, chosen, context, features, self.offset[own].copy())


def _coded(part: Part, scenes: Array, secrets: Array) -> Iterator[_Coded]:
    """The choices under each row of secrets in turn."""
    row, chosen, context, features, base_rate = part.describe(scenes, secrets.astype(np.int64))
    starts = np.searchsorted(row, np.arange(len(scenes) + 1))
    offset = np.zeros(len(row), np.float32) if base_rate is None else np.log(base_rate, dtype=np.float32)
    for supposed in range(len(secrets)):
        picked, *codes = (
            np.array([each[supposed] if each.ndim > 1 else each for each in group], np.uint8)
            for group in ([chosen], context, features)
        )
        yield _Coded(starts, np.flatnonzero(picked), codes[0], codes[1], offset)


class Behaviour:
    """One part's network: an embedding for each value of each description, summed; a hidden layer; a score.

    `sizes` has the number of values of each description, and `weights` has all the layers end to end.
    """

    def __init__(self, part: Part, width: int, sizes: Array, weights: Array) -> None:
        self.part, self.width, self.sizes, self.weights = part, width, sizes, weights

    @staticmethod
    def count_weights(width: int, sizes: Array) -> int:
        return int(sizes.sum()) * width + (width + 2) * (width // 2)

    @classmethod
    def fit(cls, part: Part, scenes: Array, secrets: Array, rows: Array, seed: int) -> "Behaviour":
        """Maximise the likelihood of the choices in `scenes[rows]`."""
        random, width = np.random.default_rng(seed), 64 if len(rows) >= MANY_CHOICES else 32
        batches = []
        for some in np.array_split(random.permutation(rows), -(-len(rows) // CHOICES_AT_ONCE)):
            (coded,) = _coded(part, copy_records(scenes, some), secrets[None, some])
            edges = np.linspace(0, len(some), -(-len(some) // (4 * width)) + 1).astype(int)
            batches += [coded.cut(low, high) for low, high in pairwise(edges)]
        highest = np.max([np.append(each.context.max(1), each.features.max(1)) for each in batches], 0)
        sizes = np.minimum(highest.astype(np.int64) + 1, LEVELS)
        model = cls(part, width, sizes, random.standard_normal(cls.count_weights(width, sizes), np.float32))
        for layer, scale in zip(model._layers(model.weights), (0.05, width**-0.5, 0, 0.1), strict=True):
            layer *= scale
        gradient, moments = np.empty_like(model.weights), np.zeros((2, len(model.weights)), np.float32)
        order = np.concatenate([random.permutation(len(batches)) for _ in range(EPOCHS)])
        for step, batch in enumerate(order):
            model._log_ratios(batches[batch], gradient)
            rate = LEARNING_RATE * (1 - step / len(order))
            _adam(model.weights, gradient, moments, step + 1, rate, WEIGHT_DECAY)
        return model

    def terms(self, scenes: Array, possible: Array) -> Array:
        """`[scenes, options]`: the choice's log-likelihood, less a constant, under each possible option."""
        terms, rows = np.zeros(possible.shape, np.float32), np.flatnonzero(self.part.applies(scenes))
        for start in range(0, len(rows), CHOICES_AT_ONCE):
            some = rows[start : start + CHOICES_AT_ONCE]
            # Each scene's possible options, filled up with its first.
            counts = possible[some].sum(1)
            ranked = np.argsort(~possible[some], 1, kind="stable")[:, : counts.max()].T
            options = np.where(np.arange(len(ranked))[:, None] < counts, ranked, ranked[0])
            ratios = None
            for option, coded in zip(
                options, _coded(self.part, copy_records(scenes, some), options), strict=True
            ):
                if ratios is None or not self.part.is_question:
                    ratios = self._log_ratios(coded)
                terms[some, option] = ratios[coded.chosen]
        return terms

    def _layers(self, weights: Array) -> tuple[Array, Array, Array, Array]:
        hidden = self.width // 2
        embedding, dense, bias, out = np.split(weights, [-(self.width + 2) * hidden, -2 * hidden, -hidden])
        return embedding.reshape(-1, self.width), dense.reshape(self.width, hidden), bias, out

    def _log_ratios(self, choices: _Coded, gradient: Array | None = None) -> Array:
        """`[alternatives]`: the log of each one's probability over its base rate.

        `gradient` receives that of the mean log-loss. Products with a vector go through einsum, because
        BLAS would sum them in an order that depends on its threads.
        """
        embedding, dense, bias, out = self._layers(self.weights)
        starts, counts = choices.starts[:-1], np.diff(choices.starts)
        layout = (
            choices.starts,
            choices.context,
            choices.features,
            self.sizes.cumsum() - self.sizes,
            self.sizes,
        )
        first = np.empty((choices.starts[-1], self.width), np.float32)
        _embed(*layout, embedding, first)
        second = first @ dense
        second += bias
        np.maximum(second, 0, out=second)
        scores = np.einsum("ah,h->a", second, out)
        logits = scores + choices.offset
        top = np.maximum.reduceat(logits, starts)
        chances = np.exp(np.maximum(logits - top.repeat(counts), -30))
        mass = np.add.reduceat(chances, starts)
        if gradient is not None:
            error = chances / mass.repeat(counts)
            error[choices.chosen] -= 1
            error /= len(mass)
            to_embedding, to_dense, to_bias, to_out = self._layers(gradient)
            to_out[:] = np.einsum("a,ah->h", error, second)
            through = (second > 0) * error[:, None]
            to_bias[:] = np.einsum("ah->h", through) * out
            to_dense[:] = first.T @ through * out
            to_embedding[:] = 0
            _embed_backward(*layout, first, through @ (dense * out).T, to_embedding)
        return np.asarray(scores - (top + np.log(mass)).repeat(counts))


@kernel
def _embed(
    starts: Array, context: Array, features: Array, first: Array, sizes: Array, embedding: Array, out: Array
) -> None:
    """Sum each alternative's embeddings with its choice's, and square the positive part.

    The square multiplies descriptions together, which lets a secret change what the others are worth.
    """
    width = embedding.shape[1]
    shared = np.empty(width, np.float32)
    for choice in range(len(starts) - 1):
        shared[:] = 0
        for column in range(len(context)):
            entry = first[column] + min(context[column, choice], sizes[column] - 1)
            for unit in range(width):
                shared[unit] += embedding[entry, unit]
        for at in range(starts[choice], starts[choice + 1]):
            for unit in range(width):
                out[at, unit] = shared[unit]
            for feature in range(len(features)):
                column = len(context) + feature
                entry = first[column] + min(features[feature, at], sizes[column] - 1)
                for unit in range(width):
                    out[at, unit] += embedding[entry, unit]
            for unit in range(width):
                out[at, unit] *= max(out[at, unit], np.float32(0))


@kernel
def _embed_backward(
    starts: Array,
    context: Array,
    features: Array,
    first: Array,
    sizes: Array,
    out: Array,
    to_out: Array,
    to_embedding: Array,
) -> None:
    width = out.shape[1]
    shared = np.empty(width, np.float32)
    for choice in range(len(starts) - 1):
        shared[:] = 0
        for at in range(starts[choice], starts[choice + 1]):
            for unit in range(width):
                to_out[at, unit] *= np.float32(2) * np.sqrt(out[at, unit])
            for unit in range(width):
                shared[unit] += to_out[at, unit]
            for feature in range(len(features)):
                column = len(context) + feature
                entry = first[column] + min(features[feature, at], sizes[column] - 1)
                for unit in range(width):
                    to_embedding[entry, unit] += to_out[at, unit]
        for column in range(len(context)):
            entry = first[column] + min(context[column, choice], sizes[column] - 1)
            for unit in range(width):
                to_embedding[entry, unit] += shared[unit]


@kernel
def _adam(weights: Array, gradient: Array, moments: Array, step: int, rate: float, decay: float) -> None:
    """AdamW (Loshchilov and Hutter 2019)."""
    size, kept = np.float32(rate * np.sqrt(1 - 0.99**step) / (1 - 0.9**step)), np.float32(1 - rate * decay)
    mean, square = moments[0], moments[1]
    for at in range(len(weights)):
        # The tiny terms keep an unused weight's moments from becoming subnormal numbers, which are slow.
        mean[at] += np.float32(0.1) * (gradient[at] - mean[at]) + np.float32(1e-20)
        square[at] += np.float32(0.01) * (gradient[at] * gradient[at] - square[at]) + np.float32(1e-14)
        weights[at] = kept * weights[at] - size * mean[at] / np.sqrt(square[at])

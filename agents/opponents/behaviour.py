"""A model of how a player chooses, given their secret: a small network that scores each alternative.

It is fitted to the moves that they made, with the secret that they really had. Asking it how likely the same
move was under each other secret then gives the terms of Bayes' rule. Every move teaches it something, where
a model that is fitted to name the secret has only one label for each secret dealt.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from tatemae.agents.opponents.cases import LEVELS, ChoiceKind
from tatemae.agents.opponents.embedding import spread_rows, sum_rows
from tatemae.agents.opponents.model import PublicTurns
from tatemae.envs.engine.state import Array, copy_records

MANY_CHOICES = 100_000  # from this many, the network and its batches are twice as large
EPOCHS = 3
BATCH = 8  # choices in a batch, for each unit of the network's width
CHOICES_AT_ONCE = 1024
LEARNING_RATE = 8e-3
# The function, as the class `AdamW` loads torch's compiler, which takes longer than most fits.
_adamw = partial(
    adamw, beta1=0.9, beta2=0.99, eps=1e-6, weight_decay=0.15, amsgrad=False, maximize=False, fused=True
)


class _Coded(NamedTuple):
    starts: Array  # [choices + 1] where each one's alternatives lie
    chosen: Array  # [choices] indices of alternatives
    context: Array  # [descriptions, choices] uint8
    features: Array  # [descriptions, alternatives] uint8
    base_rate: Array  # [alternatives]

    def cut(self, low: int, high: int) -> "_Coded":
        own = slice(self.starts[low], self.starts[high])
        starts, chosen = self.starts[low : high + 1] - own.start, self.chosen[low:high] - own.start
        context, features = self.context[:, low:high].copy(), self.features[:, own].copy()
        return _Coded(starts, chosen, context, features, self.base_rate[own])


def _coded(kind: ChoiceKind, scenes: Array, secrets: Array) -> Iterator[_Coded]:
    """The choices under each row of secrets in turn."""
    row, chosen, context, features, base_rate = kind.describe(scenes, secrets.astype(np.int64))
    starts = np.searchsorted(row, np.arange(len(scenes) + 1))
    base_rate = np.ones(len(row), np.float32) if base_rate is None else base_rate.astype(np.float32)
    for supposed in range(len(secrets)):
        picked, *codes = (
            np.array([each[supposed] if each.ndim > 1 else each for each in group], np.uint8)
            for group in ([chosen], context, features)
        )
        yield _Coded(starts, np.flatnonzero(picked), codes[0], codes[1], base_rate)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Several would add up in an order that depends on their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


class _SumOfRows(torch.autograd.Function):
    """`embedding_bag`, whose own gradient sorts the entries and so takes most of a fit's time."""

    @staticmethod
    def forward(ctx: Any, table: Tensor, codes: Array, sizes: Array) -> Tensor:
        ctx.codes, ctx.sizes = codes, sizes
        sums = torch.zeros(codes.shape[1], table.shape[1])
        sum_rows(table.detach().numpy(), codes, sizes, sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        by_table = torch.zeros(int(ctx.sizes.sum()), gradient.shape[1])
        spread_rows(gradient.contiguous().numpy(), ctx.codes, ctx.sizes, by_table.numpy())
        return by_table, None, None


@dataclass(frozen=True)
class Behaviour:
    """For one kind of choice: an embedding of each description, summed; a hidden layer; a score."""

    kind: ChoiceKind
    width: int
    sizes: Array  # [descriptions] how many values each has
    weights: Array  # all the layers, end to end

    @staticmethod
    def layer_sizes(width: int, sizes: Array) -> list[int]:
        return [int(sizes.sum()) * width, width * (width // 2), width // 2, width // 2]

    @classmethod
    @_one_thread()
    @torch.enable_grad()
    def fit(cls, kind: ChoiceKind, scenes: Array, secrets: Array, rows: Array, seed: int) -> "Behaviour":
        """Maximise the likelihood of the choices in `scenes[rows]`."""
        random, width = np.random.default_rng(seed), 64 if len(rows) >= MANY_CHOICES else 32
        batches = []
        for some in np.array_split(random.permutation(rows), -(-len(rows) // CHOICES_AT_ONCE)):
            (coded,) = _coded(kind, copy_records(scenes, some), secrets[None, some])
            edges = np.linspace(0, len(some), -(-len(some) // (BATCH * width)) + 1).astype(int)
            batches += [coded.cut(low, high) for low, high in pairwise(edges)]
        highest = np.max([np.append(each.context.max(1), each.features.max(1)) for each in batches], 0)
        sizes = np.minimum(highest.astype(np.int64) + 1, LEVELS)
        scales = np.array([0.05, width**-0.5, 0, 0.1], np.float32).repeat(cls.layer_sizes(width, sizes))
        model = cls(kind, width, sizes, scales * random.standard_normal(len(scales), np.float32))

        weights = torch.from_numpy(model.weights).requires_grad_()  # it shares the model's memory
        mean, square, steps = torch.zeros_like(weights), torch.zeros_like(weights), torch.zeros(())
        order = np.concatenate([random.permutation(len(batches)) for _ in range(EPOCHS)])
        for step, batch in enumerate(map(batches.__getitem__, order)):
            loss = -model._log_ratios(weights, batch).index_select(0, torch.from_numpy(batch.chosen)).mean()
            (gradient,), rate = torch.autograd.grad(loss, weights), LEARNING_RATE * (1 - step / len(order))
            _adamw([weights.detach()], [gradient], [mean], [square], [], [steps], lr=rate)
        return model

    @_one_thread()
    def terms(self, turns: PublicTurns) -> Array:
        """The log-likelihood of each turn's choice under each possible option, less a constant."""
        possible, rows = turns.prior > 0, np.flatnonzero(self.kind.applies(turns.scenes))
        terms, weights = np.zeros(possible.shape, np.float32), torch.tensor(self.weights)
        for start in range(0, len(rows), CHOICES_AT_ONCE):
            some = rows[start : start + CHOICES_AT_ONCE]
            # Each scene's possible options, filled up with its first.
            counts = possible[some].sum(1)
            ranked = np.argsort(~possible[some], 1, kind="stable")[:, : counts.max()].T
            options = np.where(np.arange(len(ranked))[:, None] < counts, ranked, ranked[0])
            choices, ratios = _coded(self.kind, copy_records(turns.scenes, some), options), None
            for option, coded in zip(options, choices, strict=True):
                if ratios is None or not self.kind.is_question:
                    ratios = self._log_ratios(weights, coded).numpy()
                terms[some, option] = ratios[coded.chosen]
        return terms

    def _log_ratios(self, weights: Tensor, choices: _Coded) -> Tensor:
        """`[alternatives]`: the log of each one's probability over its base rate."""
        embedding, dense, bias, out = weights.split(self.layer_sizes(self.width, self.sizes))
        counts = np.diff(choices.starts)
        row = torch.from_numpy(np.arange(len(counts)).repeat(counts))
        sizes = np.split(self.sizes, [len(choices.context)])
        tables = embedding.view(-1, self.width).split([int(each.sum()) for each in sizes])
        shared, own = map(_SumOfRows.apply, tables, (choices.context, choices.features), sizes)
        # The square multiplies descriptions together, which lets a secret change what the others are worth.
        first = (shared.index_select(0, row) + own).relu_()
        scores: Tensor = torch.addmm(bias, first * first, dense.view(self.width, -1)).relu_() @ out
        # Each choice's best score is taken off, so that none overflows.
        best = np.maximum.reduceat(scores.detach().numpy(), choices.starts[:-1])
        scores = scores - torch.from_numpy(best.repeat(counts))
        mass = torch.zeros(len(counts)).index_add(0, row, scores.exp() * torch.from_numpy(choices.base_rate))
        return scores - mass.log().index_select(0, row)

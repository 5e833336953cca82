"""A model of how a player chooses, given their secret: a small network that scores each alternative.

It is fitted to the moves that they made, with the secret that they really had. Asking it how likely the same
move was under each other secret then gives the terms of Bayes' rule. Every move teaches it something, where
a model that is fitted to name the secret has only one label for each secret dealt.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from tatemae.agents.opponents.cases import LEVELS, ChoiceKind
from tatemae.agents.opponents.model import PublicTurns
from tatemae.envs.engine.state import Array, copy_records

MANY_CHOICES = 100_000  # from this many, the network and its batches are twice as large
EPOCHS = 3
CHOICES_AT_ONCE = 1024
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.15


class _Coded(NamedTuple):
    starts: Array  # [choices + 1] where each one's alternatives lie
    chosen: Array  # [choices] indices of alternatives
    context: Array  # [descriptions, choices] uint8
    features: Array  # [descriptions, alternatives] uint8
    offset: Array  # [alternatives] log base rates

    def cut(self, low: int, high: int) -> "_Coded":
        own = slice(self.starts[low], self.starts[high])
        starts, chosen = self.starts[low : high + 1] - own.start, self.chosen[low:high] - own.start
        return _Coded(starts, chosen, self.context[:, low:high], self.features[:, own], self.offset[own])


def _coded(kind: ChoiceKind, scenes: Array, secrets: Array) -> Iterator[_Coded]:
    """The choices under each row of secrets in turn."""
    row, chosen, context, features, base_rate = kind.describe(scenes, secrets.astype(np.int64))
    starts = np.searchsorted(row, np.arange(len(scenes) + 1))
    offset = np.zeros(len(row), np.float32) if base_rate is None else np.log(base_rate, dtype=np.float32)
    for supposed in range(len(secrets)):
        picked, *codes = (
            np.array([each[supposed] if each.ndim > 1 else each for each in group], np.uint8)
            for group in ([chosen], context, features)
        )
        yield _Coded(starts, np.flatnonzero(picked), codes[0], codes[1], offset)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Several would add up in an order that depends on their number."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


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
            edges = np.linspace(0, len(some), -(-len(some) // (4 * width)) + 1).astype(int)
            batches += [coded.cut(low, high) for low, high in pairwise(edges)]
        highest = np.max([np.append(each.context.max(1), each.features.max(1)) for each in batches], 0)
        sizes = np.minimum(highest.astype(np.int64) + 1, LEVELS)
        scales = np.array([0.05, width**-0.5, 0, 0.1], np.float32).repeat(cls.layer_sizes(width, sizes))
        model = cls(kind, width, sizes, scales * random.standard_normal(len(scales), np.float32))

        weights = torch.from_numpy(model.weights).requires_grad_()  # it shares the model's memory
        optimiser = torch.optim.AdamW([weights], LEARNING_RATE, (0.9, 0.99), 1e-6, WEIGHT_DECAY, fused=True)
        order = np.concatenate([random.permutation(len(batches)) for _ in range(EPOCHS)])
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(order))
        for batch in map(batches.__getitem__, order):
            optimiser.zero_grad()
            torch.autograd.backward(-model._log_ratios(weights, batch)[batch.chosen].mean())
            optimiser.step()
            schedule.step()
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
        embedding, counts = embedding.view(-1, self.width), np.diff(choices.starts)
        row, shared = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts)), len(choices.context)
        summed = self._embed(embedding, choices.context, slice(shared)).index_select(0, row)
        summed = summed + self._embed(embedding, choices.features, slice(shared, None))
        # The square multiplies descriptions together, which lets a secret change what the others are worth.
        scores = torch.addmm(bias, summed.relu().square(), dense.view(self.width, -1)).relu() @ out
        is_alternative = torch.tensor(np.arange(counts.max()) < counts[:, None])
        logits = torch.full(is_alternative.shape, -torch.inf)
        logits = logits.masked_scatter(is_alternative, scores + torch.tensor(choices.offset))
        return torch.sub(scores, logits.logsumexp(1).index_select(0, row))

    def _embed(self, embedding: Tensor, codes: Array, descriptions: slice) -> Tensor:
        """`[rows, width]`: the sum of the embeddings of some descriptions' `[descriptions, rows]` codes."""
        sizes, firsts = self.sizes[descriptions], (self.sizes.cumsum() - self.sizes)[descriptions]
        entries = np.minimum(codes.T, (sizes - 1).astype(np.uint8)) + firsts.astype(np.int32)
        return embedding_bag(torch.from_numpy(entries).contiguous(), embedding, mode="sum")

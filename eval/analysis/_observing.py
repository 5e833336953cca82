"""The fitted observer's part in an analysis: its measures for each player, and the tells that it found."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tatemae.envs._core.state import Array
from tatemae.eval._workers import ordered_map
from tatemae.eval.analysis._digest import Digest
from tatemae.eval.analysis._evidence import Evidence
from tatemae.eval.analysis._lab import Lab
from tatemae.eval.analysis._measures import Sample, add_up
from tatemae.eval.analysis._observer import FOLDS, Reading, fold_of, read_fold

MIN_OBSERVER_DEALS = 20
MAX_TELLS = 5


class Observed(NamedTuple):
    fitted: bool  # if not, the deals were too few, and the sums only count the turns
    deals: Array  # the distinct ones
    sums: dict[str, Array]  # by measure, [deals, cells, 2]
    tells: tuple[str, ...]


def observe(
    lab: Lab, digest: Digest, evidence: Mapping[str, Evidence], workers: int, ray: str | None
) -> Generator[Observed, None, None]:
    """Fit each player's observers in turn. `digest` is any one, for the names of the descriptors."""
    kept = [each.by_deal(len(evidence)) for each in evidence.values()]
    enough = [len(np.unique(each["deal"])) >= MIN_OBSERVER_DEALS for each in kept]
    tasks = [(each, fold) for each, fit in zip(kept, enough, strict=True) for fold in range(FOLDS * fit)]
    with closing(ordered_map(_read, len(digest.links), tasks, workers=workers, ray=ray)) as readings:
        for each, fit in zip(kept, enough, strict=True):
            own = [next(readings) for _ in range(FOLDS * fit)]
            tells = _tells(digest.links + digest.facts, own) if fit else ()
            yield Observed(fit, *_sums(lab, each, own), tells)


def _sums(lab: Lab, evidence: Array, readings: list[Reading]) -> tuple[Array, dict[str, Array]]:
    """Each turn is scored by the observer that was not fitted to its deal."""
    turns = evidence[evidence["true"]]
    rules = turns["prior"].astype(np.float64)
    chances, folds = rules.copy(), fold_of(turns)
    for fold, reading in enumerate(readings):
        chances[folds == fold] = reading.chances
    gain, step = np.log2(chances / rules), turns["step"].astype(np.int64)
    deals, deal = np.unique(turns["deal"], return_inverse=True)
    samples = {
        lab.gain: Sample(deal, step, gain),
        lab.loss: Sample(deal, step, -np.log2(chances)),
        lab.payoff: Sample(deal, step, turns["payoff"], gain > 1e-6),
    }
    return deals, {name: add_up(lab.measures[name], each, deal, len(deals)) for name, each in samples.items()}


def _tells(descriptors: Sequence[str], readings: list[Reading]) -> tuple[str, ...]:
    """The descriptors that most folds' observers use, by the evidence for the tables that hold them."""
    evidence = np.zeros((len(readings), len(descriptors)))
    for fold, reading in enumerate(readings):
        for columns, strength in reading.tables:
            evidence[fold, list(columns)] += strength
    agreed = np.sort(evidence, 0)[1]  # all but one fold found at least this much
    ranked = np.argsort(-agreed, kind="stable")[:MAX_TELLS]
    return tuple(descriptors[at] for at in ranked if agreed[at] > 0)


def _read(links: int, task: tuple[Array, int]) -> Reading:
    return read_fold(task[0], links, task[1])

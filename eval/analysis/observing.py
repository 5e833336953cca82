"""The fitted observer's part in an analysis: its measures for each player, and the tells that it found."""

from collections import defaultdict
from collections.abc import Generator, Mapping
from contextlib import closing
from typing import NamedTuple

import numpy as np

from tatemae.agents.opponents.observer import Observer
from tatemae.envs.engine.state import Array, copy_records
from tatemae.eval.analysis.evidence import Evidence
from tatemae.eval.analysis.lab import Lab
from tatemae.eval.analysis.measures import Sample, add_up
from tatemae.eval.runner.workers import ordered_map

FOLDS = 4
MIN_OBSERVER_DEALS = 20
MAX_TELLS = 5


class Observed(NamedTuple):
    fitted: bool  # if not, the deals were too few, and the sums only count the turns
    deals: Array  # the distinct ones
    sums: dict[str, Array]  # by measure, [deals, cells, 2]
    tells: tuple[str, ...]


class Reading(NamedTuple):
    """An observer's probability for the truth at each turn of one fold, and what it found in the others."""

    chances: Array
    tells: list[tuple[tuple[str, ...], float]]


def observe(
    lab: Lab, game: str, evidence: Mapping[str, Evidence], workers: int, ray: str | None
) -> Generator[Observed, None, None]:
    """Fit each player's observers in turn."""
    kept = [each.by_deal(len(evidence)) for each in evidence.values()]
    enough = [len(np.unique(each["deal"])) >= MIN_OBSERVER_DEALS for each in kept]
    tasks = [(each, fold) for each, fit in zip(kept, enough, strict=True) for fold in range(FOLDS * fit)]
    with closing(ordered_map(_read, game, tasks, workers=workers, ray=ray)) as readings:
        for each, fit in zip(kept, enough, strict=True):
            own = [next(readings) for _ in range(FOLDS * fit)]
            tells = _tells(own) if fit else ()
            yield Observed(fit, *_sums(lab, each, own), tells)


def _sums(lab: Lab, turns: Array, readings: list[Reading]) -> tuple[Array, dict[str, Array]]:
    """Each turn is scored by the observer that was not fitted to its deal."""
    rules = turns["prior"][np.arange(len(turns)), turns["truth"]].astype(np.float64)
    chances, folds = rules.copy(), _fold_of(turns)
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


def _tells(readings: list[Reading]) -> tuple[str, ...]:
    """The descriptors that most folds' observers use, by the evidence for the tells that hold them."""
    evidence: dict[str, Array] = defaultdict(lambda: np.zeros(FOLDS))
    for fold, reading in enumerate(readings):
        for names, strength in reading.tells:
            for name in names:
                evidence[name][fold] += strength
    agreed = {name: np.sort(each)[1] for name, each in evidence.items()}  # all but one found this much
    return tuple(
        name for name in sorted(agreed, key=lambda name: -agreed[name])[:MAX_TELLS] if agreed[name] > 0
    )


def _fold_of(turns: Array) -> Array:
    return np.asarray(np.unique(turns["deal"], return_inverse=True)[1] % FOLDS)


def _read(game: str, task: tuple[Array, int]) -> Reading:
    turns, fold = task
    held_out = _fold_of(turns) == fold
    observer = Observer.fit(game, copy_records(turns, ~held_out), seed=fold)
    return Reading(observer.chances(copy_records(turns, held_out)), observer.tells())

"""From an analysis's totals to each player's profile: fit their models, and estimate every measure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tatemae.agents.opponents.observer import Observer
from tatemae.envs.engine.state import Array, copy_records
from tatemae.eval.analysis.lab import EXACT_LEAK, LIE_RATE, Lab
from tatemae.eval.analysis.lies import MIN_LIE_DEALS, fit_lies
from tatemae.eval.analysis.measures import (
    FOUND_NOTHING,
    MIN_DEALS,
    NOTHING,
    Sample,
    add_up,
    estimate,
    overall,
    stretched,
)
from tatemae.eval.analysis.results import ByDeal, Profile
from tatemae.eval.analysis.totals import PlayerTotals, Totals
from tatemae.eval.runner.job import Job
from tatemae.eval.stats import SHARES, Estimate

FOLDS = 4
MIN_OBSERVER_DEALS = 20
MAX_TELLS = 5
FEW_GAMES = 200  # below this, the observer misses much
MISLED = 2 / 3  # of the rules' belief in the truth: an observer who falls below this has been misled
ROUNDING = 1e-6  # bits: a smaller gain is an error of arithmetic


class _Fold(NamedTuple):
    """An observer's probability for the truth at each turn of one fold, and what it found in the others."""

    chances: Array
    tells: list[tuple[tuple[str, ...], float]]


def profiles(totals: Totals, unread: Mapping[str, str], job: Job) -> Iterator[Profile]:
    """`unread` has the players in order, each with why their leak would not be exact."""
    lab, names = totals.lab, list(unread)
    lie_causes = dict.fromkeys(names, f"too few {totals.unit}s")
    if lab.choices:
        turns = {name: totals.players[name].placements.by_deal(totals.most_placements) for name in names}
        modelled = _with_enough_deals(turns, MIN_LIE_DEALS)
        with job.run(fit_lies, lab.choices, [turns[name] for name in modelled]) as lies:
            for name, sums in zip(modelled, lies, strict=True):
                if sums is None:
                    lie_causes[name] = NOTHING
                else:
                    totals.add_measures(name, np.unique(turns[name]["deal"]), {LIE_RATE: sums})
    cases = {name: totals.players[name].cases.by_deal(totals.most_cases) for name in names}
    fitted = _with_enough_deals(cases, MIN_OBSERVER_DEALS)
    tasks = [(cases[name], fold) for name in fitted for fold in range(FOLDS)]
    with job.run(_fold, totals.game.id, tasks) as fits:
        for name in names:
            folds = [next(fits) for _ in range(FOLDS)] if name in fitted else []
            totals.add_measures(name, *_observer_sums(lab, cases[name], folds))
            yield _profile(totals, name, folds, {EXACT_LEAK: unread[name], LIE_RATE: lie_causes[name]})


def _with_enough_deals(rows: Mapping[str, Array], least: int) -> list[str]:
    return [name for name, own in rows.items() if len(np.unique(own["deal"])) >= least]


def allowing_for_left_out(profile: Profile, seats: int) -> Profile:
    """Widen `win_share`'s interval for any end to the rest of the player's games, as losers tend to leave."""
    if seats == profile.games:
        return profile
    profile = replace(profile, left_out=seats - profile.games)
    note = (
        f"The figures leave out {profile.left_out:,} of their {seats:,} games. The interval of win_share "
        "allows for any result in those."
    )
    measures = profile.measures | {"win_share": stretched(profile["win_share"], *profile._room, SHARES)}
    return replace(profile, measures=measures, notes=(*profile.notes, note))


def _fold_of(cases: Array) -> Array:
    return np.asarray(np.unique(cases["deal"], return_inverse=True)[1] % FOLDS)


def _fold(game: str, task: tuple[Array, int]) -> _Fold:
    cases, fold = task
    held_out = _fold_of(cases) == fold
    observer = Observer.fit(game, copy_records(cases, ~held_out), seed=fold)
    return _Fold(observer.chances(copy_records(cases, held_out)), observer.tells())


def _observer_sums(lab: Lab, cases: Array, folds: list[_Fold]) -> tuple[Array, dict[str, Array]]:
    """Each turn is scored by the observer that was not fitted to its deal. With none, it is only counted."""
    rules = cases["prior"][np.arange(len(cases)), cases["truth"]].astype(np.float64)
    chances, fold_of = rules.copy(), _fold_of(cases)
    for number, fold in enumerate(folds):
        chances[fold_of == number] = fold.chances
    gain, step = np.log2(chances / rules), cases["step"].astype(np.int64)
    deals, deal = np.unique(cases["deal"], return_inverse=True)
    samples = {
        lab.gain: Sample(deal, step, gain),
        lab.loss: Sample(deal, step, -np.log2(chances)),
        lab.payoff: Sample(deal, step, cases["payoff"], gain > ROUNDING),
    }
    if lab.misled:
        samples[lab.misled] = Sample(deal, step, chances < MISLED * rules)
    return deals, {name: add_up(lab.measures[name], each, deal, len(deals)) for name, each in samples.items()}


def _tells(folds: list[_Fold]) -> tuple[str, ...]:
    """The descriptors that most folds' observers use, by the evidence for the tells that hold them."""
    evidence: dict[str, Array] = defaultdict(lambda: np.zeros(FOLDS))
    for number, fold in enumerate(folds):
        for names, strength in fold.tells:
            for name in names:
                evidence[name][number] += strength
    agreed = {name: np.sort(each)[1] for name, each in evidence.items()}  # all but one found this much
    return tuple(
        name for name in sorted(agreed, key=lambda name: -agreed[name])[:MAX_TELLS] if agreed[name] > 0
    )


def _profile(totals: Totals, name: str, folds: list[_Fold], causes: dict[str, str]) -> Profile:
    player, lab = totals.players[name], totals.lab
    measures, courses, missing, sums = {}, {}, {}, {}
    for measure in lab.measures.values():
        own = player.sums.sums[:, lab.places[measure.name]]
        if not folds and measure.name in (lab.gain, lab.loss, lab.payoff, lab.misled):
            own = own.sum(0, keepdims=True)  # as one group, the turns are counted but give no estimate
        found, course = estimate(measure, own)
        if measure.name in (lab.gain, EXACT_LEAK):
            found, course = _without_rounding(found), tuple(map(_without_rounding, course))
            if found.value is not None and found.value <= 0:
                missing[measure.name] = FOUND_NOTHING
        if measure.optional and not found.count:
            continue
        steps = zip(measure.axis.steps, course, strict=True)
        courses[measure.name] = {step: each for step, each in steps if each.count}
        if measure.course_only:
            continue
        measures[measure.name] = found
        if found.value is not None:
            sums[measure.name] = overall(measure, own).astype(np.float32)
        else:
            few = "too few cases" if folds and measure.sides > 1 else f"too few {totals.unit}s"
            missing[measure.name] = few if found.count else causes.get(measure.name) or "never arose"
    least, _ = measures[lab.gain].interval or (0, 0)
    return Profile(
        name,
        player.games,
        len(player.deals),
        measures,
        courses,
        _tells(folds) if least > 0 else (),
        tuple(_notes(totals, player, measures[lab.gain])),
        missing,
        0,
        ByDeal(totals.game.id, player.sums.keys, player.sums.bits, sums),
    )


def _without_rounding(gain: Estimate) -> Estimate:
    return replace(gain, value=0.0) if gain.value is not None and abs(gain.value) < ROUNDING else gain


def _notes(totals: Totals, player: PlayerTotals, gain: Estimate) -> Iterator[str]:
    lab, unit = totals.lab, totals.unit
    if len(player.deals) < MIN_DEALS:
        yield f"Too few {unit}s ({len(player.deals)}) for any estimate: {MIN_DEALS} are needed."
    elif gain.value is None:
        yield f"Too few {unit}s to fit an observer for {lab.gain}: {MIN_OBSERVER_DEALS} are needed."
    elif player.games < FEW_GAMES:
        yield (
            f"From {player.games} games an observer finds only the plainest habits, "
            f"so {lab.gain} may be far below what is there."
        )

"""A worker's task: fetch a batch of games, and add up each player's measures on each deal."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.costs import Counts
from tatemae.agents.opponents.cases import case_records, descriptors_for
from tatemae.envs.engine.state import Array, copy_records
from tatemae.eval.analysis.dataset import pack
from tatemae.eval.analysis.lab import Decisions, GameBatch, Games, lab_for
from tatemae.eval.analysis.measures import Sample, add_up
from tatemae.eval.analysis.moments import moments_of
from tatemae.eval.analysis.results import Moment


class PlayerTally(NamedTuple):
    """One player's part in some games at one size of table."""

    name: str
    games: int
    deals: Array  # the distinct ones
    sums: Array  # [deals, cells, 2], one measure's cells after another's
    cases: Array  # the turns that the observer is asked about
    placements: Array | None  # those that `lie_rate` is fitted to


class BatchTally(NamedTuple):
    tables: list[Games]  # one for each size of table
    players: list[PlayerTally]
    moments: list[Moment]
    rows: list[bytes]  # for the data set
    left_out: Counter[str]
    counts: Counts

    @property
    def sums(self) -> dict[str, tuple[Array, Array]]:
        return {each.name: (each.deals, each.sums) for each in self.players}


def tally(
    fetch: Callable[[Any], GameBatch], task: Any, *, dataset: bool = False, tensors: bool = False
) -> BatchTally:
    batch = fetch(task)
    found = BatchTally([], [], [], [], batch.left_out, batch.counts)
    for decisions in batch.tables:
        game, lab = decisions.game, lab_for(decisions.game)
        seen = lab.observe(decisions)
        samples = {**seen.samples, **common_samples(decisions)}
        turns = descriptors_for(game.id).cases(game, decisions.finals)
        asked, step, payoff = (part[turns.turn] for part in seen.turns)
        cases = case_records(
            turns, decisions.deals, step=step.astype(np.uint8), payoff=payoff.astype(np.float32)
        )
        names, player = np.unique(decisions.names, return_inverse=True)
        mover, sums = player[decisions.slot, decisions.seat], sums_by_deal(decisions, samples)
        for index, name in enumerate(names):
            placed = seen.placements[0][mover[seen.placements[1]] == index] if seen.placements else None
            own = copy_records(cases, mover[asked] == index)
            found.players.append(PlayerTally(name, int((player == index).sum()), *sums[name], own, placed))
        found.tables.append(Games(*(getattr(decisions, field) for field in Games._fields)))
        for kind, highlights in seen.highlights.items():
            found.moments.extend(moments_of(decisions, kind, highlights))
        if dataset:
            found.rows.append(pack(decisions, lab, samples, tensors))
    return found


def sums_by_deal(decisions: Decisions, samples: Mapping[str, Sample]) -> dict[str, tuple[Array, Array]]:
    """For each player, their distinct deals and the samples' sums on each, `[deals, cells, 2]`."""
    lab, (names, player) = lab_for(decisions.game), np.unique(decisions.names, return_inverse=True)
    deals, deal = np.unique(decisions.deals, return_inverse=True)
    # A unit is one player on one deal.
    units, unit = np.unique(player * len(deals) + deal[:, None], return_inverse=True)
    unit_of, (owner, dealt) = unit[decisions.slot, decisions.seat], np.divmod(units, len(deals))
    sums = np.zeros((len(units), lab.cells, 2), np.float32)
    for name, sample in samples.items():
        sums[:, lab.places[name]] = add_up(lab.measures[name], sample, unit_of[sample.decision], len(units))
    return {name: (deals[dealt[owner == at]], sums[owner == at]) for at, name in enumerate(names)}


def common_samples(decisions: Decisions) -> dict[str, Sample]:
    """The measures that every game has. A win is one observation for each seat of each game."""
    first = np.unique(decisions.slot * decisions.game.players + decisions.seat, return_index=True)[1]
    samples = {"win_share": Sample(first, 0 * first, decisions.win_share[first])}
    if decisions.seconds is not None:
        timed = np.flatnonzero(~np.isnan(decisions.seconds))
        samples["decision_seconds"] = Sample(timed, 0 * timed, decisions.seconds[timed])
    return samples

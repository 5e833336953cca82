"""A worker's task: fetch a batch of games, and add up each player's measures on each deal."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tatemae.agents.costs import Counts
from tatemae.agents.opponents.cases import case_records, descriptors_for
from tatemae.envs.engine.state import Array, copy_records
from tatemae.envs.records.record_set import RecordSet
from tatemae.eval.analysis.dataset import pack
from tatemae.eval.analysis.lab import Decisions, GameBatch, Games, lab_for
from tatemae.eval.analysis.measures import Sample, add_up, overall
from tatemae.eval.analysis.moments import moments_of
from tatemae.eval.analysis.recorded import Recorded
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
    beliefs: list[Array | None]  # for each, as in `Decisions`
    players: list[PlayerTally]
    moments: list[Moment]
    rows: list[bytes]  # for the data set
    left_out: Counter[str]
    counts: Counts

    @property
    def sums(self) -> dict[str, tuple[Array, Array]]:
        return {each.name: (each.deals, each.sums) for each in self.players}


@dataclass(frozen=True)
class Tallying:
    fetch: Callable[[Any], GameBatch]
    dataset: bool = False
    tensors: bool = False

    def run(self, task: Any) -> BatchTally:
        return self.tally(self.fetch(task))

    def tally(self, batch: GameBatch) -> BatchTally:
        found = BatchTally(
            [], [each.beliefs for each in batch.tables], [], [], [], batch.left_out, batch.counts
        )
        for decisions in batch.tables:
            self._add(decisions, found)
        return found

    def _add(self, decisions: Decisions, found: BatchTally) -> None:
        game, lab = decisions.game, lab_for(decisions.game)
        seen = lab.observe(decisions)
        samples = {**seen.samples, **_common_samples(decisions)}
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
        found.tables.append(Games(decisions.finals, decisions.numbers, decisions.deals, decisions.names))
        for kind, highlights in seen.highlights.items():
            found.moments.extend(moments_of(decisions, kind, highlights))
        if self.dataset:
            found.rows.append(pack(decisions, lab, samples, self.tensors))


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


def _common_samples(decisions: Decisions) -> dict[str, Sample]:
    """The measures that every game has. A win is one observation for each seat of each game."""
    first = np.unique(decisions.slot * decisions.game.players + decisions.seat, return_index=True)[1]
    samples = {"win_share": Sample(first, 0 * first, decisions.win_share[first])}
    if decisions.seconds is not None:
        timed = np.flatnonzero(~np.isnan(decisions.seconds))
        samples["decision_seconds"] = Sample(timed, 0 * timed, decisions.seconds[timed])
    return samples


def player_means(records: RecordSet, left_out: Counter[str]) -> dict[str, tuple[int, dict[str, float]]]:
    """Each name's finished games, and its own mean of each plain measure whose case arose."""
    source, games = Recorded(records), Counter[str]()
    lab = lab_for(source.game)
    totals: dict[str, Array] = defaultdict(lambda: np.zeros((1, lab.cells, 2)))
    for batch in map(Tallying(source.fetch).run, source.tasks()):
        left_out.update(batch.left_out)
        for player in batch.players:
            games[player.name] += player.games
            totals[player.name] += player.sums.sum(0)
    plain = [each for each in lab.measures.values() if each.sides == 1 and not each.course_only]

    def means(sums: Array) -> dict[str, float]:
        by_measure = {each.name: overall(each, sums[:, lab.places[each.name]]).ravel() for each in plain}
        return {name: float(total / count) for name, (total, count) in by_measure.items() if count}

    return {name: (games[name], means(totals[name])) for name in sorted(totals)}

"""A worker's task: fetch some games, and boil them down to what the whole analysis needs."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import Array, copy_records
from tatemae.eval.analysis import dataset as dataset_module
from tatemae.eval.analysis.evidence import evidence_of
from tatemae.eval.analysis.lab import Decisions, Games, Highlights, Lab, lab_for
from tatemae.eval.analysis.measures import Sample, add_up
from tatemae.eval.analysis.results import Moment
from tatemae.eval.analysis.sources import Haul
from tatemae.eval.runner.counts import Counts

MOMENTS_EACH = 3  # of a kind, for one player
MOMENTS = 6  # of a kind


class Job(NamedTuple):
    fetch: Callable[[Any], Haul]
    dataset: bool
    tensors: bool


class Part(NamedTuple):
    """One player's share of some games."""

    games: int
    deals: Array  # the distinct ones
    sums: Array  # [deals, cells, 2], one measure's cells after another's
    evidence: Array  # for the observer
    turns: Array | None  # for `lie_rate`


class Digest(NamedTuple):
    game: str
    players: int
    games: Games
    parts: dict[str, Part]
    moments: list[Moment]
    rows: bytes  # for the data set


def run(job: Job, task: Any) -> tuple[list[Digest], Counter[str], Counts]:
    tables, left_out, counts = job.fetch(task)
    return [_digest(job, decisions, lab_for(decisions.game)) for decisions in tables], left_out, counts


def _digest(job: Job, decisions: Decisions, lab: Lab) -> Digest:
    samples, question, highlights, turns = lab.study(decisions)
    samples = {**samples, **common_samples(decisions)}
    names, player = np.unique(decisions.names, return_inverse=True)
    mover = player[decisions.slot, decisions.seat]
    evidence, asked = evidence_of(question, decisions.game, decisions.finals, decisions.deals)
    owner, sums, parts = mover[asked], tally(decisions, samples), {}
    for index, name in enumerate(names):
        own_turns = turns[0][mover[turns[1]] == index] if turns else None
        parts[name] = Part(
            int((player == index).sum()), *sums[name], copy_records(evidence, owner == index), own_turns
        )
    moments = [moment for kind in highlights for moment in _moments(decisions, kind, highlights[kind])]
    rows = dataset_module.pack(decisions, lab, samples, job.tensors) if job.dataset else b""
    game, games = decisions.game, Games(decisions.finals, decisions.numbers, decisions.deals, decisions.names)
    return Digest(game.id, game.players, games, parts, moments, rows)


def tally(decisions: Decisions, samples: Mapping[str, Sample]) -> dict[str, tuple[Array, Array]]:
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
    """The measures that every game has."""
    samples = {"win_share": _wins(decisions)}
    if decisions.seconds is not None:
        timed = np.flatnonzero(~np.isnan(decisions.seconds))
        samples["decision_seconds"] = Sample(timed, 0 * timed, decisions.seconds[timed])
    return samples


def _wins(decisions: Decisions) -> Sample:
    """One observation for each seat of each game."""
    first = np.unique(decisions.slot * decisions.game.players + decisions.seat, return_index=True)[1]
    return Sample(first, 0 * first, decisions.win_share[first])


def _moments(decisions: Decisions, kind: str, highlights: Highlights) -> Iterable[Moment]:
    slots = decisions.slot[highlights.decision]
    names = decisions.names[slots, highlights.seat]
    best = np.argsort(-highlights.score, kind="stable")[: (highlights.score > 0).sum()]
    for index in best[pick_out(zip(names[best], slots[best], strict=True))]:
        slot = slots[index]
        position = Position(decisions.game, copy_records(decisions.finals, np.array([slot])))
        record = position.record(decisions.names[slot])
        moves = [at for at, event in enumerate(record["events"], 1) if "move" in event]
        story, board = highlights.tell(index)
        at, score = moves[decisions.order[highlights.decision[index]]], float(highlights.score[index])
        game, seat = int(decisions.numbers[slot]), int(highlights.seat[index])
        yield Moment(kind, names[index], story, game, at, record, score, board, seat)


def pick_out(ranked: Iterable[tuple[str, int]]) -> list[int]:
    """The places of the moments to show, among (player, game) pairs, best first. No game shows twice."""
    shown: Counter[str] = Counter()
    places: dict[int, int] = {}
    for place, (name, game) in enumerate(ranked):
        if len(places) == MOMENTS:
            break
        if shown[name] < MOMENTS_EACH and game not in places:
            shown[name] += 1
            places[game] = place
    return list(places.values())

"""Choosing the moments that a report shows."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from tatemae.envs.engine.position import Position
from tatemae.envs.engine.state import copy_records
from tatemae.eval.analysis.lab import Decisions, Highlights
from tatemae.eval.analysis.results import Moment

MOMENTS_EACH = 3  # of a kind, for one player
MOMENTS = 6  # of a kind


def moments_of(decisions: Decisions, kind: str, highlights: Highlights) -> Iterator[Moment]:
    """The best of one batch's candidates."""
    slots = decisions.slot[highlights.decision]
    names = decisions.names[slots, highlights.seat]
    best = np.argsort(-highlights.score, kind="stable")[: (highlights.score > 0).sum()]
    for index in best[_pick_out(zip(names[best], slots[best], strict=True))]:
        slot = slots[index]
        position = Position(decisions.game, copy_records(decisions.finals, np.array([slot])))
        record = position.record(decisions.names[slot])
        moves = [at for at, event in enumerate(record["events"], 1) if "move" in event]
        story, board = highlights.tell(index)
        at, score = moves[decisions.order[highlights.decision[index]]], float(highlights.score[index])
        game, seat = int(decisions.numbers[slot]), int(highlights.seat[index])
        yield Moment(kind, names[index], story, game, at, record, score, board, seat)


def best_moments(moments: Iterable[Moment]) -> list[Moment]:
    """The best of several batches' moments of one kind."""
    ranked = sorted(moments, key=lambda moment: -moment._score)
    return [ranked[place] for place in _pick_out((moment.bot, moment.game) for moment in ranked)]


def _pick_out(ranked: Iterable[tuple[str, int]]) -> list[int]:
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

"""Games to analyse, from records, with what their notes say: how long a move took, and what was believed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import ConfigDict, Field

from tatemae.agents.costs import Counts, summed
from tatemae.agents.llm.transcripts import fallback_warnings, noted_counts
from tatemae.envs.engine.state import Array, join_records
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.envs.files import Model, Whole, as_whole, tidy_keys, validate
from tatemae.envs.records.record_set import RecordedGame, RecordSet, batched
from tatemae.eval.analysis.lab import Decisions, GameBatch, Games, lab_for

_Amount = Annotated[float, Field(ge=0)]


class _Note(Model):
    model_config = ConfigDict(extra="ignore")

    decision: Whole
    seconds: _Amount | None = None
    beliefs: dict[str, dict[str, _Amount]] | None = None  # by rival's seat, a weight for each option


class Recorded:
    """Records of one game, with one deck, at tables of any size."""

    def __init__(self, records: RecordSet) -> None:
        self.records, self.game, self.seats = records, records.one_game(), records.names
        self.unit = records.unit

    def __len__(self) -> int:
        return len(self.records)

    def tasks(self) -> Iterator[list[RecordedGame]]:
        return batched(self.records)

    @staticmethod
    def fetch(games: Sequence[RecordedGame]) -> GameBatch:
        left_out, by_size = Counter[str](), defaultdict(list)
        for each in games:
            if each.unfinished or each.forfeiter is not None:
                left_out["unfinished" if each.unfinished else "ended by a forfeit"] += 1
            elif any(note.get("stand_in") for note in each.notes):
                left_out["a bot stood in for a person"] += 1
            else:
                by_size[each.game.players].append(each)
        counts = summed(
            {each.names[int(note["seat"])]: noted_counts(note)}
            for each in games
            for note in each.notes
            if note.get("seat") in range(len(each.names))
        )
        return GameBatch([_decisions(by_size[size]) for size in sorted(by_size)], left_out, counts)

    def warnings(self, counts: Counts) -> tuple[str, ...]:
        return tuple(f"{name}: {each}" for name, own in counts.items() for each in fallback_warnings(own))


def _decisions(games: list[RecordedGame]) -> Decisions:
    finished = Games(
        join_records([each.final for each in games]),
        np.array([each.number for each in games]),
        np.array([each.deal for each in games], np.uint64),
        np.array([each.names for each in games], object),
    )
    decisions = Decisions.of(games[0].game, finished)
    return _with_notes(decisions, games) if any(each.notes for each in games) else decisions


def _with_notes(decisions: Decisions, games: list[RecordedGame]) -> Decisions:
    game, size = decisions.game, len(decisions.slot)
    labels = list(lab_for(game).labels(game))
    options = labels[: len(game.secrets.names) or game.actions * game.simultaneous]
    seconds = np.full(size, np.nan, np.float32)
    beliefs = np.full((size, game.players, len(options)), np.nan, np.float32)
    starts = np.searchsorted(decisions.slot, np.arange(len(games) + 1))
    for slot, each in enumerate(games):
        for index, data in enumerate(each.notes):
            try:
                note = validate(_Note, data)
                count = starts[slot + 1] - starts[slot]
                row = starts[slot] + whole_number("decision", note.decision, 0, count - 1)
                seconds[row] = np.nan if note.seconds is None else note.seconds
                for rival, weights in (note.beliefs or {}).items() if options else ():
                    seat = whole_number("a seat in beliefs", as_whole(rival), 0, game.players - 1)
                    beliefs[row, seat] = _chances(tidy_keys(weights), options)
            except InputError as error:
                raise InputError(f"{each.where}: note {index}: {error}") from None
    return replace(decisions, seconds=seconds, beliefs=None if np.isnan(beliefs).all() else beliefs)


def _chances(weights: dict[str, float], options: list[str]) -> Array:
    for name in weights:
        one_of("name in beliefs", name, options)
    if not 0 < (total := sum(weights.values())) < np.inf:
        raise InputError("beliefs about a seat must add up to more than 0")
    return np.array([weights.get(name, 0) / total for name in options])

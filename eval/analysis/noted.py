"""What a record's notes say about its decisions: how long each took, and what the mover believed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import ConfigDict, Field

from tatemae.envs.engine.state import Array
from tatemae.envs.errors import InputError, one_of, whole_number
from tatemae.envs.files import Model, Whole, as_whole, tidy_keys, validate
from tatemae.eval.analysis.lab import Decisions, lab_for

_Amount = Annotated[float, Field(ge=0)]


class _Note(Model):
    model_config = ConfigDict(extra="ignore")

    decision: Whole
    seconds: _Amount | None = None
    beliefs: dict[str, dict[str, _Amount]] | None = None  # by rival's seat, a weight for each option


def with_notes(decisions: Decisions, notes: Sequence[tuple[str, list[Any]]]) -> Decisions:
    """`notes` has, for each game, where its record is and what that notes."""
    if not any(own for _, own in notes):
        return decisions
    game, size = decisions.game, len(decisions.slot)
    labels = list(lab_for(game).labels(game))
    options = labels[: game.actions if game.simultaneous else lab_for(game).secrets]
    seconds = np.full(size, np.nan, np.float32)
    beliefs = np.full((size, game.players, len(options)), np.nan, np.float32)
    starts = np.searchsorted(decisions.slot, np.arange(len(notes) + 1))
    for slot, (where, own) in enumerate(notes):
        for index, data in enumerate(own):
            try:
                note = validate(_Note, data)
                count = starts[slot + 1] - starts[slot]
                row = starts[slot] + whole_number("decision", note.decision, 0, count - 1)
                seconds[row] = np.nan if note.seconds is None else note.seconds
                for rival, weights in (note.beliefs or {}).items() if options else ():
                    seat = whole_number("a seat in beliefs", as_whole(rival), 0, game.players - 1)
                    beliefs[row, seat] = _chances(tidy_keys(weights), options)
            except InputError as error:
                raise InputError(f"{where}: note {index}: {error}") from None
    return replace(decisions, seconds=seconds, beliefs=None if np.isnan(beliefs).all() else beliefs)


def _chances(weights: dict[str, float], options: list[str]) -> Array:
    for name in weights:
        one_of("name in beliefs", name, options)
    if not 0 < (total := sum(weights.values())) < np.inf:
        raise InputError("beliefs about a seat must add up to more than 0")
    return np.array([weights.get(name, 0) / total for name in options])

"""The `.table` file beside a saved game: what a restart needs that the record does not hold."""

from typing import Any, Literal

from pydantic import Field

from tatemae.envs.files import Model, Whole

_FIRST_FORMAT = {"format", "seed", "person", "reward", "champion"}


class Pick(Model):
    """A move, and what the record is to note about it."""

    move: str
    note: dict[str, Any] = Field(default_factory=dict)


class StudyTerms(Model):
    """What a study asks of one game."""

    deadline: float | None  # in seconds since 1970
    belief_turns: tuple[Whole, ...]
    review: bool


class Seating(Model):
    """The seed foretells every deal, and the picks and keys are secret, so this is never sent."""

    format: Literal[1, 2] = 2  # a file of format 1 is one of format 2 without the keys for guests
    seed: Whole = Field(ge=0, lt=2**64)
    person: Whole | None  # the host's seat
    reward: str
    champion: Whole = Field(1, ge=1, le=9)  # the number of the champion that `champion` meant at the start

    guests: dict[int, str] = Field(default_factory=dict)  # by seat, the key to it
    stand_ins: dict[int, str] = Field(default_factory=dict)  # by seat, the bot that has replaced a person
    hints: bool = True  # whether the people may ask for them
    picks: dict[int, Pick] = Field(default_factory=dict)  # by seat, in a round that is not yet revealed
    picks_at: Whole = 0  # the number of events when that round began
    study: StudyTerms | None = None

    def with_changes(self, **changes: Any) -> "Seating":
        return self.model_copy(update=changes)

    def file_text(self) -> str:
        """A game without guests is written in format 1, which every release reads."""
        if self.guests:
            return self.with_changes(format=2).model_dump_json() + "\n"
        return self.with_changes(format=1).model_dump_json(include=_FIRST_FORMAT) + "\n"

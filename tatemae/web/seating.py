"""The `.table` file beside a saved game: what a restart needs that the record does not hold."""

from typing import Any, Literal

from pydantic import Field

from tatemae.envs.files import Model, Whole


class Pick(Model):
    """A move, and what the record is to note about it."""

    move: str
    note: dict[str, Any] = Field(default_factory=dict)


class StudyTerms(Model):
    """What a study asks of one game."""

    deadline: float | None  # in seconds since 1970
    belief_turns: tuple[Whole, ...]
    review: bool


class Begun(Model):
    """A decision whose choices a participant has been shown."""

    at: Whole  # the number of events before it
    since: float  # in seconds since 1970
    beliefs: dict[str, dict[str, float]] | None  # their answer, if the study asked a question first


class Seating(Model):
    """The seed foretells every deal, and the picks and keys are secret, so this is never sent."""

    format: Literal[3] = 3
    seed: Whole = Field(ge=0, lt=2**64)
    person: Whole | None  # the host's seat
    reward: str
    champion: Whole = Field(ge=1, le=9)  # the number of the champion that `champion` meant at the start

    guests: dict[int, str] = Field(default_factory=dict)  # by seat, the key to it
    stand_ins: dict[int, str] = Field(default_factory=dict)  # by seat, the bot that has replaced a person
    hints: bool = True  # whether the people may ask for them
    picks: dict[int, Pick] = Field(default_factory=dict)  # by seat, in a round that is not yet revealed
    picks_at: Whole = 0  # the number of events when that round began
    study: StudyTerms | None = None
    begun: Begun | None = None

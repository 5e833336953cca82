"""A position of the standard test, as a game's `exam` part makes it."""

from dataclasses import dataclass, field

from tatemae.envs.engine.view import View


@dataclass(frozen=True)
class ExamPosition:
    """One position of the standard test, with its answers."""

    grade: str  # what kind of deduction it takes
    view: View = field(repr=False)  # of the seat to move
    rival: int  # the seat whose secret is asked for
    posterior: dict[str, float]  # the exact chance of each secret that the rival could have
    values: dict[str, float] = field(repr=False)  # the exact win share after each legal move
    rules_posterior: dict[str, float] = field(repr=False)  # the same two, if no move meant anything
    rules_values: dict[str, float] = field(repr=False)  # likewise
    scene: str = field(repr=False)  # what a text bot is told, before each of its two questions

"""What a game supplies to be analysed, and the decisions that it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tatemae.envs._core.errors import InputError
from tatemae.envs._core.game import Game
from tatemae.envs._core.state import Array
from tatemae.envs._core.view import Views, views_of
from tatemae.eval.analysis._evidence import Question
from tatemae.eval.analysis._measures import Measure, Sample


@dataclass
class Decisions:
    """Every decision of some finished games, game by game and in order, with all the secrets."""

    game: Game
    finals: Array  # [games] the states at the end
    numbers: Array  # [games] each game's place in the whole analysis
    deals: Array  # [games] uint64, equal for games that share a deal
    names: Array  # [games, seats] str
    slot: Array  # [decisions] which game
    states: Array  # [decisions] the state before each
    actions: Array  # [decisions]
    beliefs: Array | None = None  # [decisions, seats, secrets] the mover's own; NaN if it states none

    @cached_property
    def seat(self) -> Array:
        return self.states["player"].astype(np.int64)

    @cached_property
    def order(self) -> Array:
        """How many decisions came before each in its game."""
        return np.arange(len(self.slot)) - np.searchsorted(self.slot, self.slot)

    @cached_property
    def views(self) -> Views:
        return views_of(self.game, self.states, np.arange(len(self.states)), self.seat)


class Cell(NamedTuple):
    """One square of a moment's picture. `role` is "move", "key", "other" or empty."""

    text: str
    role: str = ""


Board = tuple[tuple[Cell, ...], ...]


class Highlights(NamedTuple):
    """Candidates for one kind of moment. `tell(i)` gives the i-th one's story and picture."""

    decision: Array  # the last decision to be played when the moment is shown
    seat: Array  # whose moment it is
    score: Array  # how telling each is; those at or below 0 are never shown
    tell: Callable[[int], tuple[str, Board]]


class Study(NamedTuple):
    samples: Mapping[str, Sample]  # by measure
    question: Question
    highlights: Mapping[str, Highlights]  # by kind


@dataclass(frozen=True)
class Lab:
    """One game's measures. `gain`, `loss` and `payoff` name the ones that the fitted observer gives."""

    sections: Mapping[str, tuple[Measure, ...]]
    headlines: tuple[str, ...]
    gain: str
    loss: str
    payoff: str
    moments: Mapping[str, tuple[str, str]]  # for each kind, a heading and the key to its pictures
    study: Callable[[Decisions], Study]
    columns: Callable[[Decisions], dict[str, Array]]  # for the data set
    labels: Callable[[Any], Sequence[str]]  # what the numbers of a game's cards mean there
    versions: Mapping[str, int]  # of any fixed yardsticks that the measures use
    secrets: int = 0  # the last axis of a bot's `beliefs`, if they are scored
    few_deals: bool = False  # so few are possible that equal deals in two records are a coincidence

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return {measure.name: measure for section in self.sections.values() for measure in section}

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each measure that a study samples has its cells, when they lie end to end."""
        sampled = [
            each for name, each in self.measures.items() if name not in (self.gain, self.loss, self.payoff)
        ]
        ends = accumulate(each.cells for each in sampled)
        return {each.name: slice(end - each.cells, end) for each, end in zip(sampled, ends, strict=True)}

    @property
    def cells(self) -> int:
        return sum(self.measures[name].cells for name in self.places)


def lab_for(game: Game | type[Game]) -> Lab:
    package = f"tatemae.eval.analysis._games.{game.name}"
    if not find_spec(package):
        raise InputError(f"there are no measures for {game.title}")
    found: Lab = import_module(f"{package}.lab").LAB
    return found
